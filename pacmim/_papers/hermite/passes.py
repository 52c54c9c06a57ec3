"""Passes over X in blocks of rows. None holds more than a block, so X may be memory-mapped."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._core.published.harmonics import harmonic_sums

_BLOCK_CELLS = 2**17


def row_blocks(rows: int, width: int) -> Iterator[slice]:
    step = max(64, _BLOCK_CELLS // max(width, 1))
    return (slice(first, first + step) for first in range(0, rows, step))


class Harmonics(NamedTuple):
    """F_l and its gradients, with a column (or entry) for each direction."""

    value: np.ndarray
    printed: np.ndarray
    corrected: np.ndarray


@dataclass(frozen=True)
class Coordinates:
    """The rows (X - centre) @ basis, which are never formed whole. Directions are columns, in these coordinates."""

    X: np.ndarray
    centre: np.ndarray
    basis: np.ndarray | None = None  # None is the identity

    @property
    def width(self) -> int:
        return self.X.shape[1] if self.basis is None else self.basis.shape[1]

    def to_columns(self, U: np.ndarray) -> np.ndarray:
        """Directions as weights on the columns of X."""
        return U if self.basis is None else self.basis @ U

    def from_columns(self, sums: np.ndarray) -> np.ndarray:
        """Sums of centred rows, in these coordinates."""
        return sums if self.basis is None else self.basis.T @ sums

    def centred(self, rows: slice) -> np.ndarray:
        return np.subtract(self.X[rows], self.centre, order="C")

    def blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        return ((rows, self.centred(rows)) for rows in row_blocks(*self.X.shape))

    def project(self, U: np.ndarray) -> np.ndarray:
        weights = self.to_columns(U)
        return np.vstack([block @ weights for _, block in self.blocks()])

    def first_moment(self, Y: np.ndarray) -> np.ndarray:
        """The mean of x Y'."""
        return self.from_columns(np.asarray(sum(block.T @ Y[rows] for rows, block in self.blocks()))) / len(Y)

    def second_moment(self, y: np.ndarray) -> np.ndarray:
        """The mean of y x x'."""
        total = np.asarray(sum(block.T @ (y[rows, None] * block) for rows, block in self.blocks()))
        return self.from_columns(self.from_columns(total).T) / len(y)

    def harmonics(self, U: np.ndarray, degrees: np.ndarray, Y: np.ndarray, which: np.ndarray | int = 0) -> Harmonics:
        """F_l at each unit column of U, for its entry of `degrees` and the column `which` of Y."""
        weights, degrees = np.ascontiguousarray(self.to_columns(U).T), np.asarray(degrees, np.intc)
        which = np.broadcast_to(which, degrees.shape)
        value, gradient, curvature = np.zeros(len(weights)), np.zeros(weights.shape), np.zeros(len(weights))
        for rows in row_blocks(len(Y), max(weights.shape)):
            sums = harmonic_sums(self.centred(rows), weights, Y[rows].take(which, axis=1), degrees)
            value, gradient, curvature = value + sums[0], gradient + sums[1], curvature + sums[2]
        printed = self.from_columns(gradient.T) / len(Y)
        return Harmonics(value / len(Y), printed, printed - U * curvature / len(Y))


def unit(U: np.ndarray) -> np.ndarray:
    """Columns scaled to length 1; a zero column stays zero."""
    return U / np.maximum(np.linalg.norm(U, axis=0), np.finfo(float).tiny)
