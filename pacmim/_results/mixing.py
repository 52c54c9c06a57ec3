"""Rank-normalised split R-hat and effective sample sizes (Vehtari, Gelman, Simpson, Carpenter and Bürkner, 2021).

The stopping rule needs these in every fit, and importing arviz-stats takes about as long as a whole fit. The tests
hold them to its values. Each function takes quantities as (..., chains, draws).
"""

import numpy as np
from scipy.special import ndtri

_LEAST_DRAWS = 8


def is_constant(chains: np.ndarray) -> np.ndarray:
    return np.ptp(chains, axis=(-2, -1)) <= 1e-14 * np.abs(chains).max(axis=(-2, -1))


def r_hat_and_ess(chains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """R-hat (the worse of bulk and folded) and bulk ESS; NaN for a constant, or with under 8 draws a chain."""
    if chains.shape[-1] < _LEAST_DRAWS:
        return _where_defined(chains, np.nan), _where_defined(chains, np.nan)
    halves = _split(np.nan_to_num(chains))
    scores = _normal_scores(halves)
    folded = _normal_scores(np.abs(halves - np.median(halves, axis=(-2, -1), keepdims=True)))
    return _where_defined(chains, np.fmax(_r_hat(scores), _r_hat(folded))), _where_defined(chains, _ess(scores))


def ess_tail(chains: np.ndarray) -> np.ndarray:
    """The smaller ESS of the 5% and 95% quantiles."""
    if chains.shape[-1] < _LEAST_DRAWS:
        return _where_defined(chains, np.nan)
    is_below = chains <= np.quantile(chains, [0.05, 0.95], axis=(-2, -1), keepdims=True)
    return _where_defined(chains, _ess(_split(is_below.astype(float))).min(axis=0))


def mcse(chains: np.ndarray) -> np.ndarray:
    """The Monte Carlo standard error of the mean."""
    spread, size = chains.std(axis=(-2, -1)), chains.shape[-2] * chains.shape[-1]
    if chains.shape[-1] < _LEAST_DRAWS:
        return np.where(spread > 0, np.nan, spread)
    return spread * np.sqrt(size / (size - 1) / _ess(_split(chains)))


def efficiency(chains: np.ndarray) -> np.ndarray:
    """The effective sample size of the mean, over the number of draws; 1 where that is undefined."""
    if chains.shape[-1] < _LEAST_DRAWS:
        return np.ones(chains.shape[:-2])
    return np.nan_to_num(_where_defined(chains, _ess(_split(chains))) / (chains.shape[-2] * chains.shape[-1]), nan=1)


def _where_defined(chains: np.ndarray, values: np.ndarray | float) -> np.ndarray:
    return np.where(np.isfinite(chains).all(axis=(-2, -1)) & ~is_constant(chains), values, np.nan)


def _split(chains: np.ndarray) -> np.ndarray:
    half = chains.shape[-1] // 2
    return np.concatenate([chains[..., :half], chains[..., -half:]], axis=-2)


def _normal_scores(chains: np.ndarray) -> np.ndarray:
    """Ties share their mean rank."""
    size = chains.shape[-2] * chains.shape[-1]
    values, table = chains.reshape(-1, size), ndtri((np.arange(2 * size) / 2 + 5 / 8) / (size + 1 / 4))
    scores = np.empty(values.shape)
    for row, each, order in zip(scores, values, np.argsort(values), strict=True):
        edges = np.flatnonzero(np.diff(each[order], prepend=-np.inf, append=np.inf))
        row[order] = np.repeat(table[edges[:-1] + edges[1:] - 1], np.diff(edges))
    return scores.reshape(chains.shape)


def _r_hat(chains: np.ndarray) -> np.ndarray:
    length, between = chains.shape[-1], chains.mean(axis=-1).var(axis=-1, ddof=1)
    within = chains.var(axis=-1, ddof=1).mean(axis=-1) * np.ptp(chains, axis=-1).any(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.sqrt((length - 1) / length + between * (np.ptp(chains, axis=(-2, -1)) > 0) / within)


def _ess(chains: np.ndarray) -> np.ndarray:
    count, length = chains.shape[-2:]
    means = chains.mean(axis=-1, keepdims=True)
    padded = 1 << (2 * length - 1).bit_length()
    power = (np.abs(np.fft.rfft(chains - means, padded)) ** 2).mean(axis=-2)
    covariance = np.fft.irfft(power, padded)[..., :length] / length
    within, total = covariance[..., :1] * length / (length - 1), covariance[..., :1] + means.var(axis=-2, ddof=1)
    correlation = np.where(total > 0, 1 - (within - covariance) / np.where(total > 0, total, 1), 0)
    correlation[..., 0] = 1
    # Geyer's initial monotone sequence: sums of adjacent pairs, up to the first that is not positive.
    even, odd = (correlation[..., first : (length - 1) // 2 * 2 : 2] for first in (0, 1))
    pairs = np.minimum.accumulate(even + odd, axis=-1)[..., :-1]
    last = np.take_along_axis(even, (pairs > 0).sum(axis=-1, keepdims=True), axis=-1)[..., 0]
    time = 2 * np.maximum(pairs, 0).sum(axis=-1) - 1 + np.maximum(last, 0)
    return count * length / np.maximum(time, 1 / np.log10(count * length))
