"""Each row's likelihood as a Gaussian *site*, by expectation propagation (Minka, 2001).

The predictor is an offset plus functions with standard normal coefficients. A site is the quadratic that, times the
row's *cavity* (its predictor given the other rows), has the mean and variance that the row's own likelihood gives.
That holds for a one-sided or heavy-tailed likelihood too, whose curvature at a point says little.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.special import ndtri, softmax

_ROUNDS, _DAMPING, _SETTLED = 12, 0.7, 0.05  # the last in the cavities' standard deviations
_WIDENING, _NODES = 1.4, 128


class Sites(NamedTuple):
    """Of one copy of each row, about a predictor of 0."""

    slope: np.ndarray  # rows by columns
    curvature: np.ndarray  # rows by columns by columns


def information(functions: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """`functions` is functions by rows by columns."""
    values, axes = np.linalg.eigh(curvature)
    weighted = np.einsum("dnc,nce->dne", functions, axes * np.sqrt(np.maximum(values, 0))[:, None], optimize=True)
    weighted = weighted.reshape(len(functions), -1)
    return np.asarray(weighted @ weighted.T)


def propagate(
    sites: Sites,
    functions: np.ndarray,
    coefficients: np.ndarray,
    log_likelihood: Callable[[np.ndarray], np.ndarray],
    powers: np.ndarray,
    counts: np.ndarray,
) -> Sites:
    """From rough sites. The predictor is measured from where `coefficients` put it.

    `log_likelihood` takes nodes by rows by columns. A cavity lacks `powers` of a row, which has `counts` in all.
    """
    (slope, curvature), flat, own = sites, functions.reshape(len(functions), -1), powers[:, None, None]
    nodes, log_weights = _nodes(functions.shape[-1])
    before = np.full(slope.shape, 1e100)
    for _ in range(_ROUNDS):
        root = cholesky(np.eye(len(flat)) + information(functions, counts[:, None, None] * curvature), lower=True)
        white = solve_triangular(root, np.column_stack([coefficients, flat]), lower=True, check_finite=False)
        mean = ((white[:, 1:] @ (counts[:, None] * slope).ravel() - white[:, 0]) @ white[:, 1:]).reshape(slope.shape)
        white = white[:, 1:].reshape(functions.shape).transpose(1, 2, 0)
        variance = white @ white.mT
        precision = np.linalg.inv(variance) - own * curvature
        pull = np.linalg.solve(variance, mean[..., None]) - own * slope[..., None]
        centre = np.linalg.solve(precision, pull)[..., 0]
        moved, before = np.abs(centre - before) * np.sqrt(np.abs(np.einsum("ncc->nc", precision))), centre
        if np.quantile(moved, 0.99) < _SETTLED:
            break
        # The nodes lie about the present posterior, which the tilted one is near.
        points = mean + np.einsum("nce,qe->qnc", np.linalg.cholesky(variance), nodes)
        cavity = -np.einsum("qnc,nce,qne->qn", points - centre, precision, points - centre) / 2
        weights = softmax(log_weights[:, None] + cavity + powers * log_likelihood(points), axis=0)
        tilted = np.einsum("qn,qnc->nc", weights, points)
        spread = np.einsum("qn,qnc,qne->nce", weights, points - tilted, points - tilted) + 1e-3 * variance
        values, axes = np.linalg.eigh(np.linalg.inv(spread / 1.001) - precision)
        added = (axes * np.maximum(values, 0)[:, None]) @ axes.mT  # an outlier widens the posterior; it counts as flat
        curvature = curvature + _DAMPING * (added / own - curvature)
        slope = slope + _DAMPING * ((((precision + added) @ tilted[..., None] - pull) / own)[..., 0] - slope)
    return Sites(slope, curvature)


@cache
def _nodes(columns: int) -> tuple[np.ndarray, np.ndarray]:
    """With their log volumes, for integrands a little wider than a standard normal."""
    if columns == 1:
        return np.linspace(-7, 7, 21)[:, None], np.zeros(21)
    from scipy.stats import qmc  # slow to import

    half = ndtri(qmc.Sobol(columns, seed=0).random(_NODES))
    nodes = np.vstack([half, -half]) * _WIDENING ** (2 / columns)
    log_weights = (np.vstack([half, -half]) ** 2).sum(axis=1) / 2
    # Made exact for a standard normal's variance, or every row would seem to hold a little information.
    weights = softmax(log_weights - (nodes**2).sum(axis=1) / 2)
    nodes = nodes @ np.linalg.inv(np.linalg.cholesky((nodes.T * weights) @ nodes)).T
    return nodes, np.log(weights) + (nodes**2).sum(axis=1) / 2
