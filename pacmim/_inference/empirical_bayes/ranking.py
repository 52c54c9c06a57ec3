"""Which variables get the finest own terms.

The search's weights and a learned kernel's settings jump with any row, and the posterior would jump with them. A ridge
regression has nothing to choose, so its ranks change little.
"""

import numpy as np
from scipy.linalg import solve
from scipy.special import expit

from ..._model.kernel import curve_terms
from .regression import Sample

_COSINES = 3
_NEAR_TIE = 0.25  # in the logarithm of an importance


def importance(sample: Sample, target: np.ndarray) -> np.ndarray:
    """By block: the variance of its fitted lines, curves and products. A priori each kind has about the noise's."""
    points = sample.points - sample.points.mean(axis=1, keepdims=True)
    share = sample.leftover / (sample.block.max() + 1)
    curves = curve_terms(points, _COSINES)
    curves -= curves.mean(axis=2, keepdims=True)
    additive, bounded = np.hstack([points[:, None], curves]) * np.sqrt(share), curves[:, 0] * np.sqrt(2 * share)
    flat, crossed = additive.reshape(-1, len(target)), bounded.T @ bounded
    covariance = sample.known + flat.T @ flat + crossed**2 / sample.leftover + np.diag(sample.variance)
    solved = solve(covariance, target, assume_a="pos")
    own = np.einsum("jk,jkn->jn", additive @ solved, additive)
    products = bounded * ((bounded * solved) @ crossed) * 2 / sample.leftover
    return np.bincount(sample.block, (own + products).var(axis=1))


def soft_ranks(sizes: np.ndarray) -> np.ndarray:
    """From 0 for the largest. Nearly equal ones share their ranks, so that none jumps when two change places."""
    logs = np.log(sizes + 1e-300)
    return np.asarray(expit((logs - logs[:, None]) / _NEAR_TIE).sum(axis=1) - 0.5)
