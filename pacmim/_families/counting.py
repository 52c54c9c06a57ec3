"""Random counts and amounts whose rows can share their random numbers. For counts, SciPy's `ppf` is far slower."""

from typing import Any

import numpy as np
from scipy.special import betaincinv, gammaincinv, ndtr

_SMOOTH = 30  # above this variance, Cornish and Fisher's expansion misses the quantile in under 1% of cases, by 1
_LONGEST = 200  # counts that are summed one by one


def are_whole(values: np.ndarray, tolerance: float = 1e-8) -> bool:
    return bool(np.abs(values - np.round(values)).max() <= tolerance)


def poisson_at(score: np.ndarray, mean: np.ndarray) -> np.ndarray:
    return _count_at(score, mean, mean, 1, -mean, 0, mean)


def binomial_at(score: np.ndarray, trials: np.ndarray, chance: np.ndarray) -> np.ndarray:
    is_common, rare = chance > 0.5, np.minimum(chance, 1 - chance)
    mean, odds, score = trials * rare, rare / (1 - rare), np.where(is_common, -score, score)
    count = _count_at(
        score, mean, mean * (1 - rare), 1 - 2 * rare, trials * np.log1p(-rare), -odds, (trials + 1) * odds
    )
    return np.where(is_common, trials - np.minimum(count, trials), np.minimum(count, trials))


def gamma_draws(shapes: np.ndarray, rng: np.random.Generator, size: tuple[int, int]) -> np.ndarray:
    """Of scale 1, from random numbers of this size. A shape of 0 gives 0."""
    if size == shapes.shape:
        return rng.standard_gamma(shapes)
    places, found = np.broadcast_to(rng.random(size), shapes.shape), np.zeros(shapes.shape)
    found[shapes > 0] = gammaincinv(shapes[shapes > 0], places[shapes > 0])
    return found


def gamma_sum(events: np.ndarray, shape: Any, rng: np.random.Generator, size: tuple[int, int]) -> np.ndarray:
    """Of a Poisson number of gamma amounts of this shape, over its mean."""
    return gamma_draws(shape * poisson_at(rng.standard_normal(size), events), rng, size) / (shape * events + 1e-300)


def beta_draws(mean: np.ndarray, precision: Any, rng: np.random.Generator, size: tuple[int, int]) -> np.ndarray:
    a, b = (np.maximum(precision * share, 1e-10) for share in (mean, 1 - mean))
    return rng.beta(a, b) if size == a.shape else betaincinv(a, b, rng.random(size))


def _count_at(score: Any, mean: Any, variance: Any, lean: Any, log_first: Any, a: Any, b: Any) -> np.ndarray:
    """The third cumulant is `lean` times the variance, and P(k) = (a + b / k) P(k - 1) (Panjer, 1981)."""
    score, variance, log_first, a, b = np.broadcast_arrays(score, variance, log_first, a, b)
    count = np.maximum(np.round(mean + np.sqrt(variance) * score + lean * (score**2 - 1) / 6), 0)
    is_small = variance <= _SMOOTH
    chance, a, b = np.exp(log_first[is_small]), a[is_small], b[is_small]
    left, small = ndtr(score[is_small]) - chance, np.zeros(len(chance))
    going = np.arange(len(small))
    for k in range(1, _LONGEST):
        further = left > 1e-14
        going = going[further]
        if not len(going):
            break
        chance = chance[further] * (a[going] + b[going] / k)
        left, small[going] = left[further] - chance, k
    count[is_small] = small
    return count
