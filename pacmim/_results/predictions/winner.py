"""Intervals for the mean at settings that were chosen as the best.

The winner's error tends to be favourable. Each draw's departure from the mean stands for one way in which the estimates
could have erred, and so picks its own winner among the rivals. The errors of those winners, in standard errors, set
how far the interval reaches on the unfavourable side. With a clear winner that is as far as for any prediction.
"""

import numpy as np

from ..._data import Rows
from ..estimates import equal_tails, with_design
from ..fit import MEAN, Fit
from .prediction import DRAWS
from .remainder import remainder_draws


def winner_summary(fit: Fit, rows: Rows, means: np.ndarray, outcome: int, sign: int, alpha: float) -> np.ndarray:
    """By chosen settings: the standard error, and the ends. `rows` has those, whose `means` are given, then rivals."""
    draws, count = fit.draws(DRAWS), len(means)
    values = np.empty((len(draws), len(rows.X)))
    missed = np.zeros((*values.shape, np.size(fit.family.centre)))
    if not fit.is_sampled:
        missed = remainder_draws(fit, rows.X, len(draws))
    for block in fit.blocks(rows, draws):
        predictor = block.predictor + missed[:, block.where].reshape(block.predictor.shape)
        values[:, block.where] = fit.on_scale(block._replace(predictor=predictor), draws)[..., outcome]
    values = sign * with_design(fit, values)
    centre, spread = values.mean(axis=0), values.std(axis=0)
    lower, upper = equal_tails(values[:, :count], alpha)
    lower -= _further(centre, values - centre, alpha) * spread[:count]
    ends = np.sort([sign * np.minimum(lower, sign * means), sign * np.maximum(upper, sign * means)], axis=0)
    return np.column_stack([spread[:count], *np.clip(ends, *MEAN.limits(fit.family))])


def _further(centre: np.ndarray, errors: np.ndarray, alpha: float) -> float:
    """In standard errors. Error spreads the estimates out, so the rivals are first drawn together by as much."""
    noise = errors.var(axis=1).mean()
    truth = centre * np.sqrt(max(1 - noise / (centre.var() + 1e-300), 0))
    scores = errors / (errors.std(axis=0) + 1e-300)
    winners = (truth + errors).argmax(axis=1)
    chosen = np.quantile(scores[np.arange(len(scores)), winners], 1 - alpha / 2)
    return float(max(chosen - np.quantile(scores[:, np.unique(winners)], 1 - alpha / 2), 0))
