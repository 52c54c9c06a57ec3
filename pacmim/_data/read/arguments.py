"""The arguments of a model, read as variables."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..covariates import Covariates
from ..cycles import with_calendars
from ..encoder import Encoder
from ..formula.parse import Parser, Terms
from ..variables import Variable, drop_unused_levels, read_variable
from . import checks
from .limits import check_size
from .tables import (
    as_array,
    as_column,
    as_frame,
    is_numeric,
    is_table,
    own_copy,
    require_aligned,
    require_columns,
    row_labels,
    with_columns,
    without_r,
)


@dataclass
class Source:
    """Variables as read: every row, complete or not."""

    terms: Terms
    variables: list[Variable]
    values: np.ndarray
    matching: str = "names"
    encoder: Encoder | None = None  # if another language has made the terms

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    def holding(self, values: np.ndarray) -> "Source":
        return replace(self, values=values)

    def with_columns(self, columns: Mapping[str, np.ndarray]) -> "Source":
        return self.holding(with_columns(self.values, self.names, columns))

    def take(self, rows: np.ndarray) -> "Source":
        """Rows in ascending order, without the levels that they lack. All the rows of plain numbers are not copied."""
        factors = [] if self.encoder else [j for j, variable in enumerate(self.variables) if variable.levels]
        if not factors and len(rows) == len(self.values) and (np.diff(rows) == 1).all():
            return self
        values, variables = self.values[rows], list(self.variables)
        for j in factors:
            known = ~np.isnan(values[:, j])
            variables[j], values[known, j] = drop_unused_levels(variables[j], values[known, j])
        return replace(self, variables=variables, values=values)

    def covariates(self, units: float = np.inf) -> Covariates:
        """Of complete rows, which stand for so many units."""
        for j, variable in enumerate(self.variables):
            if (unchosen := variable.name in self.terms.unchosen) or (variable.levels and not self.encoder):
                checks.check_variable(variable, self.values[:, j], unchosen, units)
        encoder = self.encoder or Encoder.learn(self.terms, self.variables, self.values)
        encoder.matching = self.matching
        return with_calendars(Covariates(encoder, self.values))


@dataclass
class Reader:
    """Reads arguments against one table, of which `subset` picks the rows."""

    frame: pd.DataFrame
    labels: pd.Index | None
    what: str
    subset: np.ndarray | None = None

    @cached_property
    def parser(self) -> Parser:
        return Parser(self.frame, self.what)

    def name_of(self, given: Any, as_labels: bool = False) -> str | None:
        """The column that an argument names, or is. One computed from a column, as 1 / table.a is, is not it."""
        name = given if isinstance(given, str) else str(getattr(given, "name", None))
        if np.count_nonzero(self.frame.columns == name) != 1:
            return None
        if isinstance(given, str):
            return name
        own, other = self.frame[name], as_column(given, name)
        if as_labels:
            return name if np.array_equal(own.factorize()[0], other.factorize()[0]) else None
        return name if _hold_the_same(own, other) else None

    def chosen(self, data: Any) -> Any:
        return data if self.subset is None else data[self.subset]

    def column(self, given: Any, what: str, by_name: bool = True) -> pd.Series:
        if isinstance(given, str) and by_name:
            require_columns(self.frame, [given], f"{what} names a column, but {self.what}")
            return self.chosen(self.frame[given])
        column = as_column(given, what)
        require_aligned(column, len(self.frame), None if row_labels(given) is None else self.labels, what)
        return self.chosen(column)

    def source(self, terms: Terms) -> Source:
        require_columns(self.frame, terms.names.values(), self.what)
        check_size(len(self.frame), len(terms.names), self.what)
        frame = self.frame[list(terms.names.values())] if len(terms.names) < self.frame.shape[1] else self.frame
        is_whole = self.subset is None and frame.columns.tolist() == list(terms.names.values())
        if is_whole and not terms.as_factor and is_numeric(frame):
            variables, values = [Variable(name) for name in frame.columns], own_copy(frame.to_numpy(dtype=float))
        else:
            variables, values = [], np.empty((len(self.chosen(frame.index)), len(terms.names)), order="F")
            for j, name in enumerate(terms.names.values()):
                variable, values[:, j] = read_variable(name, self.chosen(frame[name]), name in terms.as_factor)
                variables.append(variable)
        return _without_empty_columns(Source(terms, variables, values))

    def linear(self, linear: Any, taken: Collection[str] = ()) -> Source:
        if (linear := without_r(linear)) is None:
            return Source(Terms([], {}), [], np.empty((len(self.chosen(self.frame.index)), 0)))
        if isinstance(linear, str):
            if linear in self.frame.columns:
                return self.source(Terms.of_columns([linear]))
            return self.source(self.parser.terms(self.parser.right_side(linear), taken))
        if _are_names(linear):
            return self.source(Terms.of_columns(linear))
        if isinstance(linear, pd.Series):
            linear = linear.to_frame("linear1" if linear.name is None else linear.name)
        if is_table(linear):
            frame = as_frame(linear, "linear")
            require_aligned(frame, len(self.frame), None if row_labels(linear) is None else self.labels, "linear")
            source = replace(self, frame=frame, what="linear").source(Terms.of_columns(frame.columns))
            if any(name in self.frame.columns and not self.name_of(column) for name, column in frame.items()):
                source.matching = "apart"
            return source
        source = read_array(linear, "linear", "linear")
        require_aligned(source.values, len(self.frame), None, "linear")
        return replace(source, values=self.chosen(source.values))


def _hold_the_same(one: pd.Series, other: pd.Series) -> bool:
    (codes, values), (other_codes, other_values) = one.factorize(), other.factorize()
    return np.array_equal(codes, other_codes) and values.tolist() == other_values.tolist()


def _are_names(given: Any) -> bool:
    return isinstance(given, list | tuple | pd.Index) and all(isinstance(name, str) for name in given)


def read_array(data: Any, prefix: str, what: str) -> Source:
    array = as_array(data, what)
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2:
        raise ValueError(f"{what} must have rows and columns, but has shape {array.shape}")
    check_size(len(array), array.shape[1], what)
    names = [f"{prefix}{j + 1}" for j in range(array.shape[1])]
    terms = Terms.of_columns(names)
    if array.dtype.kind in "biuf":
        return Source(terms, [Variable(name) for name in names], own_copy(array), "position")
    return replace(Reader(pd.DataFrame(array, columns=names), None, what).source(terms), matching="position")


def _without_empty_columns(source: Source) -> Source:
    """Spreadsheets leave empty columns behind. One that the user did not ask for by name would only drop every row."""
    suspects = np.flatnonzero(np.isnan(source.values[:1]).any(axis=0))
    empty = {source.names[j] for j in suspects if np.isnan(source.values[:, j]).all()} & source.terms.unchosen
    if not empty:
        return source
    checks.warn_of_empty(empty)
    names = {alias: name for alias, name in source.terms.names.items() if name not in empty}
    gone = source.terms.names.keys() - names.keys()
    terms = replace(source.terms, terms=[term for term in source.terms.terms if gone.isdisjoint(term)], names=names)
    kept = [j for j, name in enumerate(source.names) if name not in empty]
    return Source(terms, [source.variables[j] for j in kept], source.values[:, kept])
