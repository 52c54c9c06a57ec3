"""How well a linear model predicts: ridge regression on the same columns, with the fit's link, weights, offset and
groups.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csc_array, diags_array, eye_array, hstack
from scipy.special import expit, logit

from ..._data import Rows
from ..fit import Fit
from .loo import error_weights, r2

_PENALTIES = np.logspace(3, -7, 21)  # as multiples of the information in a column
_GROUP_SIZES = np.logspace(-1, 4, 11)  # the variance of a group's effect, times the information in an average group
_COMPONENTS = 200  # of the design, that a generalised linear model keeps
_MOST_STEPS = 12


def linear_r2(fit: Fit, rows: np.ndarray) -> float:
    """Its leave-one-out R^2 at its best penalty; NaN for classes and censored times."""
    if fit.family.is_categorical or fit.family.is_censored:
        return np.nan
    fit = fit.grouped
    chosen, y, weights = fit.data.rows().take(rows), fit.data.y[rows], error_weights(fit, rows)
    offset = np.zeros(len(y)) if chosen.offset is None else chosen.offset
    copies = np.ones(len(y)) if fit.data.freq_weights is None else fit.data.freq_weights[rows]
    design, weights = np.column_stack([chosen.X[:, ~fit.is_pooled], chosen.linear]), weights / weights.sum()
    design = design[:, np.ptp(design, axis=0) > 0]
    design = design - weights @ design
    design /= np.sqrt(weights @ design**2)
    basis, spectrum = _components(design * np.sqrt(weights)[:, None])
    basis /= np.sqrt(weights)[:, None]
    if not np.ptp(y):
        return np.nan
    y = y.reshape(len(y), -1)

    def best(found: np.ndarray) -> tuple[float, int]:
        scores = [r2(fit, rows, predicted) for predicted in found]
        return float(np.fmax.reduce(scores)), int(np.nan_to_num(scores, nan=-np.inf).argmax())

    if fit.family.link == "identity" and not chosen.groupings:
        return best(_ridge(basis, spectrum, y - offset[:, None], weights, copies) + offset[:, None])[0]
    columns, groups, size = (basis * np.sqrt(spectrum))[:, :_COMPONENTS], _group_columns(fit, chosen), 0.0
    predictions = partial(_generalised, fit, columns, groups, y, offset, weights, copies)
    if chosen.groupings:
        size = _GROUP_SIZES[best(predictions([(_PENALTIES[10], size) for size in _GROUP_SIZES]))[1]]
    return best(predictions([(penalty, size) for penalty in _PENALTIES[4:-2:2]]))[0]


def _group_columns(fit: Fit, rows: Rows) -> csc_array:
    """Whose coefficients are independent and alike, if the effects' covariances are a multiple of the fit's."""
    parts, count = [csc_array((len(rows.X), 0))], len(rows.X)
    for (codes, terms), groups in zip(rows.groupings, fit.posterior.groups, strict=True):
        covariance = np.atleast_3d(groups.covariance.mean(axis=0) / np.square(fit.family.scale)).mean(axis=2)
        values, size = terms @ np.linalg.cholesky(covariance), terms.shape[1]
        columns = np.unique(codes, return_inverse=True)[1][:, None] * size + np.arange(size)
        parts.append(csc_array((values.ravel(), (np.arange(count).repeat(size), columns.ravel()))))
    found = csc_array(hstack(parts))
    return found * np.sqrt(count * found.shape[1] / (found.power(2).sum() or 1))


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
    fit: Fit,
    columns: np.ndarray,
    groups: csc_array,
    y: np.ndarray,
    offset: np.ndarray,
    weights: np.ndarray,
    copies: np.ndarray,
    settings: list[tuple[float, float]],
) -> np.ndarray:
    """For each penalty and size of the groups' effects, rows by responses.

    Fisher scoring with the groups absorbed, and one Newton step away from each row (Rad and Maleki, 2020).
    """
    is_logit, is_identity = fit.family.is_probability, fit.family.link == "identity"

    def mean(predictor: np.ndarray) -> np.ndarray:
        return predictor if is_identity else expit(predictor) if is_logit else np.exp(np.clip(predictor, -300, 300))

    def score_and_information(predictor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        fitted, own = mean(predictor), weights[:, None]
        if is_identity:
            return own * (y - fitted), own
        if not fit.family.is_discrete:  # the variance grows as the squared mean
            return own * (y / fitted - 1), own
        return own * (y - fitted), own * fitted * (1 - fitted * is_logit)

    design, predictions = np.column_stack([np.ones(len(y)), columns]), []
    offset, start = (offset - weights @ offset)[:, None], weights @ y
    if not is_identity:
        start = logit(start) if is_logit else np.log(start / (weights @ mean(offset)))
    predictor = start + offset
    unit = score_and_information(predictor)[1].sum()
    for penalty, size in settings:
        ridge = np.diag(unit * penalty * (np.arange(design.shape[1]) > 0))
        for _ in range(_MOST_STEPS):
            score, information = score_and_information(predictor)
            smooth = _absorbing(groups * np.sqrt(size / unit), information[:, 0])
            working = information * (predictor - offset) + score
            left = design - smooth(information * design)
            inverse = np.linalg.pinv(design.T @ (information * left) + ridge, hermitian=True)
            step = offset + smooth(working) + left @ (inverse @ (left.T @ working)) - predictor
            longest = 0 if is_identity else np.abs(step).max()
            predictor = predictor + step / max(longest / 2, 1)
            if longest < 0.01:
                break
        variance = (((left @ inverse) * left).sum(axis=1) + smooth(None))[:, None] / copies[:, None]
        score, information = score_and_information(predictor)
        predictions.append(mean(predictor - variance * score / np.maximum(1 - variance * information, 1e-12)))
    return np.array(predictions)


def _absorbing(groups: csc_array, information: np.ndarray) -> Callable[[np.ndarray | None], Any]:
    """The product with the posterior covariance of the groups' part of the predictor; or given None, its diagonal."""
    if not groups.shape[1]:
        return lambda values: 0.0 if values is None else np.zeros(values.shape)
    from scipy.sparse.linalg import splu

    solve = splu(csc_array(groups.T @ diags_array(information) @ groups + eye_array(groups.shape[1]))).solve

    def smooth(values: np.ndarray | None) -> Any:
        if values is None:
            return (groups * solve(groups.T.toarray()).T).sum(axis=1)
        return groups @ solve(groups.T @ values)

    return smooth
