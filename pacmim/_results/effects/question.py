"""What the keywords of a question say: which rows, in which subgroups, with what weights, on what scale."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..._base.messages import Message, Term, listing, warn
from ..._data import Population
from ..fit import NEW_EFFECTS, Fit
from ..predictions.extrapolation import warn_of_extrapolation
from ..sampling import is_survey
from ..scale import POPULATION, Scale, read_scale
from ..units import has_units
from .sample import Sample

MOST_SUBGROUPS = 10_000


@dataclass(frozen=True)
class Question:
    fit: Fit
    population: Population
    sample: Sample  # with a cell for each subgroup, unless a question divides them further
    subgroups: pd.DataFrame  # a row for each, and a column for each name in `by`
    scale: Scale
    is_survey: bool  # the rows are the fit's own, and were sampled with weights, in clusters or in strata
    say: Callable[[str], None] = warn

    @property
    def turns(self) -> np.ndarray:
        """The best model's one draw, as often as `Fit.turns` asks for any of the rows."""
        return np.zeros(max(self.population.ways, NEW_EFFECTS * bool(self.population.with_new_levels)), int)

    @property
    def key_names(self) -> list[str]:
        axis = self.fit.axis(self.scale)
        return [*self.subgroups.columns, *(axis.names if axis else [])]

    def keys(self, items: int, first: int = 0) -> pd.DataFrame:
        """The key columns of a table with so many rows for each subgroup, from the `first`, and outcome or time."""
        axis, width = self.fit.axis(self.scale), self.fit.width(self.scale)
        chosen = np.arange(first, len(self.subgroups))
        keys = self.subgroups.iloc[np.repeat(chosen, width * items)].reset_index(drop=True)
        if axis:
            index = axis.keys[np.tile(np.repeat(np.arange(width), items), len(chosen))]
            keys = keys.assign(**{name: index.get_level_values(name) for name in axis.names})
        return keys

    def table(self, items: pd.DataFrame, numbers: Mapping[str, np.ndarray], first: int = 0) -> pd.DataFrame:
        """Keys, then the columns that describe each item, then `numbers` of shape (subgroups, items, outcomes)."""
        keys = self.keys(len(items), first)
        repeated = items.iloc[np.arange(len(keys)) % max(len(items), 1)].reset_index(drop=True)
        values = pd.DataFrame({name: each.transpose(0, 2, 1).ravel() for name, each in numbers.items()})
        return pd.concat([keys, repeated, values], axis=1)

    def refuse_clashes(self, fixed: Iterable[str], at: Iterable[str] = ()) -> None:
        """Users' names become columns beside the result's own."""
        taken = {*fixed, *self.key_names[self.subgroups.shape[1] :]}
        for what, names in (("by", list(self.subgroups.columns)), ("at", list(at))):
            if clashes := [name for name in names if name in taken]:
                remedy = "leave it out of one" if clashes[0] in self.subgroups and what == "at" else "rename it"
                raise ValueError(f"{what} names {clashes[0]!r}, which is already a column of the result: {remedy}")
            taken.update(names)


def ask(
    fit: Fit,
    new: Any = None,
    by: Any = None,
    wts: Any = None,
    which: Any = "mean",
    times: Any = None,
    re_form: Any = None,
    given: Any = None,
) -> Question:
    by = read_names(by, "by")
    is_of_population = re_form is None and new is None and not any(each.name in by for each in fit.data.groupings)
    if re_form is None:
        re_form = "conditional" if new is None else "marginal"
    elif re_form == "conditional":
        fit.require_group_draws(Term("re_form='conditional'", "re.form = NULL"))
    scale = read_scale(fit.data, fit.family, which, times, re_form, given)
    population = fit.data.population(new, own_groups=new is not None and re_form == "conditional")
    if not len(population):
        raise ValueError(Message(Term("new"), " has no complete row to average over"))
    if new is not None:
        warn_of_extrapolation(fit, population.rows())
    weights = population.average_weights(wts, fit.family.weights_are_trials)
    weights = np.ones(len(population)) if weights is None else weights / weights.max()
    sample, subgroups = _subgroups(population, weights, by)
    is_of_population &= not has_units(fit.data)  # the design then gives the variance between groups
    scale = scale._replace(times=tuple(sorted(scale.times)), re_form=POPULATION if is_of_population else scale.re_form)
    return Question(fit, population, sample, subgroups, scale, new is None and is_survey(fit))


def read_names(names: Any, what: str) -> list[str]:
    """From None, one name or several."""
    given = [] if names is None else [names] if np.isscalar(names) or not np.iterable(names) else list(names)
    if not all(np.isscalar(name) for name in given) or len({str(name) for name in given}) < len(given):
        raise ValueError(f"{what} must be the name of a column, or a list of different names")
    return [str(name) for name in given]


def _subgroups(population: Population, weights: np.ndarray, by: list[str]) -> tuple[Sample, pd.DataFrame]:
    rows = np.flatnonzero(weights > 0)
    if not by:
        return Sample.of(rows, weights[rows], np.zeros(len(rows), int), 1), pd.DataFrame(index=range(1))
    columns = pd.DataFrame({name: population.column(name, "by") for name in by}).iloc[rows]
    if (lacks := columns.isna().any(axis=1).to_numpy()).all():
        raise ValueError(f"by names {listing(by)}, and no row has a value there")
    if lacks.any():
        warn(f"{lacks.sum()} of {len(rows)} rows lack a value of {listing(by)}, and are in no subgroup of by")
        rows, columns = rows[~lacks], columns[~lacks]
    cells = columns.groupby(by, observed=True).ngroup().to_numpy()
    if (count := cells.max() + 1) > MOST_SUBGROUPS:
        raise ValueError(f"by makes {count:,} subgroups, past the limit of {MOST_SUBGROUPS:,}: cut numbers into bands")
    firsts = columns.iloc[np.unique(cells, return_index=True)[1]]
    subgroups = pd.DataFrame({name: column.tolist() for name, column in firsts.items()})
    return Sample.of(rows, weights[rows], cells, count), subgroups
