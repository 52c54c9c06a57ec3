"""How well a linear model predicts: ridge regression on the same columns, with the fit's link, weights and offset."""

import numpy as np
from scipy.special import expit, logit

from ..fit import Fit
from .loo import error_weights, r2

_PENALTIES = np.logspace(3, -7, 21)  # as multiples of the information in a column
_COMPONENTS = 200  # of the design, that a generalised linear model keeps
_MOST_STEPS = 12


def linear_r2(fit: Fit, rows: np.ndarray) -> float:
    """Its leave-one-out R^2 at its best penalty; NaN for classes and censored times."""
    if fit.family.is_categorical or fit.family.is_censored:
        return np.nan
    chosen, y, weights = fit.data.rows().take(rows), fit.data.y[rows], error_weights(fit, rows)
    offset = np.zeros(len(y)) if chosen.offset is None else chosen.offset
    copies = np.ones(len(y)) if fit.data.freq_weights is None else fit.data.freq_weights[rows]
    design, weights = np.column_stack([chosen.X, chosen.linear]), weights / weights.sum()
    design = design[:, np.ptp(design, axis=0) > 0]
    design = design - weights @ design
    design /= np.sqrt(weights @ design**2)
    basis, spectrum = _components(design * np.sqrt(weights)[:, None])
    basis /= np.sqrt(weights)[:, None]
    if fit.family.link == "identity":
        found = _ridge(basis, spectrum, y.reshape(len(y), -1) - offset[:, None], weights, copies) + offset[:, None]
    elif not np.ptp(y):
        return np.nan
    else:
        found = _generalised(fit, (basis * np.sqrt(spectrum))[:, :_COMPONENTS], y, offset, weights, copies)[..., None]
    return float(np.fmax.reduce([r2(fit, rows, predicted) for predicted in found]))


def _components(design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Left singular vectors and squared singular values, largest first."""
    if design.shape[1] < len(design):
        basis, spread, _ = np.linalg.svd(design, full_matrices=False)
        return basis, spread**2
    spectrum, basis = np.linalg.eigh(design @ design.T)
    return basis[:, ::-1], np.maximum(spectrum[::-1], 0)


def _ridge(
    basis: np.ndarray, spectrum: np.ndarray, y: np.ndarray, weights: np.ndarray, copies: np.ndarray
) -> np.ndarray:
    """Exact predictions, as penalties by rows by responses."""
    centred, shrinkage = y - weights @ y, spectrum / (spectrum + _PENALTIES[:, None])
    residuals = centred - basis @ (shrinkage[..., None] * ((basis.T * weights) @ centred))
    leverage = (1 + shrinkage @ basis.T**2) * weights / copies
    return y - residuals / np.maximum(1 - leverage, 1e-12)[..., None]


def _generalised(
    fit: Fit, columns: np.ndarray, y: np.ndarray, offset: np.ndarray, weights: np.ndarray, copies: np.ndarray
) -> np.ndarray:
    """Penalties by rows. Fisher scoring, and one Newton step away from each row (Rad and Maleki, 2020)."""
    is_logit = fit.family.is_probability

    def mean(predictor: np.ndarray) -> np.ndarray:
        return expit(predictor) if is_logit else np.exp(np.clip(predictor, -300, 300))

    def score_and_information(predictor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        fitted = mean(predictor)
        if not fit.family.is_discrete:  # the variance grows as the squared mean
            return weights * (y / fitted - 1), weights
        return weights * (y - fitted), weights * fitted * (1 - fitted * is_logit)

    design, predictions = np.column_stack([np.ones(len(y)), columns]), []
    coefficients, is_penalised = np.zeros(design.shape[1]), np.arange(design.shape[1]) > 0
    shift = weights @ offset
    coefficients[0] = (
        logit(weights @ y) if is_logit else np.log(weights @ y / (weights @ mean(offset - shift)))
    ) - shift
    unit = score_and_information(coefficients[0] + offset)[1].sum()
    for penalty in unit * _PENALTIES[4:-2:2, None] * is_penalised:
        for _ in range(_MOST_STEPS):
            predictor = design @ coefficients + offset
            score, information = score_and_information(predictor)
            inverse = np.linalg.pinv((design.T * information) @ design + np.diag(penalty), hermitian=True)
            step = inverse @ (design.T @ score - penalty * coefficients)
            if (longest := np.abs(design @ step).max()) < 0.01:
                break
            coefficients += step / max(longest / 2, 1)
        variance = ((design @ inverse) * design).sum(axis=1) / copies
        predictions.append(mean(predictor - variance * score / np.maximum(1 - variance * information, 1e-12)))
    return np.array(predictions)
