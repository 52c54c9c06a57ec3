"""Ways to fill the gaps in a model's covariates: for the fit, which weighs them by its likelihood, and for new rows."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..covariates import Covariates
from ..population import Gaps, Population
from ..read.limits import MAX_IMPUTED_COLUMNS, check_size
from ..rows import find
from ..variables import Variable
from .copula import Copula, stratified
from .margins import Margin

_FIT_WAYS, _NEW_WAYS, _LEAST_WAYS = 64, 32, 8
_CELLS = 30_000_000  # in all the ways of the incomplete rows together


def auxiliaries(
    y: np.ndarray, response: Variable, is_censored: bool, offset: np.ndarray | None, counts: np.ndarray
) -> list[tuple[np.ndarray, bool]]:
    """What the response says of the covariates: columns, and whether each holds classes.

    For times they are the event and the Nelson-Aalen cumulative hazard (White and Royston, 2009).
    """
    columns = [(column, bool(response.levels)) for column in y.reshape(len(y), -1).T]
    if is_censored:
        when = np.unique(y[:, 0], return_inverse=True)[1]
        at_risk = np.cumsum(np.bincount(when, counts)[::-1])[::-1]
        columns[0] = (np.cumsum(np.bincount(when, counts * (y[:, 1] > 0)) / at_risk)[when], False)
        columns[1] = (y[:, 1], bool(y[:, 1].max() > 1))
    return columns if offset is None else [*columns, (offset, False)]


@dataclass
class Imputation:
    names: list[str]  # of the variables
    model: Copula  # of those alone
    gaps: dict[str, Gaps]  # in the training rows; the first half of the ways were drawn given the response too
    log_weight: np.ndarray  # ways by incomplete rows, as in `Completions`
    of_groups: dict[str, list[int]] = field(default_factory=dict)  # by variable, the groupings that it describes

    @classmethod
    def learn(
        cls,
        sides: list[tuple[list[Variable], np.ndarray]],
        beside: list[tuple[np.ndarray, bool]],
        counts: np.ndarray,
        bounded: Collection[str],
    ) -> Self:
        """From the variables and values of each side, the `auxiliaries`, and the units that each row stands for.

        The variables that are `bounded` are filled within their observed range, as all are in new rows.
        """
        pairs = (pair for side, values in sides for pair in zip(side, values.T, strict=True))
        own = {each.name: (column, bool(each.levels)) for each, column in pairs if not each.is_pooled}
        if empty := [name for name, (column, _) in own.items() if np.isnan(column).all()]:
            raise ValueError(f"column {empty[0]!r} is empty in the rows that have a response")
        columns = [*own.values(), *beside]
        values = np.column_stack([column for column, _ in columns])
        margins = [Margin.of(column, counts, is_factor) for column, is_factor in columns]
        margins[: len(own)] = [
            each.bounded() if name in bounded else each for name, each in zip(own, margins, strict=False)
        ]
        if (width := sum(margin.width for margin in margins[: len(own)])) > MAX_IMPUTED_COLUMNS:
            raise ValueError(f"there are {width:,} columns; the limit for imputation is {MAX_IMPUTED_COLUMNS:,}")
        whole, rows = Copula.learn(margins, values, counts), np.flatnonzero(np.isnan(values).any(axis=1))
        ways = 2 * int(np.clip(_CELLS // max(len(rows) * width, 1), _LEAST_WAYS, _FIT_WAYS) // 2)
        check_size(ways * len(rows), width, "the table of imputed rows")
        generator, model = np.random.default_rng(0), whole.first(len(own))

        def uniforms(_: np.ndarray, variables: np.ndarray) -> np.ndarray:
            return np.concatenate([stratified(generator, ways // 2, variables.shape) for _ in range(2)])

        fills, log_weight = model.draw(values[rows], uniforms, ways, whole)
        for j, own_fills in enumerate(fills):  # the first way stands in the data, whose range it must not widen
            own_fills[0] = own_fills[0].clip(*margins[j].values[[0, -1]])
        model = replace(model, margins=[margin.bounded() for margin in model.margins])
        return cls(list(own), model, _as_gaps(list(own), np.isnan(values), fills), log_weight)

    @property
    def rows(self) -> np.ndarray:
        """The incomplete training rows."""
        return _rows_of(self.gaps)

    @property
    def given_response(self) -> dict[str, Gaps]:
        """Equally weighted ways for the training rows, whose gaps may depend on the response."""
        return {name: Gaps(rows, fills[: len(fills) // 2]) for name, (rows, fills) in self.gaps.items()}

    def filled(self, names: list[str], values: np.ndarray) -> np.ndarray:
        """The training values of these variables, with the first way in their gaps."""
        return _with_first(names, values, self.gaps)

    def repaired(self, sides: list[Covariates]) -> list[Covariates]:
        """The training covariates, once no way is left in which a term is undefined, unless all of a row's are."""
        defined, sides = _repair(sides, self.gaps)
        self.log_weight -= 1e3 * ~defined
        return sides

    def complete(self, sides: list[Covariates]) -> tuple[list[Covariates], dict[str, Gaps]]:
        """Rows without a response, with the first way in their gaps, and all the ways.

        A row's ways depend on that row alone. Its values pick the first, so that rows do not err together.
        """
        own = {name: side.observed(name) for side in sides for name in side.encoder.position}
        if not own or not self.names:
            return sides, {}
        values = np.column_stack([own.get(name, np.full(len(sides[0].values), np.nan)) for name in self.names])
        absent = np.isnan(values)
        if not len(rows := np.flatnonzero(absent[:, [name in own for name in self.names]].any(axis=1))):
            return sides, {}
        ways = _NEW_WAYS
        check_size(ways * len(rows), len(self.names), "the table of imputed rows")
        table = stratified(np.random.default_rng(0), ways, (len(self.names),))
        hashes = pd.util.hash_pandas_object(pd.DataFrame(np.nan_to_num(values[rows], nan=np.inf) + 0.0), index=False)
        first = (hashes.to_numpy() % ways).astype(int)

        def uniforms(some: np.ndarray, variables: np.ndarray) -> np.ndarray:
            return table[(np.arange(ways)[:, None, None] + first[some, None]) % ways, variables]

        absent[np.setdiff1d(np.arange(len(absent)), rows)] = False
        gaps = _as_gaps(self.names, absent, self.model.draw(values[rows], uniforms, ways)[0])
        gaps = {name: each for name, each in gaps.items() if name in own}
        sides = [
            Covariates(side.encoder, _with_first(list(side.encoder.position), side.values, gaps)) for side in sides
        ]
        return _repair(sides, gaps)[1], gaps

    def blind(self, training: Population) -> Population:
        """The training rows as new rows would be filled: without their response."""
        sides = []
        for side in (training.exog, training.linear):
            values = side.values.copy()
            for name in self.gaps.keys() & side.encoder.position.keys():
                values[self.gaps[name].rows, side.encoder.position[name]] = np.nan
            sides.append(Covariates(side.encoder, values))
        (exog, linear), gaps = self.complete(sides)
        return replace(training, exog=exog, linear=linear, gaps=gaps)

    def take(self, rows: np.ndarray) -> "Imputation":
        gaps = {name: some for name, own in self.gaps.items() if len((some := own.take(rows)).rows)}
        return replace(self, gaps=gaps, log_weight=self.log_weight[:, find(self.rows, rows)[1]])

    def to_payload(self) -> dict[str, Any]:
        gaps = {name: own._asdict() for name, own in self.gaps.items()}
        return vars(self) | {"model": self.model.to_payload(), "gaps": gaps}

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> Self:
        gaps = {name: Gaps(**own) for name, own in payload["gaps"].items()}
        parts: dict[str, Any] = {"model": Copula.from_payload(payload["model"]), "gaps": gaps}
        return cls(**payload | parts)


def _as_gaps(names: list[str], absent: np.ndarray, fills: list[np.ndarray]) -> dict[str, Gaps]:
    return {name: Gaps(np.flatnonzero(absent[:, j]), fills[j]) for j, name in enumerate(names) if fills[j].size}


def _rows_of(gaps: dict[str, Gaps]) -> np.ndarray:
    return np.unique(np.concatenate([np.empty(0, dtype=int), *(own.rows for own in gaps.values())]))


def _with_first(names: list[str], values: np.ndarray, gaps: dict[str, Gaps]) -> np.ndarray:
    if not (own := [j for j, name in enumerate(names) if name in gaps]):
        return values
    values = values.copy()
    for j in own:
        values[gaps[names[j]].rows, j] = gaps[names[j]].fills[0]
    return values


def _repair(sides: list[Covariates], gaps: dict[str, Gaps]) -> tuple[np.ndarray, list[Covariates]]:
    """Ways in which a term such as log(a - b) is undefined become copies of others. Says which were defined."""
    if not gaps or not any(side.encoder.expressions for side in sides):
        return np.array(True), sides
    ways = Population(sides[0], sides[1], gaps=gaps).rows(rows := _rows_of(gaps)).completions
    assert ways is not None
    defined = np.isfinite(ways.X).all(axis=2) & np.isfinite(ways.linear).all(axis=2)
    every = np.arange(len(defined))[:, None]
    spare = np.take_along_axis(np.argsort(~defined, axis=0, kind="stable"), every % defined.sum(axis=0).clip(1), 0)
    for own in gaps.values():
        own.fills[:] = np.take_along_axis(own.fills, np.where(defined, every, spare)[:, find(rows, own.rows)[1]], 0)
    return defined, [
        Covariates(side.encoder, _with_first(list(side.encoder.position), side.values, gaps)) for side in sides
    ]
