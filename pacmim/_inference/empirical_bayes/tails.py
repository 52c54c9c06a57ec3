"""Whether learned noise would hide an effect on the mean.

Its likelihood discounts far residuals. That is harmless while what it discounts has one mean in all rows. If a variable
makes large responses commoner or larger, only least squares sees all of its effect.
"""

import numpy as np
from scipy.special import ndtri

from ..._contract.inputs import Observations
from ..._contract.posterior import Posterior

_ROWS, _CELLS = 20_000, 2_000_000
_FAR = 0.95  # the quantile from which a residual is far
_LEVELS = 0.002, 0.05  # of the test, if the far residuals lie evenly on both sides and if they do not
_ONLY = np.zeros(1, dtype=int)


def hides_effects(best: Posterior, data: Observations) -> bool:
    if not (best.trace["tail"].any() or best.trace["outliers"].any()):
        return False
    some = np.random.default_rng(0).permutation(len(data.y))[: max(min(_ROWS, _CELLS // (1 + data.X.shape[1])), 500)]
    X, y, weights = data.X[some], data.y[some], None if data.weights is None else data.weights[some]
    fitted = best.predictor(X, data.linear[some], _ONLY)[0] + (0 if data.offset is None else data.offset[some])
    for (codes, terms), own in zip(data.groupings, best.groups, strict=True):
        fitted += (own.effects[0, codes[some]] * terms[some]).sum(axis=1)
    sd = best.noise_sd(X, weights, _ONLY)[0]
    below, above = (best.log_likelihood(y, (fitted + by * sd)[None], X, weights, _ONLY)[0] for by in (-1e-4, 1e-4))
    standard, score = (y - fitted) / sd, above - below
    discounted = sd * (standard - score * (score @ standard) / (score @ score))
    signs = np.sign(standard[np.abs(standard) >= np.quantile(np.abs(standard), _FAR)])
    level = _LEVELS[bool(signs.sum() ** 2 > 4 * len(signs))]
    return _depends(discounted, y - fitted, np.column_stack([fitted, X, data.linear[some]]), level)


def _depends(discounted: np.ndarray, residuals: np.ndarray, columns: np.ndarray, level: float) -> bool:
    """On a column's rank or its square, by a test that holds under changing variance, and enough to matter.

    The first column is the likeliest, and has half the level.
    """
    from scipy.stats import rankdata  # slow to import

    ranks = rankdata(columns, axis=0) - (len(columns) + 1) / 2
    features = np.hstack([ranks, ranks**2 - (ranks**2).mean(axis=0)])

    def scores(values: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return values @ features / np.sqrt((noise - noise.mean()) ** 2 @ features**2 + 1e-300)

    limit, bias = np.quantile(np.abs(discounted), _FAR), scores(discounted, residuals)  # in least squares' errors
    found = [scores(each, each) * np.sign(bias) for each in (discounted, np.clip(discounted, -limit, limit))]
    shares = np.append(1 / 2, np.full(features.shape[1] - 1, 1 / (2 * features.shape[1] - 2)))
    return bool(((np.maximum(*found) > -ndtri(level * shares / 2)) & (np.abs(bias) > 1)).any())
