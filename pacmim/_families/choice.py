"""Which family `"auto"` stands for, where the response is plainly not continuous."""

import numpy as np

from .._data import Dataset
from .counting import are_whole

_LARGE_COUNT = 30  # a median from which a continuous distribution serves as well
_LEAST_DISPERSION = 2 / 3  # of the variance over the mean, which is 1 for Poisson counts
_ROWS, _ROWS_PER_COLUMN = 5000, 5


def plain_family(data: Dataset) -> str | None:
    """None for a continuous response. `weights` are precisions only there, so they speak for one."""
    if data.is_censored:
        return "cox"
    if data.y.ndim > 1 or data.weights is not None or len(data.response.levels) > 2:
        return None
    if np.isin(data.y, (0, 1)).all():
        return "binomial"
    return "negbinomial" if _are_counts(data) else None


def _are_counts(data: Dataset) -> bool:
    """Scores and ages are whole numbers too, but lack a count's long right tail or its variance."""
    y = data.y
    if y.min() < 0 or not are_whole(y) or len(np.unique(y)) < 3:
        return False
    weights = data.observations().importance
    if np.quantile(y[y > 0], 0.5, weights=weights[y > 0], method="inverted_cdf") >= _LARGE_COUNT:
        return False
    mean = np.average(y, weights=weights)
    variance, third = (np.average((y - mean) ** power, weights=weights) for power in (2, 3))
    if third < variance**2 / mean / 2:  # half the least that a mixture of Poisson priors has
        return False
    if data.offset is not None and not _is_log_exposure(data.offset, y):
        return False
    return bool(variance * _unexplained(data) >= _LEAST_DISPERSION * mean)


def _is_log_exposure(offset: np.ndarray, y: np.ndarray) -> bool:
    exposure = np.exp(offset - offset.max())
    return bool(np.var(y - exposure * y.sum() / exposure.sum()) <= 1.25 * np.var(y - offset))


def _unexplained(data: Dataset) -> float:
    """The share of the variance that a linear regression leaves."""
    some = slice(None, None, -(-len(data.y) // _ROWS))
    y, design = data.y[some], np.hstack([data.X[some], data.linear.matrix[some]])
    if len(y) < _ROWS_PER_COLUMN * design.shape[1] or not np.ptp(y):
        return 1.0
    y, design = y - y.mean(), (design - design.mean(axis=0)) / (design.std(axis=0) + 1e-300)
    coefficients, _, rank, _ = np.linalg.lstsq(design, y)
    return float(np.var(y - design @ coefficients) / y.var() * (len(y) - 1) / (len(y) - 1 - rank))
