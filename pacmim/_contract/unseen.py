"""Integrals over the effects of groups that the fit has not seen.

Their *spread* is draws by rows: a standard deviation or, for several columns, a root of their covariance matrix.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from scipy.special import logsumexp, ndtri

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()
_PAIRS = 32  # of opposite nodes, for several columns


def spread_of(covariances: Sequence[np.ndarray], unseen: Sequence[np.ndarray | None]) -> np.ndarray | None:
    """Draws by rows: the standard deviation that these effects give the predictor. None if there are none."""
    variances = [
        np.einsum("sjk...,njk->sn...", covariance, terms[:, :, None] * terms[:, None], optimize=True)
        for covariance, terms in zip(covariances, unseen, strict=False)
        if terms is not None
    ]
    return np.sqrt(np.maximum(sum(variances), 1e-300)) if variances else None


def draw_effects(spread: np.ndarray, rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """From random numbers of this shape."""
    if spread.ndim > 2:
        return (spread @ rng.standard_normal((*shape, spread.shape[-1], 1)))[..., 0]
    return spread * rng.standard_normal(shape)


@cache
def _nodes(columns: int) -> np.ndarray:
    """Points of a lattice, made normal, with exactly mean 0 and covariance I."""
    from scipy.stats import qmc  # slow to import

    half = ndtri(qmc.Sobol(columns, seed=0).random(_PAIRS))
    half = half @ np.linalg.inv(np.linalg.cholesky(half.T @ half / _PAIRS)).T
    return np.vstack([half, -half])


def log_mean_over_columns(log_density: Callable[[np.ndarray], np.ndarray], spread: np.ndarray) -> np.ndarray:
    """Of a density that is smooth in the effect."""
    return logsumexp([log_density(spread @ node) for node in _nodes(spread.shape[-1])], axis=0) - np.log(2 * _PAIRS)


def mean_over(function: Callable[[np.ndarray], np.ndarray], spread: np.ndarray) -> np.ndarray:
    """Of a smooth function of the effect."""
    if spread.ndim > 2:
        return np.asarray(sum(function(spread @ node) for node in _nodes(spread.shape[-1]))) / (2 * _PAIRS)
    return np.asarray(sum(weight * function(node * spread) for node, weight in zip(_NODES, _WEIGHTS, strict=True)))


def log_mean_over(
    log_density: Callable[[np.ndarray], np.ndarray], spread: np.ndarray, peak: np.ndarray, precision: np.ndarray
) -> np.ndarray:
    """Of a density in the effect that is about Gaussian, with this peak and precision. The nodes are placed for it."""
    share = 1 / (1 + spread**2 * precision)
    centre, width, terms = (1 - share) * peak, spread * np.sqrt(share), []
    for node, weight in zip(_NODES, _WEIGHTS, strict=True):
        effect = centre + width * node
        terms.append(np.log(weight) + (np.log(share) + node**2 - (effect / spread) ** 2) / 2 + log_density(effect))
    return logsumexp(terms, axis=0)
