"""Each training row's score and information about its predictor."""

from itertools import combinations_with_replacement

import numpy as np

from ..._data import Rows
from ..fit import Fit

_STEP = 0.01  # of the differences, in log odds or the like


def score_and_information(
    fit: Fit, rows: Rows, predictor: np.ndarray, draws: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of one copy, as (rows, columns) and (rows, columns, columns). `draws` lend their other parameters."""
    if fit.family.is_continuous:
        return _of_residuals(fit, predictor, draws)
    shifts = _STEP * np.eye(predictor.shape[1])

    def at(shift: np.ndarray | float) -> np.ndarray:
        moved = (predictor + shift).reshape(1, -1, *np.shape(fit.family.centre)).repeat(len(draws), axis=0)
        return fit.posterior.log_likelihood(fit.data.y, moved, rows.X, rows.weights, draws, rows=rows).mean(axis=0)

    centre, above, below = at(0), np.array([at(shift) for shift in shifts]), np.array([at(-shift) for shift in shifts])
    bends, information = 2 * centre - above - below, np.empty((len(predictor), len(shifts), len(shifts)))
    for c, e in combinations_with_replacement(range(len(shifts)), 2):
        both = 4 * bends[c] if c == e else 2 * centre - at(shifts[c] + shifts[e]) - at(-shifts[c] - shifts[e])
        information[:, c, e] = information[:, e, c] = (both - bends[c] - bends[e]) / (2 * _STEP**2)
    return (above - below).T / (2 * _STEP), information


def _of_residuals(fit: Fit, predictor: np.ndarray, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those of least squares, whatever the noise's distribution: only they are sure to be about the mean."""
    data = fit.data
    residuals = data.y.reshape(predictor.shape) - predictor
    weights = (np.ones(len(residuals)) if data.weights is None else data.weights)[:, None]
    if not fit.family.has_noise_model:
        q = fit.specification.quantile
        peak = fit.posterior.log_likelihood(data.y, np.tile(data.y, (len(draws), 1)), data.X, data.weights, draws)
        slope = np.exp(peak.mean(axis=0))[:, None] / (q * (1 - q))  # the asymmetric Laplace density's, in the loss
        return (q - (residuals < 0)) * slope, (q * (1 - q) * slope**2)[..., None]
    variance = np.average(weights * residuals**2, axis=0, weights=data.observations().copies)
    precision = weights / np.maximum(variance, (1e-6 * fit.family.scale) ** 2)
    return precision * residuals, precision[:, :, None] * np.eye(predictor.shape[1])
