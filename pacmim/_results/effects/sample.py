"""Weighted rows in cells, and smaller samples that stand for them."""

from typing import NamedTuple

import numpy as np


class Sample(NamedTuple):
    """Sorted by cell. The weights of a cell sum to 1, unless it is empty."""

    rows: np.ndarray
    weights: np.ndarray
    cells: np.ndarray
    size: int  # the number of cells

    @classmethod
    def of(cls, rows: np.ndarray, weights: np.ndarray, cells: np.ndarray, size: int) -> "Sample":
        """Rows of weight 0 are left out."""
        kept = np.flatnonzero(weights > 0)
        kept = kept[np.argsort(cells[kept], kind="stable")]
        rows, weights, cells = rows[kept], weights[kept], cells[kept]
        return cls(rows, weights / np.bincount(cells, weights)[cells], cells, size)

    def where(self, is_kept: np.ndarray) -> "Sample":
        return Sample.of(self.rows, self.weights * is_kept, self.cells, self.size)

    def thinned(self, most: int, along: np.ndarray | None = None) -> "Sample":
        """At most so many rows of each cell: a systematic sample by weight, in random order or `along` some values."""
        is_large = np.bincount(self.cells)[self.cells] > most
        if not is_large.any():
            return self
        along = np.random.default_rng(0).random(len(self.rows)) if along is None else along
        order, hits = np.lexsort((along, self.cells)), np.empty(len(self.rows))
        hits[order] = np.diff(np.floor(most * np.cumsum(self.weights[order]) + 0.5), prepend=0)
        return Sample.of(self.rows, np.where(is_large, hits, self.weights), self.cells, self.size)

    def quantiles(self, values: np.ndarray, shares: np.ndarray) -> list[np.ndarray]:
        """In each cell, the distinct quantiles of `values`, which has an entry for each of the sample's rows."""
        starts = np.searchsorted(self.cells, np.arange(1, self.size))
        return [
            np.unique(np.quantile(own, shares, weights=weights, method="inverted_cdf"))
            for own, weights in zip(np.split(values, starts), np.split(self.weights, starts), strict=True)
        ]
