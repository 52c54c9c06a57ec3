"""Levels that a fit did not meet. Each is a new draw from the distribution of its factor's levels.

A pooled factor's gets a negative code, for which the posterior draws an effect. Any other takes each of the met levels
in turn, as a gap takes its fillings, so it acts in every term as they do. Both depend on its label alone.
"""

import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._base.messages import listing
from .covariates import Covariates
from .pooling import MISSING
from .population import Gaps, Population
from .read.tables import with_columns
from .variables import Variable, plain, read_labels, read_like, unknown_levels

_WAYS = 32, 256  # the least, and the most that are taken so that all levels have equal shares


class Unmet(NamedTuple):
    """Of one factor, in some rows."""

    variable: Variable
    met: np.ndarray  # the codes that the fit saw
    column: pd.Series  # categorical; its first categories are the variable's levels

    @property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(self.column.notna() & ~self.column.cat.codes.isin(self.met))

    @property
    def labels(self) -> list[Any]:
        return self.column.iloc[self.rows].unique().tolist()

    @property
    def keys(self) -> np.ndarray:
        """For each of `rows`, a whole number that stands for its label."""
        codes, labels = pd.factorize(self.column.iloc[self.rows])
        return np.array([zlib.crc32(f"{self.variable.name}={label}".encode()) for label in labels], int)[codes]

    def fills(self, ways: int) -> np.ndarray:
        """Ways by `rows`: the met levels, again and again in an order of each label's own."""
        keys, which = np.unique(self.keys, return_inverse=True)
        rounds = np.tile(self.met, (-(-ways // len(self.met)), 1))
        orders = [np.random.default_rng(key).permuted(rounds, axis=1).ravel()[:ways] for key in keys]
        return np.array(orders, float).T[:, which]


@dataclass
class NewLevels:
    """Reads the columns of new rows, and keeps the levels that are new."""

    imputes: bool
    found: dict[str, Unmet] = field(default_factory=dict)

    def read(self, variable: Variable, column: pd.Series) -> np.ndarray:
        """As `read_like`, with NaN for a new level that `with_new_levels` has yet to fill."""
        if not variable.levels:
            return read_like(variable, column)
        codes, labels = read_labels(column)
        if variable.is_pooled and self.imputes:
            codes, labels = np.nan_to_num(codes, nan=len(labels)), (*labels, MISSING)
        known = {plain(level): code for code, level in enumerate(variable.levels)}
        present = (labels[int(code)] for code in np.unique(codes[~np.isnan(codes)]))
        new = [label for label in dict.fromkeys(present) if label not in known]
        known |= {label: code for code, label in enumerate(new, len(variable.levels))}
        codes = np.array([*(known.get(label, -1) for label in labels), -1])[np.nan_to_num(codes, nan=-1).astype(int)]
        values = np.where((codes >= 0) & (codes < len(variable.levels)), codes, np.nan)
        if new:
            _refuse_misspelt(variable, new)
            given = pd.Categorical.from_codes(codes, pd.Index([*variable.levels, *new]))
            self.found[variable.name] = unmet = Unmet(variable, np.arange(len(variable.levels)), pd.Series(given))
            values[unmet.rows] = -1 - unmet.keys if variable.is_pooled else np.nan
        return values

    def read_slope(self, variable: Variable, column: pd.Series) -> np.ndarray:
        """A random slope's variable has no ways, so one met level stands for a new one."""
        values = self.read(variable, column)
        if (unmet := self.found.get(variable.name)) is not None:
            values[unmet.rows] = unmet.fills(1)[0]
        return values


def _refuse_misspelt(variable: Variable, new: list[Any]) -> None:
    """Such as "1" for 1, or "north" for "North". Among very many codes, case may well tell two apart."""

    def folded(label: Any) -> str:
        return str(label) if variable.is_pooled else str(label).casefold().rstrip(".")

    known = {folded(level): level for level in variable.levels}
    if misspelt := [label for label in new if folded(label) in known]:
        raise unknown_levels(variable.name, misspelt, [known[folded(label)] for label in misspelt])


def with_new_levels(population: Population, found: Mapping[str, Unmet]) -> Population:
    """The rows of each `Unmet` are the population's."""
    sides = population.exog, population.linear
    found = {name: own for name, own in found.items() if any(name in side.encoder.position for side in sides)}
    if not found:
        return population
    counts = [len(own.met) for own in found.values() if not own.variable.is_pooled]
    gaps, first, imputed = dict(population.gaps), {}, population.ways
    if (period := math.lcm(imputed, *counts)) > _WAYS[1]:
        period = _WAYS[1] // imputed * imputed
    ways = period * -(-_WAYS[0] // period) if counts else imputed
    gaps = {name: Gaps(rows, np.tile(fills, (ways // imputed, 1))) for name, (rows, fills) in gaps.items()}
    for name, own in found.items():
        first[name], rows = population.observed(name).copy(), own.rows
        if own.variable.is_pooled:
            first[name][rows] = -1 - own.keys
            continue
        gaps[name] = _joined(gaps.get(name), Gaps(rows, own.fills(ways)))
        first[name][gaps[name].rows] = gaps[name].fills[0]
    exog, linear = (
        Covariates(side.encoder, with_columns(side.values, list(side.encoder.position), first)) for side in sides
    )
    given = {name: own.column.rename(name) for name, own in found.items()}
    return replace(population, exog=exog, linear=linear, gaps=gaps, with_new_levels=given)


def _joined(earlier: Gaps | None, later: Gaps) -> Gaps:
    """The later fillings hold where both have some."""
    if earlier is None:
        return later
    rows, position = np.unique(np.concatenate([later.rows, earlier.rows]), return_index=True)
    return Gaps(rows, np.hstack([later.fills, earlier.fills])[:, position])


def absent_from(population: Population, is_seen: np.ndarray, is_wanted: np.ndarray) -> dict[str, Unmet]:
    """The levels of the wanted rows that none of the seen rows has."""
    found = {}
    for variable in (*population.exog.encoder.variables, *population.linear.encoder.variables):
        if variable.levels:
            codes = population.observed(variable.name).astype(int)
            column = pd.Series(pd.Categorical.from_codes(np.where(is_wanted, codes, -1), pd.Index(variable.levels)))
            if len((unmet := Unmet(variable, np.unique(codes[is_seen]), column)).rows):
                found[variable.name] = unmet
    return found


def notice(labels: Mapping[str, list[Any]], fit: str = "the fit") -> str:
    """The one warning, from each factor's new labels."""
    each = [f"column {name!r} has the level {listing(own, 3)}" for name, own in labels.items()]
    return (
        f"{'; '.join(each)}, which {fit} did not meet. "
        "Each is predicted as a new draw from its factor's levels, with a wider interval"
    )
