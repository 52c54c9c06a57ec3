"""The distribution of X: its moments, its whitening, and how far it is from the Gaussian that the paper assumes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._base.messages import Message, Term, listing
from .passes import Coordinates

MAX_WHITENED = 2000  # columns whose p-by-p matrices are formed
_CHANCE = 4.5  # standard errors that a departure must exceed, besides being large


@dataclass
class ColumnMoments:
    X: np.ndarray
    mean: np.ndarray
    sd: np.ndarray  # 0 for a constant column
    skewness: np.ndarray
    kurtosis: np.ndarray  # in excess of the Gaussian's

    @classmethod
    def of(cls, X: np.ndarray) -> "ColumnMoments":
        mean, spread = np.asarray(X.mean(axis=0)), np.asarray(np.ptp(X, axis=0))
        varies = spread > 0
        sums = np.zeros((3, X.shape[1]))
        for _, block in Coordinates(X, mean).blocks():
            block /= np.where(varies, spread, np.inf)  # fourth powers could overflow in the user's units
            squares = block * block
            sums += [squares.sum(axis=0), (squares * block).sum(axis=0), (squares * squares).sum(axis=0)]
        second, third, fourth = np.where(varies, sums / len(X), [[1], [0], [3]])
        return cls(X, mean, np.sqrt(second) * spread, third / second**1.5, fourth / second**2 - 3)

    @cached_property
    def _inverse_sd(self) -> np.ndarray:
        return 1 / np.where(self.sd > 0, self.sd, np.inf)

    @cached_property
    def correlation(self) -> np.ndarray:
        covariance = Coordinates(self.X, self.mean).second_moment(np.ones(len(self.X)))
        return covariance * self._inverse_sd * self._inverse_sd[:, None]

    def whitened(self) -> Coordinates:
        """Coordinates with mean 0 and covariance I. Columns that repeat each other share their weight."""
        variances, axes = np.linalg.eigh(self.correlation)
        kept = variances > 1e-10 * variances[-1]
        return Coordinates(self.X, self.mean, self._inverse_sd[:, None] * axes[:, kept] / np.sqrt(variances[kept]))

    def _exceeds(self, departure: np.ndarray, size: float, variance: float) -> np.ndarray:
        return np.abs(departure) > max(size, _CHANCE * np.sqrt(variance / len(self.X)))

    def shape_warnings(self, names: list[str]) -> list[str]:
        # On a log scale the sample kurtosis is much closer to normal.
        far = self._exceeds(self.skewness, 0.5, 6) | self._exceeds(np.log1p(self.kurtosis / 3), 0.25, 24 / 9)
        if not far.any():
            return []
        cause = f"column {listing(names[j] for j in np.flatnonzero(far))} is far from Gaussian, so the Hermite moments "
        return [
            Message(
                cause, "may point the wrong way. ", Term("MultiIndex"), " assumes no distribution for the predictors"
            )
        ]

    def scale_warnings(self, names: list[str]) -> list[str]:
        far = self._exceeds(self.mean, 0.1, 1) | self._exceeds(self.sd - 1, 0.1, 0.5)
        if len(names) <= MAX_WHITENED:
            far |= self._exceeds(self.correlation - np.eye(len(names)), 0.1, 1.5).any(axis=0)
        if not far.any():
            return []
        cause = "the published algorithms assume uncorrelated columns of mean 0 and variance 1, unlike column "
        return [
            Message(
                cause, listing(names[j] for j in np.flatnonzero(far)), ". ", Term("algorithm='auto'"), " whitens them"
            )
        ]
