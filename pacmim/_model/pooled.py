"""A pooled factor. The core takes it for a grouping, and its effects are part of the predictor."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from .._contract.inputs import Grouping
from .._contract.posterior import GroupDraws

PRIOR_INCLUSION = 0.5
_LEAST_INCLUSION = 1e-3  # its effects are small then, but never 0
_STRATIFIED = 32  # draws, from which a new level's effects are evenly spaced quantiles


@dataclass(frozen=True)
class Pooled:
    column: int  # of X, which holds its codes
    met: np.ndarray  # the codes of the training rows, rising

    @classmethod
    def of(cls, X: np.ndarray, column: int) -> Self:
        return cls(column, np.unique(X[:, column]))

    def grouping(self, X: np.ndarray) -> Grouping:
        """Of the training rows."""
        return Grouping(np.searchsorted(self.met, X[:, self.column]), np.ones((len(X), 1)))

    def effects(self, drawn: GroupDraws, X: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """Draws by outputs by rows. A level that was not met has a new effect in each draw, which its rows share."""
        codes, outputs = X[:, self.column], drawn.effects.shape[-1]
        position = np.searchsorted(self.met, codes).clip(max=len(self.met) - 1)
        effects = drawn.effects[draws[:, None], position, 0]
        if (is_new := self.met[position] != codes).any():
            keys, which = np.unique(codes[is_new], return_inverse=True)
            scores = _scores(draws, keys, outputs, len(draws) >= _STRATIFIED or len(drawn.effects) == 1)
            effects[:, is_new] = np.sqrt(drawn.covariance[draws, 0]) * scores[:, which]
        return effects.mT


def _scores(draws: np.ndarray, keys: np.ndarray, outputs: int, is_stratified: bool) -> np.ndarray:
    """Standard normal, as draws by keys by outputs, and the same whatever other keys there are."""
    bits = _mixed(keys.astype(np.int64).view(np.uint64))[:, None] + np.arange(outputs, dtype=np.uint64)
    bits = _mixed(_mixed(bits) + draws.astype(np.uint64)[:, None, None])
    if is_stratified:
        return np.asarray(ndtri((np.arange(len(draws)) + 0.5) / len(draws))[bits.argsort(axis=0).argsort(axis=0)])
    return np.asarray(ndtri(((bits >> np.uint64(12)) + 0.5) / 2**52))


def _mixed(bits: np.ndarray) -> np.ndarray:
    """The hash of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def inclusion(drawn: GroupDraws) -> float:
    """That the levels differ at all, by Savage and Dickey's ratio. The prior density of each SD is 1 at 0.

    The posterior's is even about 0, and is estimated by Epanechnikov's kernel, out to half the mean.
    """
    sd = np.sqrt(drawn.covariance[:, 0, 0])
    width = sd.mean(axis=0) / 2
    against = np.prod(1.5 * np.maximum(1 - (sd / width) ** 2, 0).mean(axis=0) / width)
    return max(float(PRIOR_INCLUSION / (PRIOR_INCLUSION + (1 - PRIOR_INCLUSION) * against)), _LEAST_INCLUSION)
