"""What a search's one model may have missed: a smooth function of the columns, as large as its residuals allow.

The model drops effects and bends that are too weak to show, where a sampled posterior allows for them. They cancel in
an average, but the best setting is often where they matter most. The function is a sum of random waves in one column or
two, with a flat prior on their common size, under a Gaussian likelihood with the rows' scores at the fit.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from ..fit import Fit

_WAVES, _FREQUENCY = 256, 1.5  # the frequencies' SD, for columns of SD 1
_SIZES = np.geomspace(0.03, 100, 60)  # in standard errors of the best known wave
_DRAWS, _STEP = 16, 1e-6


@dataclass(frozen=True)
class Waves:
    columns: np.ndarray  # (2, waves)
    frequencies: np.ndarray  # the same, for each unit of the column
    phases: np.ndarray

    @classmethod
    def of(cls, fit: Fit, rng: np.random.Generator) -> Self:
        X = fit.data.X
        columns = np.array([np.arange(_WAVES) % X.shape[1], rng.integers(X.shape[1], size=_WAVES)])
        if X.shape[1] > _WAVES:
            columns[0] = rng.choice(X.shape[1], _WAVES, replace=False)
        frequencies = rng.normal(0, _FREQUENCY, columns.shape) / fit.posterior.column_sd[columns]
        frequencies *= ~fit.is_pooled[columns]
        frequencies[1] *= rng.random(_WAVES) < 0.5
        return cls(columns, frequencies, rng.uniform(0, 2 * np.pi, _WAVES))

    def at(self, X: np.ndarray) -> np.ndarray:
        return np.cos((X[:, self.columns] * self.frequencies).sum(axis=1) + self.phases)


def remainder_draws(fit: Fit, X: np.ndarray, count: int) -> np.ndarray:
    """To add to the predictor at these rows: draws by rows by its columns."""
    if not X.shape[1]:
        return np.zeros((count, len(X), np.size(fit.family.centre)))
    if "remainder" not in fit.memory:
        fit.memory["remainder"] = _regression(fit)
    waves, pull, information = fit.memory["remainder"]
    there, rng = waves.at(X), np.random.default_rng(1)
    return np.stack([_draws(*own, there, count, rng) for own in zip(pull, information, strict=True)], axis=-1)


def _regression(fit: Fit) -> tuple[Waves, np.ndarray, np.ndarray]:
    """For each column of the predictor, the score and the information of a constant and the waves."""
    waves, width = Waves.of(fit, np.random.default_rng(0)), np.size(fit.family.centre)
    pull, information = np.zeros((width, _WAVES + 1)), np.zeros((width, _WAVES + 1, _WAVES + 1))
    for rows, scores, copies in _scores(fit):
        values = np.column_stack([np.ones(len(rows)), waves.at(rows)])
        for k, score in enumerate(scores.T):
            weighted = values * (np.sqrt(copies) * score)[:, None]
            pull[k] += np.sqrt(copies) @ weighted
            information[k] += weighted.T @ weighted
    return waves, pull, information


def _scores(fit: Fit) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """By blocks: the columns, the slopes of one copy's log likelihood in the predictor, and the copies."""
    point, copies = fit.point, fit.data.observations().copies
    draws, width = point.draws(_DRAWS), np.size(fit.family.centre)
    steps = _STEP * np.eye(width) * fit.family.scale
    for where, rows, predictor, _ in point.blocks(fit.data.rows(), draws, "conditional", _WAVES // len(draws)):
        at = partial(
            point.posterior.log_likelihood, fit.data.y[where], X=rows.X, weights=rows.weights, draws=draws, rows=rows
        )
        changes = [(at(predictor + step) - at(predictor - step)).mean(axis=0) for step in steps]
        scores = np.nan_to_num(np.transpose(changes) / (2 * steps.diagonal()))
        yield rows.X, scores, np.ones(len(scores)) if copies is None else copies[where]


def _draws(
    pull: np.ndarray, information: np.ndarray, there: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """The first of the terms is a constant, which the fit has already."""
    centre = information[0, 1:] / (information[0, 0] + 1e-300)
    known, axes = np.linalg.eigh(information[1:, 1:] - np.outer(centre, information[0, 1:]))
    if known[-1] <= 1e-9 * information[0, 0]:
        return np.zeros((count, len(there)))
    known, pull = np.maximum(known, 0), (pull[1:] - centre * pull[0]) @ axes
    variances = 1 / (known + known[-1] / _SIZES[:, None] ** 2)
    log_chances = (variances * pull**2 + np.log(variances / _SIZES[:, None] ** 2)).sum(axis=1) / 2 + np.log(_SIZES)
    chances = np.exp(log_chances - log_chances.max())
    variances = rng.choice(variances, count, p=chances / chances.sum())
    return (variances * pull + np.sqrt(variances) * rng.normal(size=variances.shape)) @ ((there - centre) @ axes).T
