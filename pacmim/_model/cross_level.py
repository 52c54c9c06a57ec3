"""Terms by which the columns that describe groups may explain the groups' intercepts and slopes.

Random slopes stand in for such a column's interaction with the slope's variable, so the kernel learns little of it,
and the column's effect would be far too small and too sure. So each such column gets effects like a group's own.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._core.model.problem import Columns, Problem

_SAME = 1 - 1e-6  # a correlation


@dataclass(frozen=True)
class CrossLevel:
    column: np.ndarray  # by function: the core's column that it multiplies
    sloped: np.ndarray  # the core's columns that have random slopes
    loads: np.ndarray  # functions by the constant and those columns

    @classmethod
    def of(cls, problem: Problem, covariances: list[np.ndarray]) -> Self | None:
        """From the covariance of each grouping's effects. None if there are no such terms."""
        X, starts, found = problem.columns.on_scale(False), problem.priors.block_start, []
        for (codes, design), covariance in zip(problem.response.groupings, covariances, strict=True):
            if not len(sloped := _sloped(X, design)):
                continue
            member = np.zeros(codes.max() + 1, dtype=int)
            member[codes] = np.arange(len(codes))
            is_constant = np.logical_and.reduceat(np.isclose(X, X[:, member[codes]]).all(axis=1), starts[:-1])
            variances, axes = np.linalg.eigh(covariance / max(is_constant.sum(), 1))
            effects = design @ (axes * np.sqrt(np.maximum(variances, 0)))
            loads = np.zeros((len(axes), 1 + len(X)))
            terms = np.vstack([np.ones(len(codes)), X[sloped]]).T
            loads[:, np.append(0, 1 + sloped)] = np.linalg.lstsq(terms, effects)[0].T
            found += [(j, own) for j in np.flatnonzero(is_constant.repeat(np.diff(starts))) for own in loads]
        if not found:
            return None
        column, loads = map(np.array, zip(*found, strict=True))
        sloped = np.flatnonzero(loads[:, 1:].any(axis=0))
        return cls(column, sloped, loads[:, np.append(0, 1 + sloped)])

    def __len__(self) -> int:
        return len(self.column)

    def on(self, kept: np.ndarray) -> Self:
        """Of these columns alone."""
        is_kept = np.isin(self.column, kept)
        loads = self.loads[is_kept] * np.append(True, np.isin(self.sloped, kept))
        return replace(self, column=self.column[is_kept], loads=loads)

    def values(self, columns: Columns) -> np.ndarray:
        """Functions by rows."""
        return columns.values[self.column] * (self.loads[:, :1] + self.loads[:, 1:] @ columns.values[self.sloped])


def _sloped(X: np.ndarray, design: np.ndarray) -> np.ndarray:
    terms = design[:, np.ptp(design, axis=0) > 0]
    terms = terms - terms.mean(axis=0)
    sizes = np.outer(X.std(axis=1), terms.std(axis=0)) * len(terms)
    return np.flatnonzero((np.abs(X @ terms) > _SAME * sizes).any(axis=1))
