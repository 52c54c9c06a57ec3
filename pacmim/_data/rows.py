"""Rows as a fit's draws take them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._contract.design import NO_DESIGN, Design
from .._contract.inputs import Completions, Grouping


class Rows(NamedTuple):
    """Rows to predict. The arrays hold those that can be predicted: the complete, and any whose gaps were filled."""

    X: np.ndarray
    linear: np.ndarray
    offset: np.ndarray | None = None
    weights: np.ndarray | None = None
    complete: np.ndarray | None = None  # a mask over all the rows that were given, if any is left out
    labels: pd.Index | None = None  # of all the rows that were given, if results are to be labelled
    groupings: tuple[Grouping, ...] = ()
    completions: Completions | None = None  # equally weighted; X and linear hold the first
    design: Design = NO_DESIGN

    def take(self, rows: slice | np.ndarray) -> "Rows":
        """Some of the rows in the arrays, without labels."""
        offset, weights = (None if array is None else array[rows] for array in (self.offset, self.weights))
        groupings = tuple(Grouping(codes[rows], terms[rows]) for codes, terms in self.groupings)
        completions = None
        if (ways := self.completions) is not None:
            here, there = find(ways.rows, positions(rows, len(self.X)))
            if len(here):
                completions = Completions(here, ways.X[:, there], ways.linear[:, there], ways.log_weight[:, there])
        design = self.design.take(rows)
        return Rows(self.X[rows], self.linear[rows], offset, weights, None, None, groupings, completions, design)

    def averaged(self, function: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        """A function of X and the linear covariates, with an entry for each row: its mean over the row's ways."""
        values = function(self.X, self.linear)
        if (ways := self.completions) is not None:
            values[ways.rows] = sum(map(function, ways.X, ways.linear)) / len(ways.X)
        return values

    def spread(self, values: np.ndarray) -> np.ndarray:
        """One entry (or row) of `values` for each row that was given: NaN for those left out."""
        if self.complete is None:
            return values
        spread = np.full((len(self.complete), *values.shape[1:]), np.nan)
        spread[self.complete] = values
        return spread

    def wrap(self, values: np.ndarray, columns: Any = None) -> Any:
        """`spread`, as a Series or DataFrame if the rows have labels."""
        values = self.spread(values)
        if self.labels is None:
            return values
        return pd.Series(values, self.labels) if values.ndim == 1 else pd.DataFrame(values, self.labels, columns)


def positions(rows: slice | np.ndarray, length: int) -> np.ndarray:
    """Of the rows that a slice, a mask or positions pick."""
    if isinstance(rows, slice):
        return np.arange(*rows.indices(length))
    return np.flatnonzero(rows) if rows.dtype == bool else rows


def find(ascending: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the entries that both arrays hold are in `wanted`, and in `ascending`."""
    there = np.searchsorted(ascending, wanted)
    here = np.flatnonzero(np.append(ascending, -1)[there] == wanted)
    return here, there[here]
