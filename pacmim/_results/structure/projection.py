"""The weights and the link that describe the whole predictor.

A background, or a kept variable's propensity, shares the columns' effects with the indices. The data fix only the sum,
so an index's own weights and link can be far from what the fit predicts. What is reported is the least squares fit to
that sum, over the training rows.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.linalg import block_diag, null_space

from ..fit import Fit

Link = Callable[[np.ndarray], np.ndarray]  # from (rows, dim) to (rows, the predictor's columns)

_ROWS = 1500
_KNOTS, _PAIR_KNOTS, _ROWS_FOR_A_TERM = 9, 4, 15
_MOST_STEPS, _NUDGE = 25, 1e-4
_CLEARLY = 0.9  # of a linear regression's loss, below which the index's own weights are the start
_ALIKE = 0.7  # a correlation


def applies(fit: Fit) -> bool:
    return fit.posterior.in_background is not None or fit.posterior.through_propensity is not None


class WholePredictor:
    """Some draws of it at typical rows, with the linear covariates at their means."""

    def __init__(self, fit: Fit, draws: np.ndarray) -> None:
        fit = fit.grouped  # pooled levels are no part of an index
        data, rows = fit.data, fit.typical_rows(_ROWS)
        self.X, linear = data.X[rows], np.tile(data.linear.matrix.mean(axis=0), (len(rows), 1))
        self.values = np.atleast_3d(fit.posterior.predictor(self.X, linear, draws))
        point = self.values if fit.is_sampled else fit.point.posterior.predictor(self.X, linear, fit.point.draws(1))
        self.mean, self.scale = np.atleast_3d(point).mean(axis=0), fit.family.scale
        # A kept variable's own coefficient is no part of an index.
        kept = self.X[:, [j for columns in fit.specification.keep for j in columns]]
        self.kept = (kept - kept.mean(axis=0)) / np.where(np.ptp(kept, axis=0) > 0, kept.std(axis=0), 1)


class Smoother:
    """Regression on natural splines of each index, and with `pairs` on coarser ones of each two."""

    def __init__(self, whole: WholePredictor, Z: np.ndarray, pairs: bool) -> None:
        room, dim = len(np.unique(Z, axis=0)) // _ROWS_FOR_A_TERM, Z.shape[1]
        self._alone = [_splines(z, int(np.clip(room // dim, 3, _KNOTS))) for z in Z.T]
        has_room = pairs and dim * (dim - 1) // 2 * (_PAIR_KNOTS - 1) ** 2 <= room
        self._paired = [_splines(z, _PAIR_KNOTS) for z in Z.T] if has_room else []
        terms = self.terms(Z)
        self._design, self._count = np.hstack([terms, whole.kept]), terms.shape[1]
        ridge = np.full(self._design.shape[1], 1e-7 * len(Z))
        ridge[0], ridge[self._terms_alone(Z).shape[1] : self._count] = 0, 0.1  # pairs have corners without rows
        self._solver = np.linalg.solve(self._design.T @ self._design + np.diag(ridge), self._design.T)

    def _terms_alone(self, Z: np.ndarray) -> np.ndarray:
        return np.hstack([np.ones((len(Z), 1)), *(own(z) for own, z in zip(self._alone, Z.T, strict=True))])

    def terms(self, Z: np.ndarray) -> np.ndarray:
        coarse = [own(z) for own, z in zip(self._paired, Z.T, strict=False)]
        products = [(one[:, :, None] * other[:, None]).reshape(len(Z), -1) for one, other in combinations(coarse, 2)]
        return np.hstack([self._terms_alone(Z), *products])

    def residuals(self, values: np.ndarray) -> np.ndarray:
        return values - self._design @ (self._solver @ values)

    def beside(self, link: Link, at_rows: np.ndarray, share: float, values: np.ndarray) -> Link:
        """That share of a link, plus the smooth of what it leaves of the values."""
        coefficients = self._solver[: self._count] @ (values - share * at_rows)
        return lambda Z: share * link(Z) + self.terms(Z) @ coefficients

    def share(self, at_rows: np.ndarray, values: np.ndarray, scale: np.ndarray) -> float:
        """How much of a link's detail, which the splines cannot follow, is in the values."""
        detail, rest = self.residuals(at_rows) / scale, self.residuals(values) / scale
        return float(np.clip(np.sum(detail * rest) / (np.sum(detail**2) + 1e-300), 0, 1))


def _splines(z: np.ndarray, count: int) -> Link:
    from scipy.interpolate import CubicSpline

    knots = np.quantile(z, np.linspace(0, 1, count))
    knots = knots[np.diff(knots, prepend=-np.inf) > 0.05]  # an index has variance 1
    knots = np.append(knots[: max(len(knots) - 1, 1)], max(z.max(), z.min() + 1e-9))
    spline = CubicSpline(knots, np.eye(len(knots))[:, 1:], bc_type="natural")

    def values(z: np.ndarray) -> np.ndarray:
        within = np.clip(z, knots[0], knots[-1])
        return spline(within) + spline(within, 1) * (z - within)[:, None]

    return values


def best_weights(
    whole: WholePredictor, features: list[np.ndarray], start: np.ndarray, drawn: np.ndarray, link: Link
) -> tuple[np.ndarray, np.ndarray]:
    """The weights of all indices as one vector, and its draws. `features` has the columns of each index.

    Gauss-Newton steps fit the mean predictor, and each draw takes one step from there.
    A unit prior about their start settles what the predictor leaves open.
    """
    ends = np.cumsum([each.shape[1] for each in features])[:-1]
    covariances = [np.atleast_2d(np.cov(own.T, ddof=0)) for own in features]

    def standardised(weights: np.ndarray) -> np.ndarray:
        parts = zip(covariances, np.split(weights, ends, axis=-1), strict=True)
        return np.hstack([part / np.sqrt((part @ own * part).sum(-1, keepdims=True) + 1e-300) for own, part in parts])

    def linearised(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The residuals, and their slopes in the weights once the link has followed."""
        Z = np.column_stack([own @ part for own, part in zip(features, np.split(weights, ends), strict=True)])
        smoother, at_rows = Smoother(whole, Z, pairs=False), link(Z)
        fitted = smoother.beside(link, at_rows, smoother.share(at_rows, whole.mean, whole.scale), whole.mean)
        base, steps = fitted(Z), _NUDGE * np.eye(len(features))
        slopes = [(fitted(Z + step) - base) / (_NUDGE * whole.scale) for step in steps]
        jacobian = np.dstack([slope[:, :, None] * own[:, None] for slope, own in zip(slopes, features, strict=True)])
        jacobian = smoother.residuals(jacobian.reshape(len(Z), -1)).reshape(-1, len(weights))
        return (smoother.residuals(whole.mean - base) / whole.scale).ravel(), jacobian

    start = standardised(start)
    residuals, jacobian = linearised(start)
    target = (whole.mean - whole.mean.mean(axis=0)) / whole.scale
    # An index may have turned to some detail, and left its main work to the background.
    for k, (own, covariance) in enumerate(zip(features, covariances, strict=True)):
        parts = np.split(start, ends)
        slopes = np.linalg.lstsq(own - own.mean(axis=0), target, rcond=1e-2)[0]
        slopes = slopes[:, np.einsum("jc,jk,kc->c", slopes, covariance, slopes).argmax()]
        parts[k] = slopes * (1 if slopes @ covariance @ parts[k] >= 0 else -1)
        found = linearised(trial := standardised(np.concatenate(parts)))
        if _CLEARLY * found[0] @ found[0] < residuals @ residuals:
            start, (residuals, jacobian) = trial, found
    weights = start
    ridge = np.mean(residuals**2) + 1e-12 * np.sum(jacobian**2) + 1e-300
    prior, length = ridge * np.eye(len(start)), 1.0
    loss = residuals @ residuals
    for _ in range(_MOST_STEPS):
        step = np.linalg.solve(jacobian.T @ jacobian + prior, jacobian.T @ residuals + ridge * (start - weights))
        trial = standardised(weights + length * step)
        found = linearised(trial)
        gain = loss - found[0] @ found[0] - ridge * np.sum((trial - start) ** 2)
        if gain > 0:
            weights, (residuals, jacobian), loss = trial, found, loss - gain
        length = min(2 * length, 1) if gain > 0 else length / 4
        if abs(gain) < 1e-5 * loss:
            break
    deviations = ((whole.values - whole.mean) / whole.scale).reshape(len(drawn), -1)
    pull, information = deviations @ jacobian + ridge * (drawn - start), jacobian.T @ jacobian + prior
    # The predictor says nothing of an index's scale, so a step may only turn it.
    scales = block_diag(*(own @ part for own, part in zip(covariances, np.split(weights, ends), strict=True)))
    turns = null_space(scales)
    steps = turns @ np.linalg.solve(turns.T @ information @ turns, (pull @ turns).T)
    return weights, standardised(weights + steps.T)


def usual_columns(in_index: np.ndarray, in_model: np.ndarray, X: np.ndarray) -> np.ndarray:
    """From draws by columns: those that are mostly in the index when they are in the model, and their stand-ins."""
    visited = np.flatnonzero(in_index.any(axis=0))
    counts = in_index[:, visited].sum(axis=0)
    is_usual = (2 * counts > in_model[:, visited].sum(axis=0)) & (counts > 0.05 * len(in_index))
    is_usual[counts.argmax()] = True
    with np.errstate(all="ignore"):
        correlations = np.abs(np.atleast_2d(np.corrcoef(X[:, visited].T)))
    return visited[is_usual | (correlations[is_usual] > _ALIKE).any(axis=0)]


def on_supports(weights: np.ndarray, is_in: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Each draw's index, regressed on the columns that are in that draw, and with variance 1 again."""
    found, (supports, which) = np.zeros(weights.shape), np.unique(is_in, axis=0, return_inverse=True)
    for k, own in enumerate(supports | ~supports.any(axis=1, keepdims=True)):
        draws, ridge = which.ravel() == k, 1e-9 * np.eye(own.sum())
        pull = covariance[np.ix_(own, ~own)] @ weights[np.ix_(draws, ~own)].T
        moved = np.linalg.solve(covariance[np.ix_(own, own)] + ridge, pull).T
        found[np.ix_(draws, own)] = weights[np.ix_(draws, own)] + moved
    return found / np.sqrt((found @ covariance * found).sum(axis=1, keepdims=True) + 1e-300)
