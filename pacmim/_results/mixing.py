"""Rank-normalised split R-hat and effective sample sizes (Vehtari, Gelman, Simpson, Carpenter and Bürkner, 2021).

The stopping rule needs these in every fit, and importing arviz-stats takes about as long as a whole fit. The tests
hold them to its values. Each function takes one quantity as (chains, draws).
"""

import numpy as np
from scipy.special import ndtri


def is_constant(chains: np.ndarray) -> bool:
    return bool(np.ptp(chains) <= 1e-14 * np.abs(chains).max())


def r_hat_and_ess(chains: np.ndarray) -> tuple[float, float]:
    """R-hat (the worse of bulk and folded) and bulk ESS; NaN for a constant, or with under 8 draws a chain."""
    if _is_undefined(chains):
        return np.nan, np.nan
    halves = _split(chains)
    scores = _normal_scores(halves)
    folded = _normal_scores(np.abs(halves - np.median(halves)))
    return float(np.fmax(_r_hat(scores), _r_hat(folded))), _ess(scores)


def ess_tail(chains: np.ndarray) -> float:
    """The smaller ESS of the 5% and 95% quantiles."""
    if _is_undefined(chains):
        return np.nan
    return min(_ess(_split(chains <= quantile).astype(float)) for quantile in np.quantile(chains, [0.05, 0.95]))


def mcse(chains: np.ndarray) -> float:
    """The Monte Carlo standard error of the mean."""
    if is_constant(chains):
        return 0.0
    return np.nan if _is_undefined(chains) else float(chains.std(ddof=1) / np.sqrt(_ess(_split(chains))))


def _is_undefined(chains: np.ndarray) -> bool:
    return chains.shape[1] < 8 or not np.isfinite(chains).all() or is_constant(chains)


def _split(chains: np.ndarray) -> np.ndarray:
    half = chains.shape[1] // 2
    return np.vstack([chains[:, :half], chains[:, -half:]])


def _normal_scores(values: np.ndarray) -> np.ndarray:
    _, position, ties = np.unique(values, return_inverse=True, return_counts=True)
    ranks = np.cumsum(ties) - (ties - 1) / 2
    return ndtri((ranks - 3 / 8) / (values.size + 1 / 4))[position].reshape(values.shape)


def _r_hat(chains: np.ndarray) -> float:
    length = chains.shape[1]
    if not np.ptp(chains, axis=1).any():
        return np.inf if np.ptp(chains) else np.nan
    return float(np.sqrt((length - 1) / length + chains.mean(axis=1).var(ddof=1) / chains.var(axis=1, ddof=1).mean()))


def _ess(chains: np.ndarray) -> float:
    if not np.ptp(chains):
        return float(chains.size)
    length = chains.shape[1]
    means = chains.mean(axis=1, keepdims=True)
    padded = 1 << (2 * length - 1).bit_length()
    power = (np.abs(np.fft.rfft(chains - means, padded)) ** 2).mean(axis=0)
    covariance = np.fft.irfft(power, padded)[:length] / length
    within = covariance[0] * length / (length - 1)
    correlation = 1 - (within - covariance) / (covariance[0] + means.var(ddof=1))
    correlation[0] = 1
    # Geyer's initial monotone sequence: sums of adjacent pairs, up to the first that is not positive.
    pairs = correlation[: (length - 1) // 2 * 2].reshape(-1, 2).sum(axis=1)
    stop = int(np.argmax(np.append(pairs[:-1] <= 0, True)))
    time = 2 * np.minimum.accumulate(pairs[:stop]).sum() - 1 + max(correlation[2 * stop], 0)
    return float(chains.size / max(time, 1 / np.log10(chains.size)))
