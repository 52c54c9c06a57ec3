"""Calibration: rows in bins by their prediction, against what was observed there."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from .censored import FollowUp
from .forecast import Forecast, is_about_classes
from .resampling import with_errors
from .scores import causes, require_follow_up, with_keys


def calibration_table(found: Forecast, bins: int, alpha: float) -> pd.DataFrame:
    if found.family.is_censored:
        require_follow_up(found)
    tables = [_table(found, column, bins, alpha) for column in range(len(found.keys))]
    keys = [key for key, table in zip(found.keys, tables, strict=True) for _ in range(len(table))]
    return with_keys(keys, pd.concat(tables, ignore_index=True))


def _table(found: Forecast, column: int, bins: int, alpha: float) -> pd.DataFrame:
    """Bins have equal weight, as far as ties allow."""
    from statsmodels.stats.proportion import proportion_confint  # slow to import

    predicted, weights = found.mean[:, column], found.counts * found.trials
    edges = np.quantile(predicted, np.arange(1, bins) / bins, weights=weights, method="inverted_cdf")
    codes = np.unique(np.searchsorted(edges, predicted), return_inverse=True)[1]
    members = [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]
    parts = [(rows, _observer(found, column, rows)) for rows in members]
    observed, se = with_errors(found, lambda sampled: np.column_stack([own(sampled[:, rows]) for rows, own in parts]))
    counts = np.bincount(codes, weights if found.are_frequencies else found.trials)
    ends = observed + np.outer([-1, 1], ndtri(1 - alpha / 2) * se)
    if is_about_classes(found) or found.family.is_censored:
        is_simple = found.units is None and found.are_frequencies and not found.family.is_censored
        with np.errstate(all="ignore"):
            size = np.where((se > 1e-9) & (not is_simple), observed * (1 - observed) / se**2, counts)
        ends = np.array(proportion_confint(np.clip(observed, 0, 1) * size, size, alpha, "wilson"))
    return pd.DataFrame(
        {
            "bin": np.arange(len(members)) + 1,
            "n": counts.round().astype(int),
            "predicted": np.bincount(codes, weights * predicted) / np.bincount(codes, weights),
            "observed": observed,
            "lower": ends[0],
            "upper": ends[1],
        }
    )


def _observer(found: Forecast, column: int, rows: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """What the prediction estimates in these rows, as a function of their weights."""
    y, trials = found.y[rows], found.trials[rows]
    if found.family.is_censored:
        follow_up = FollowUp(y, None if found.entry is None else found.entry[rows])
        is_own, horizon = y[:, 1] == causes(found)[column], found.keys[column]["time"]
        return lambda weights: np.where(weights.any(axis=1), follow_up.shares(weights, horizon)[0] @ is_own, np.nan)
    if found.family.is_continuous and not found.family.has_noise_model:
        return partial(_quantile, y, found.family.arguments[0])
    values = y == column if found.family.is_categorical else y.reshape(len(y), -1)[:, column]
    return lambda weights: weights @ (trials * values) / (weights @ trials)


def _quantile(y: np.ndarray, q: float, weights: np.ndarray) -> np.ndarray:
    reached = weights[:, np.argsort(y)].cumsum(axis=1)
    return np.where(reached[:, -1] > 0, np.sort(y)[(reached < q * reached[:, -1:]).sum(axis=1)], np.nan)
