"""The rows that a question is about, training or new, as they are or with some variables moved."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._base.messages import Message, Term, listing
from .._contract.design import NO_DESIGN, Design
from .._contract.inputs import Completions
from .covariates import Covariates, Groups
from .read.tables import as_column, require_aligned, require_columns, row_labels, without_r
from .rows import Rows, find, positions
from .variables import Variable, read_like, read_numbers


class Gaps(NamedTuple):
    """Where one variable is missing, and ways to fill it."""

    rows: np.ndarray  # (k,) ascending
    fills: np.ndarray  # (ways, k) coded values

    def take(self, rows: np.ndarray) -> "Gaps":
        """Among these rows, numbered afresh."""
        here, there = find(self.rows, rows)
        return Gaps(here, self.fills[:, there])


@dataclass
class Population:
    """Rows that can be predicted, with their variables."""

    exog: Covariates
    linear: Covariates
    offset: np.ndarray | None = None
    offset_term: Covariates | None = None  # how the offset follows from variables, if that is known
    weights: np.ndarray | None = None
    groupings: tuple[Groups, ...] = ()
    counts: np.ndarray | None = None  # how many units each row stands for: its frequency or sampling weight
    gaps: dict[str, Gaps] = field(default_factory=dict)  # the covariates hold the first way
    others: pd.DataFrame = field(default_factory=pd.DataFrame)  # further columns, of every row that was given
    complete: np.ndarray | None = None  # as in `Rows`
    labels: pd.Index | None = None
    moved: dict[str, Any] = field(default_factory=dict)  # by variable: one coded value, or one for each row
    design: Design = NO_DESIGN
    with_new_levels: dict[str, pd.Series] = field(default_factory=dict)  # such factors, in every row that was given

    def __len__(self) -> int:
        return len(self.exog.values)

    @property
    def ways(self) -> int:
        """Of filling the gaps."""
        return next((len(own.fills) for own in self.gaps.values()), 1)

    @cached_property
    def _sides(self) -> dict[str, Covariates]:
        sides = [self.exog, self.linear, *(groups.slopes for groups in self.groupings), self.offset_term]
        found: dict[str, Covariates] = {}
        for side in filter(None, sides):
            found |= {name: side for name in side.encoder.position if name not in found}
        return found

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """Those that a setting may move: the model's, then any that only a slope or the offset uses."""
        return {name: side.encoder.variables[side.encoder.position[name]] for name, side in self._sides.items()}

    def observed(self, name: str) -> np.ndarray:
        """One variable's coded values, after any setting."""
        if name not in self._sides:
            raise ValueError(f"{name!r} is not a variable of the model, which has {listing(self._sides, 10)}")
        if name in self.moved:
            return np.broadcast_to(self.moved[name], len(self))
        return self._sides[name].observed(name)

    def under(self, setting: Any, what: str) -> "Population":
        """These rows, with variables at the user's values or at functions of their columns. `what` is the argument."""
        if not isinstance(setting, Mapping | pd.Series):
            example = Term("{'x1': 0.5}", "list(x1 = 0.5)")
            kind = type(setting).__name__
            raise TypeError(Message(Term(what), " must map variables to values, as in ", example, f", not {kind}"))
        moved, gaps = dict(self.moved), dict(self.gaps)
        given, members = {str(name): value for name, value in setting.items()}, self.exog.encoder.declared
        by_block = {own: value for name, value in given.items() for own in members.get(name, ())}
        for name, value in (by_block | {name: given[name] for name in given if name not in members}).items():
            if name not in self.variables:
                known = listing(self.variables, 10)
                raise ValueError(
                    Message(Term(what), f" sets {name!r}, which is not a variable of the model; it has {known}")
                )
            if not callable(value):
                moved[name] = self._coded(name, value, what)
                gaps.pop(name, None)
                continue
            if self.variables[name].is_pooled and name in self.with_new_levels:
                fault = f" cannot set {name!r} by a function, since some rows have a level that the fit did not meet"
                raise ValueError(Message(Term(what), fault))
            column = self.observed(name).copy()
            moved[name] = self._shifted(name, value, column, what)
            if name in gaps:
                rows, fills = gaps[name].rows, gaps[name].fills.copy()
                for way in fills:
                    column[rows] = way
                    way[:] = self._shifted(name, value, column, what)[rows]
                gaps[name] = Gaps(rows, fills)
        return replace(self, moved=moved, gaps=gaps)

    def _shifted(self, name: str, function: Callable[..., Any], column: np.ndarray, what: str) -> np.ndarray:
        shifted = self._coded(name, function(pd.Series(self.variables[name].decode(column), name=name)), what)
        return np.broadcast_to(shifted, len(self))

    def _coded(self, name: str, value: Any, what: str) -> Any:
        is_one = np.ndim(value := without_r(value)) == 0
        if not is_one and np.shape(value) != (len(self),):
            raise ValueError(
                Message(Term(what), f" must set {name!r} to one value, or to a function that gives one for each row")
            )
        coded = read_like(self.variables[name], pd.Series([np.asarray(value).item()] if is_one else value))
        if not np.isfinite(coded).all():
            shown = f"{value!r}, which is not a finite value" if is_one else "values that are not all finite"
            raise ValueError(Message(Term(what), f" sets {name!r} to {shown}"))
        return float(coded[0]) if is_one else coded

    def rows(self, rows: slice | np.ndarray | None = None, settings: Mapping[str, Any] | None = None) -> Rows:
        """Some rows, or all with their labels. `settings` has coded values: one, or one for each of those rows."""
        chosen, settings = np.arange(len(self)) if rows is None else positions(rows, len(self)), settings or {}
        now = {name: value if np.ndim(value) == 0 else value[chosen] for name, value in self.moved.items()}
        now |= settings
        is_whole = rows is None and not now
        X, linear = (side.matrix if is_whole else side.at(chosen, now) for side in (self.exog, self.linear))
        offset = None if self.offset is None else self.offset[chosen]
        if self.offset_term is not None and not now.keys().isdisjoint(self.offset_term.encoder.position):
            offset = self.offset_term.at(chosen, now).sum(axis=1)
        return Rows(
            X,
            linear,
            offset,
            None if self.weights is None else self.weights[chosen],
            self.complete if rows is None else None,
            self.labels if rows is None else None,
            tuple(groups.at(chosen, now) for groups in self.groupings),
            self._completions(chosen, now, {name: own for name, own in self.gaps.items() if name not in settings}),
            self.design.take(chosen),
        )

    def _completions(self, chosen: np.ndarray, now: dict[str, Any], gaps: dict[str, Gaps]) -> Completions | None:
        if not gaps:
            return None
        local = np.flatnonzero(np.isin(chosen, np.concatenate([own.rows for own in gaps.values()])))
        if not len(local):
            return None
        rows, ways = chosen[local], self.ways
        filled = {name: value if np.ndim(value) == 0 else np.tile(value[local], ways) for name, value in now.items()}
        for name, own in gaps.items():
            values, (here, there) = np.tile(self.observed(name)[rows], (ways, 1)), find(own.rows, rows)
            values[:, here] = own.fills[:, there]
            filled[name] = values.ravel()
        X, linear = (side.at(np.tile(rows, ways), filled) for side in (self.exog, self.linear))
        shape = (ways, len(rows))
        return Completions(
            local, X.reshape(*shape, X.shape[1]), linear.reshape(*shape, linear.shape[1]), np.zeros(shape)
        )

    def column(self, name: str, what: str) -> pd.Series:
        """A column of the model or of the new table as users know it, before any setting: NaN where it is missing.

        A factor or a grouping comes as a categorical, with its levels in their order.
        """
        if name in self.with_new_levels:
            return self._kept(self.with_new_levels[name])
        if name in self.variables:
            column = pd.Series(self.variables[name].decode(self._sides[name].observed(name)), name=name)
            return column.mask(column.index.isin(self.gaps[name].rows)) if name in self.gaps else column
        if name not in self.others.columns:
            known = listing(dict.fromkeys([*self.variables, *self.others.columns]), 10)
            absent = f" names {name!r}, which is not a column of the model or of "
            raise ValueError(Message(Term(what), absent, Term("new"), f"; they have {known}"))
        require_columns(self.others, [name], "new")
        return self._kept(self.others[name])

    def average_weights(self, wts: Any, weights_are_trials: bool) -> np.ndarray | None:
        """The rows' weights in an average: the user's, or else the trials times the frequency or sampling weights."""
        if (wts := without_r(wts)) is None:
            trials = self.weights if weights_are_trials else None
            return trials if self.counts is None else self.counts if trials is None else trials * self.counts
        if isinstance(wts, str):
            column = self.column(wts, "wts")
        else:
            column = as_column(wts, "wts")
            length = len(self if self.complete is None else self.complete)
            require_aligned(column, length, None if row_labels(wts) is None else self.labels, "wts")
            column = self._kept(column)
        values = read_numbers(wts if isinstance(wts, str) else "wts", column)
        if not (np.isfinite(values).all() and (values >= 0).all() and values.any()):
            raise ValueError(Message(Term("wts"), " must be finite numbers from 0, and not all 0"))
        return values

    def _kept(self, column: pd.Series) -> pd.Series:
        return (column if self.complete is None else column[self.complete]).reset_index(drop=True)
