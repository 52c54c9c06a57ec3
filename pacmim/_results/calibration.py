"""Makes each draw's average over the training rows an estimate of the response's mean.

Least squares and canonical links have that of themselves. Other likelihoods weigh large responses down, and their
averages can lie far from the sample's mean, and be far surer than it is. So each draw's intercept is shifted.
"""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp, ndtri

from .._data import Rows
from .effects.sample import Sample
from .fit import Fit

_ROWS, _DRAWS = 2000, 20  # every draw sees so many rows, and so many draws see every row
_SLACK = 1.25  # times the sample mean's standard error, which a posterior's may be
_LARGEST_LOG, _STEP = 150, 0.01


def calibrated(fit: Fit) -> Fit:
    if fit.family.matches_mean or fit.posterior.serial:  # the sample mean's error is for independent rows
        return fit
    fit = replace(fit, posterior=fit.posterior.shifted(None))
    data, rows, is_log = fit.data.observations(), fit.data.rows(), fit.family.link == "log"
    everything = Sample.of(np.arange(len(data.y)), data.importance, np.zeros(len(data.y), int), 1)
    mean, few, sample = everything.weights @ data.y, fit.draws(_DRAWS), everything.thinned(_ROWS)
    spreads, squares = everything.weights**2 / (1 if data.copies is None else data.copies), 0.0
    averages = _averages(fit, rows, sample, np.arange(fit.size))
    correction = np.mean(_averages(fit, rows, everything, few) - averages[few]) if sample is not everything else 0
    for block in fit.blocks(rows, few, "conditional"):
        with np.errstate(over="ignore"):
            squares += (data.y[block.where] - fit.on_scale(block, few)[..., 0]) ** 2 @ spreads[block.where]
    error, mode = np.sqrt(min(np.median(squares), spreads @ (data.y - mean) ** 2)), None
    lift = _lift(fit, rows, sample, few)
    if not fit.is_sampled:
        best = _averages(fit.point, rows, sample, fit.point.draws(1)) + correction
        mode = fit.point.posterior.shifted(np.multiply.outer(_shift(best, mean, error, is_log), lift))
    posterior = fit.posterior.shifted(np.multiply.outer(_shift(averages + correction, mean, error, is_log), lift), mode)
    if fit.family.learns_noise and not fit.family.resists_outliers:
        posterior.residuals = _standard_residuals(fit, rows, fit.typical_rows(_ROWS), few)
    return replace(fit, posterior=posterior)


def _standard_residuals(fit: Fit, rows: Rows, some: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Their means in equal bins. Least squares was chosen because the noise is far from Gaussian."""
    found = [
        (fit.data.y[some[where]] - predictor) / fit.posterior.noise_sd(own.X, own.weights, draws)
        for where, own, predictor, _ in fit.blocks(rows.take(some), draws, "conditional")
    ]
    return np.sort(np.hstack(found), axis=None).reshape(len(some), -1).mean(axis=1)


def _averages(fit: Fit, rows: Rows, sample: Sample, draws: np.ndarray) -> np.ndarray:
    """Of each draw's means, or under a log link the logarithm of that."""
    blocks = fit.blocks(rows.take(sample.rows), draws, "conditional")
    if _is_curved(fit):
        total = np.sum([fit.on_scale(each, draws)[..., 0] @ sample.weights[each.where] for each in blocks], axis=0)
        return np.log(total) if fit.family.link == "log" else total
    if fit.family.link == "log":
        return logsumexp([logsumexp(each.predictor, 1, sample.weights[each.where]) for each in blocks], axis=0)
    return np.sum([each.predictor @ sample.weights[each.where] for each in blocks], axis=0)


def _is_curved(fit: Fit) -> bool:
    """Whether the mean is neither the predictor nor its exponential."""
    return bool(fit.family.parts) or fit.family.is_probability


def _lift(fit: Fit, rows: Rows, sample: Sample, draws: np.ndarray) -> np.ndarray | float:
    """The shift that adds 1 to `_averages`, to first order. Of several parts only the first, a log mean, moves."""
    if not _is_curved(fit):
        return 1.0
    unit = np.eye(len(fit.family.parts))[0] if fit.family.parts else 1.0
    raised = replace(fit, posterior=fit.posterior.shifted(np.multiply.outer(np.full(fit.size, _STEP), unit)))
    return unit * _STEP / np.mean(_averages(raised, rows, sample, draws) - _averages(fit, rows, sample, draws))


def _shift(averages: np.ndarray, mean: float, error: float, is_log: bool) -> np.ndarray:
    """Moves and stretches the draws' `_averages` no further than is needed."""
    centre = _drawn_toward(
        mean, np.exp(np.minimum(averages, _LARGEST_LOG)).mean() if is_log else averages.mean(), error
    )
    error = np.sqrt(np.log1p((error / centre) ** 2)) if is_log else error
    scores = ndtri((averages.argsort().argsort() + 0.5) / len(averages))
    away = scores * np.clip(averages.std(), error, _SLACK * error)
    return away + (np.log(centre / np.exp(away).mean()) if is_log else centre) - averages


def _drawn_toward(mean: float, average: float, error: float) -> float:
    """An empirical Bayes estimate of the gap is taken out (James and Stein). What is left is at most `error`."""
    gap = mean - average
    return mean - gap * error**2 / max(gap**2, error**2)
