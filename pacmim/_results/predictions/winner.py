"""Intervals for the mean at settings that were chosen as the best.

The winner's error tends to be favourable. Each draw's departure from the mean stands for one way in which the estimates
could have erred, and so picks its own winner among the rivals. The errors of those winners, in standard errors, set
how far the interval reaches on the unfavourable side. With a clear winner that is as far as for any prediction.
"""

import numpy as np
from scipy.special import expit, logit

from ..._data import Rows
from ..estimates import equal_tails, with_design
from ..fit import MEAN, Fit
from .prediction import DRAWS
from .remainder import remainder_draws

_TINY, _EPSILON = 1e-300, 1e-15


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
    values, (least, most) = with_design(fit, values), MEAN.limits(fit.family)
    forth, back = (logit, expit) if most == 1 else (np.log, np.exp) if least == 0 else (np.positive, np.positive)
    with np.errstate(divide="ignore"):  # errors are nearer to Gaussian where the values have no bounds
        free = sign * forth(np.clip(values, least + _TINY, most - _EPSILON))
        ends, centre = np.clip(equal_tails(values[:, :count], alpha), least, most), free.mean(axis=0)
        worst = sign * forth(ends[int(sign < 0)]) - _further(centre, free - centre, alpha) * free[:, :count].std(axis=0)
    ends[int(sign < 0)] = back(sign * worst)
    return np.column_stack([values[:, :count].std(axis=0), np.minimum(ends[0], means), np.maximum(ends[1], means)])


def _further(centre: np.ndarray, errors: np.ndarray, alpha: float) -> float:
    """In standard errors. Error spreads the estimates out, so the rivals are first drawn together by as much."""
    noise = errors.var(axis=1).mean()
    truth = centre * np.sqrt(max(1 - noise / (centre.var() + 1e-300), 0))
    scores = errors / (errors.std(axis=0) + 1e-300)
    winners = (truth + errors).argmax(axis=1)
    chosen = np.quantile(scores[np.arange(len(scores)), winners], 1 - alpha / 2)
    return float(max(chosen - np.quantile(scores[:, np.unique(winners)], 1 - alpha / 2), 0))
