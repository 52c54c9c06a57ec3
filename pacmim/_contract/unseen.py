"""Integrals over the effects of groups that the fit has not seen."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import logsumexp

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


def spread_of(covariances: Sequence[np.ndarray], unseen: Sequence[np.ndarray | None]) -> np.ndarray | None:
    """Draws by rows: the standard deviation that these effects give the predictor. None if there are none."""
    variances = [
        np.einsum("sjk...,njk->sn...", covariance, terms[:, :, None] * terms[:, None], optimize=True)
        for covariance, terms in zip(covariances, unseen, strict=False)
        if terms is not None
    ]
    return np.sqrt(np.maximum(sum(variances), 1e-300)) if variances else None


def mean_over(function: Callable[[np.ndarray], np.ndarray], spread: np.ndarray) -> np.ndarray:
    """Of a smooth function of the effect."""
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
