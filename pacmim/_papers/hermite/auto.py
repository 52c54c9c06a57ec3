"""The practical estimator: Hermite moments propose directions one at a time, and least squares refines them.

A link with no energy at degrees 1 and 2 nearly always gains some when y is transformed, and there a direction is
found from O(p) rows, not O(p^l). So the moments are taken of several transformations of the residuals.
"""

from typing import NamedTuple

import numpy as np

from ..._base.messages import Message, Term
from ..._core.published.harmonics import hermite_table
from .least_squares import MAX_WEIGHTS, Estimate, refine, with_covariance
from .passes import Coordinates, unit
from .polynomial import Regression, count_terms, highest_degree

MAX_DIM = 8
_CLIPPED_SHARE = 0.02
_POWER_STEPS = 25
_STARTS_AT_HIGH_DEGREES = 6
_FINALISTS = 3
_PATIENCE = 2  # directions that may gain nothing before the search stops: those of a product pay only together


class _Fit(NamedTuple):
    directions: np.ndarray
    degree: int
    residual: np.ndarray
    bic: float


def _clip(y: np.ndarray) -> np.ndarray:
    clipped = np.clip(y, *np.quantile(y, [_CLIPPED_SHARE, 1 - _CLIPPED_SHARE]))
    return clipped if np.ptp(clipped) else y


def _transformations(residual: np.ndarray, Z: np.ndarray) -> np.ndarray:
    """The clipped residuals, four cosines of their ranks, and their products with the indices found so far."""
    _, inverse, counts = np.unique(residual, return_inverse=True, return_counts=True)
    ranks = ((np.cumsum(counts) - counts / 2) / len(residual))[inverse]
    clipped = _clip(residual - residual.mean())[:, None]
    products = [clipped * hermite_table(z, 2)[:, 1:] for z in Z.T]
    Y = np.hstack([clipped, np.cos(np.pi * np.outer(ranks, np.arange(1, 5))), *products])
    return Y - Y.mean(axis=0)


def _candidates(x: Coordinates, Y: np.ndarray, U: np.ndarray, degree: int, rng: np.random.Generator) -> np.ndarray:
    """Directions orthogonal to U: the corrected gradient, iterated on all rows, for pairs of response and degree."""
    pairs = [(column, low) for column in range(Y.shape[1]) for low in (1, 2) if low <= degree]
    pairs += [(0, high) for high in range(3, degree + 1)] * _STARTS_AT_HIGH_DEGREES
    which, degrees = np.array(pairs).T
    V = rng.standard_normal((x.width, len(pairs)))
    for _ in range(_POWER_STEPS):
        V = x.harmonics(unit(V - U @ (U.T @ V)), degrees, Y, which).corrected
    return unit(V - U @ (U.T @ V))


def _assess(x: Coordinates, y: np.ndarray, U: np.ndarray) -> _Fit:
    Z, dim = x.project(U), U.shape[1]
    link, bic = Regression(Z, y, highest_degree(dim, len(y))).best()
    return _Fit(U, link.degree, y - link(Z), bic + dim * (x.width - dim) * np.log(len(y)))


def _polish(x: Coordinates, y: np.ndarray, U: np.ndarray) -> _Fit:
    """Refine U at the degree that BIC chooses. A better direction can bear a higher degree, so choose twice."""
    fit = _assess(x, y, U)
    for _ in range(2):
        degree = fit.degree
        fit = _assess(x, y, refine(x, y, fit.directions, degree)[0])
        if fit.degree == degree:
            break
    return fit


def _extend(x: Coordinates, y: np.ndarray, fit: _Fit, degree: int, rng: np.random.Generator) -> _Fit:
    """The best fit with one more direction."""
    U, Z = fit.directions, x.project(fit.directions)
    V = _candidates(x, _transformations(fit.residual, Z), U, degree, rng)
    screening = min(highest_degree(U.shape[1] + 1, len(y)), max(degree, 4 if U.size else 6))
    risks = [Regression(np.hstack([Z, x.project(v[:, None])]), fit.residual, screening).fit()[1] for v in V.T]
    finalists: list[np.ndarray] = []
    for v in V.T[np.argsort(risks)]:
        if len(finalists) < _FINALISTS and all(abs(v @ other) < 0.9 for other in finalists):
            finalists.append(v)
    refined = [refine(x, y, np.column_stack([U, v]), screening, steps=15) for v in finalists]
    return _polish(x, y, min(refined, key=lambda found: found[1])[0])


def largest_dim(rows: int, width: int) -> int:
    """The most directions that can be estimated with a quadratic link."""
    sizes = {dim: dim * (width - dim) + count_terms(dim, 2) for dim in range(1, min(MAX_DIM, width) + 1)}
    return max((dim for dim, size in sizes.items() if size < rows and dim * width <= MAX_WEIGHTS), default=0)


def estimate(x: Coordinates, y: np.ndarray, degree: int, dim: int | None, rng: np.random.Generator) -> Estimate:
    """`dim` directions in whitened coordinates, from harmonics up to `degree`; None chooses by BIC."""
    clipped = _clip(y)
    best = fit = _assess(x, clipped, np.empty((x.width, 0)))
    for found in range(largest_dim(len(y), x.width) if dim is None else dim):
        if dim is None and found - best.directions.shape[1] == _PATIENCE:
            break
        fit = _extend(x, clipped, fit, degree, rng)
        best = min(best, fit, key=lambda candidate: candidate.bic)
    fit, warnings = best if dim is None else fit, list[str]()
    if fit is not best:
        cause = f"BIC supports {best.directions.shape[1]} directions, not {dim}, so these and their standard errors "
        warnings = [Message(cause, "may be noise. ", Term("dim=None"), " chooses their number")]
    if not fit.directions.size:
        return Estimate(fit.directions, 0, np.empty((0, 0)))
    # Clipping guards against outliers, but it hides what the tails of a clean y know: keep the more precise.
    fits = [(clipped, fit), (y, _polish(x, y, fit.directions))]
    estimates = [with_covariance(x, response, final.directions, final.degree) for response, final in fits]
    return min(estimates, key=_total_variance)._replace(warnings=tuple(warnings))


def _total_variance(estimate: Estimate) -> float:
    assert estimate.covariance is not None
    return float(np.trace(estimate.covariance))
