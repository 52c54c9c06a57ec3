"""Predictions with their intervals, a block of rows at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..._base.arguments import between, switch
from ..._base.messages import listing, warn
from ..._data import Rows
from ..fit import Fit, equal_tails

DRAWS = 500
_SIMULATIONS = 2000
_MARGIN = 0.25  # of a column's range in training, beyond which a row is extrapolated


def mean_response(fit: Fit, rows: Rows) -> np.ndarray:
    mean = np.empty(len(rows.X))
    for where, _, predictor in fit.point.blocks(rows, fit.point.draws(DRAWS)):
        mean[where] = fit.posterior.response(predictor, fit.point.draws(DRAWS)).mean(axis=0)
    return mean


def fitted_rows(fit: Fit) -> Rows:
    """The training rows, with their groups' intercepts in the offset."""
    rows, effects = (
        fit.data.rows(),
        next((own.effects[..., 0].mean(axis=0) for own in fit.point.posterior.groups), None),
    )
    if effects is None:
        return rows
    return rows._replace(offset=effects[fit.data.groups] + (0 if rows.offset is None else rows.offset))


def warn_of_extrapolation(fit: Fit, rows: Rows) -> None:
    lowest, highest = fit.data.exog.range
    outside, columns = np.zeros(len(rows.X), dtype=bool), []
    for j in np.flatnonzero(np.diff(fit.point.included.indptr) >= 0.1 * fit.point.size):
        margin = _MARGIN * (highest[j] - lowest[j])
        if (beyond := (rows.X[:, j] < lowest[j] - margin) | (rows.X[:, j] > highest[j] + margin)).any():
            outside |= beyond
            columns.append(fit.data.columns[j])
    if columns:
        warn(
            f"{outside.sum()} of {len(outside)} rows lie far outside the training range of {listing(columns)}; "
            "the link is bounded there, and the data say nothing of its value"
        )


def simulate(fit: Fit, rows: Rows, draws: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    _require_noise_law(fit)
    simulated = np.empty((len(rows.X), len(draws)))
    for where, block, predictor in fit.blocks(rows, draws):
        simulated[where] = fit.posterior.simulate(
            predictor,
            block.X,
            block.weights,
            draws,
            rng,
            False,
            [None if fit.data.groups is None else np.ones((len(block.X), 1))],
        ).T
    return rows.spread(simulated).T


def quantile_residuals(fit: Fit) -> np.ndarray:
    """Dunn and Smyth (1996): the normal score of each response's rank among simulated ones, ties broken at random."""
    _require_noise_law(fit)
    rng, y, ranks = np.random.default_rng(0), fit.data.y, np.empty(len(fit.data.y))
    draws = np.resize(fit.draws(_SIMULATIONS), _SIMULATIONS)
    for where, block, predictor in fit.blocks(fit.data.rows(), draws):
        simulated = fit.posterior.simulate(
            predictor,
            block.X,
            block.weights,
            draws,
            rng,
            False,
            [None if fit.data.groups is None else np.ones((len(block.X), 1))],
        )
        below, ties = (simulated < y[where]).sum(axis=0), (simulated == y[where]).sum(axis=0)
        ranks[where] = below + (ties + 1) * rng.uniform(size=len(ties))
    return ndtri(ranks / (_SIMULATIONS + 1))


def _require_noise_law(fit: Fit) -> None:
    if not fit.has_noise_law:
        raise ValueError("a quantile fit has no model of the noise to simulate from; use family='auto'")


@dataclass(frozen=True, repr=False)
class Prediction:
    """The posterior of the mean response, and of a new observation, at some rows."""

    _fit: Fit
    _rows: Rows

    @cached_property
    def predicted_mean(self) -> np.ndarray:
        return self._rows.spread(mean_response(self._fit, self._rows))

    @property
    def se_mean(self) -> np.ndarray:
        return self._mean_summary(0.05)[:, 0]

    def conf_int(self, obs: bool = False, alpha: float = 0.05) -> np.ndarray:
        """Rows by (lower, upper): for the mean, or with `obs` for a new observation."""
        return self._observation_interval(alpha) if obs else self._mean_summary(alpha)[:, 1:]

    def summary_frame(self, alpha: float = 0.05, *, mcse: bool = False) -> pd.DataFrame:
        """`mean`, `mean_se`, and equal-tailed 1 - alpha intervals for the mean and for a new observation.

        After quantile regression `mean` is the quantile, and the interval for an observation is NaN. With `mcse`,
        a last column has the Monte Carlo error of `mean`.
        """
        values = np.column_stack([self.predicted_mean, self._mean_summary(alpha), self._observation_interval(alpha)])
        columns = ["mean", "mean_se", "mean_ci_lower", "mean_ci_upper", "obs_ci_lower", "obs_ci_upper"]
        table = pd.DataFrame(values, self._rows.labels, columns)
        return table.assign(mcse=self._mcse()) if switch(mcse, "mcse") else table

    def _mcse(self) -> np.ndarray:
        fit, errors = self._fit, np.empty(len(self._rows.X))
        for where, _, predictor in fit.blocks(self._rows, fit.draws(DRAWS)):
            errors[where] = fit.mcse(fit.posterior.response(predictor, fit.draws(DRAWS)))
        return self._rows.spread(errors)

    def _mean_summary(self, alpha: float) -> np.ndarray:
        fit, summary = self._fit, np.empty((len(self._rows.X), 3))
        for where, _, predictor in fit.blocks(self._rows, fit.draws(DRAWS)):
            response = fit.posterior.response(predictor, fit.draws(DRAWS))
            summary[where] = np.column_stack([response.std(axis=0), *equal_tails(response, alpha)])
        return self._rows.spread(summary)

    def _observation_interval(self, alpha: float) -> np.ndarray:
        """Every row meets the same random numbers, so its interval does not depend on the rows beside it."""
        fit, interval = self._fit, np.full((len(self._rows.X), 2), np.nan)
        tail, draws = between(alpha, "alpha") / 2, fit.draws(DRAWS)
        repeats = -(-_SIMULATIONS // len(draws))
        for where, block, predictor in fit.blocks(self._rows, draws) if fit.has_noise_law else ():
            simulated = fit.posterior.simulate(
                np.tile(predictor, (repeats, 1)),
                block.X,
                block.weights,
                np.tile(draws, repeats),
                np.random.default_rng(0),
                common=True,
                unseen=[None if fit.data.groups is None else np.ones((len(block.X), 1))],
            )
            interval[where] = np.quantile(simulated, [tail, 1 - tail], axis=0, method="inverted_cdf").T
        return self._rows.spread(interval)
