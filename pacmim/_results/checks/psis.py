"""Pareto-smoothed importance weights (Vehtari, Simpson, Gelman, Yao and Gabry, 2024), for many rows at once.

Every summary needs these, and arviz-stats, which smooths a row at a time, takes longer than the fit. The tests hold
them to its values.
"""

from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax

_ROWS_AT_A_TIME = 200


def reliable_k(draws: int) -> float:
    """The Pareto k above which so many draws are too few."""
    return min(1 - 1 / np.log10(draws), 0.7)


def doubts(k: Any, draws: int) -> int:
    """How many rows have too high a k, if they are over 2% of all; and otherwise 0."""
    count = int(np.sum(k > reliable_k(draws)))
    return count if count > 0.02 * len(k) else 0


def smooth(log_ratios: np.ndarray, efficiency: np.ndarray | float = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """From rows by draws: normalised log weights, and each row's Pareto k; 0 where ties leave no tail to fit.

    `efficiency` is each row's effective sample size over the number of draws. Dependent draws need a longer tail.
    """
    rows, draws = log_ratios.shape
    counts = np.broadcast_to(np.minimum(draws / 5, 3 * np.sqrt(draws / np.asarray(efficiency))).astype(int), rows)
    log_weights, k = np.empty((rows, draws)), np.empty(rows)
    for count in np.unique(counts):
        alike = np.flatnonzero(counts == count)
        for some in np.array_split(alike, -(-len(alike) // _ROWS_AT_A_TIME)):
            log_weights[some], k[some] = _smooth_tail(log_ratios[some], count)
    return log_weights - logsumexp(log_weights, axis=1, keepdims=True), k


def _smooth_tail(log_ratios: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    log_weights = log_ratios - log_ratios.max(axis=1, keepdims=True)
    largest = np.argsort(log_weights, axis=1)[:, -count - 1 :]
    tail = np.exp(np.take_along_axis(log_weights, largest, axis=1))
    with np.errstate(all="ignore"):
        k, scale = _fit_pareto(tail[:, 1:] - tail[:, :1])
        log_survival = np.log1p(-(np.arange(count) + 0.5) / count)
        smoothed = np.log(tail[:, :1] + (scale / k)[:, None] * np.expm1(-k[:, None] * log_survival))
    fitted = np.flatnonzero(~np.isnan(smoothed).any(axis=1))
    log_weights[fitted[:, None], largest[fitted, 1:]] = np.minimum(smoothed[fitted], 0)
    # A tail too steep to fit is one draw with nearly all the weight.
    k = np.where(np.isnan(k), np.where(tail[:, 0] < 1e-3, np.inf, 0), k)
    return log_weights, k


def _fit_pareto(excess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Zhang and Stephens (2009), on each row's rising values, with the weak prior that shrinks k towards 1/2."""
    count = excess.shape[1]
    nodes = 30 + int(np.sqrt(count))
    quartile = excess[:, int(count / 4 + 0.5) - 1, None]
    theta = 1 / excess[:, -1:] + (1 - np.sqrt(nodes / (np.arange(nodes) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-theta[:, :, None] * excess[:, None]).mean(axis=2)
    estimate = (theta * softmax(count * (np.log(-theta / shapes) - shapes - 1), axis=1)).sum(axis=1)
    k = np.log1p(-estimate[:, None] * excess).mean(axis=1)
    return (count * k + 5) / (count + 10), -k / estimate
