"""The background's covariance: a joint smooth function of its columns, a curve in each, and straight lines."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from .._core.model.problem import Columns
from .._core.numerics.matern import correlate

CURVE_TERMS = 10
LEAST_CURVED = 3  # distinct values
_CURVE_WIDTH = 1.5
#: The power at which a curve's amplitudes fall. It is that of Brownian motion, since smoother curves cover too seldom.
CURVE_DECAY = 1.0


@dataclass(frozen=True)
class Kernel:
    """Its methods take points as (columns, rows): see `points`."""

    columns: np.ndarray  # among the core's
    is_transformed: bool  # reads skewed columns on their log scale
    relevance: np.ndarray  # of each column to the joint function: one over its squared length scale
    joint: float  # this and the next two are variances
    curves: np.ndarray  # by column
    lines: float
    growth: np.ndarray  # all three are multiplied by exp(growth . level)
    decay: float = CURVE_DECAY

    def points(self, columns: Columns) -> np.ndarray:
        return columns.on_scale(self.is_transformed)[self.columns]

    def correlation(self, points: np.ndarray, others: np.ndarray, slopes: np.ndarray | None = None) -> np.ndarray:
        """Of the joint function. `slopes` receives its derivatives in the squared distance."""
        products = points.T @ (self.relevance[:, None] * others)
        correlate(products, self.relevance @ points**2, self.relevance @ others**2, slopes)
        return products

    def on(self, is_kept: np.ndarray) -> Self:
        """With only these of its columns."""
        return replace(
            self, columns=self.columns[is_kept], relevance=self.relevance[is_kept], curves=self.curves[is_kept]
        )

    def additive(self, points: np.ndarray) -> np.ndarray:
        """Functions by rows, whose sum with N(0, 1) coefficients is the curves and the lines."""
        is_curved = self.curves > 0
        curves = curve_terms(points[is_curved], decay=self.decay) * np.sqrt(self.curves[is_curved])[:, None, None]
        return np.vstack([curves.reshape(-1, points.shape[1]), np.sqrt(self.lines) * points])


def limits_of(points: np.ndarray) -> np.ndarray:
    """(2, columns): a column is followed for its range again, and past these it is held."""
    low, high = points.min(axis=1), points.max(axis=1)
    return np.array([2 * low - high, 2 * high - low])


def curve_terms(points: np.ndarray, count: int = CURVE_TERMS, decay: float = CURVE_DECAY) -> np.ndarray:
    """(columns, terms, rows): cosines of a bounded angle, as in the links' Fourier basis, with falling amplitudes."""
    cosines = chebvander(points / np.hypot(_CURVE_WIDTH, points), count)[..., 1:]
    return (cosines * np.arange(1, count + 1) ** -decay).transpose(0, 2, 1)
