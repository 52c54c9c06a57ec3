"""Predictions with their intervals, a block of rows at a time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..._base.arguments import between, switch
from ..._data import Rows
from ..._storage.pickles import public
from ..estimates import equal_tails, mcse, with_design
from ..fit import MEAN, Fit
from ..scale import Scale
from .simulation import SIMULATIONS, with_weights

DRAWS = 500
_COLUMNS = ["mean", "mean_se", "mean_ci_lower", "mean_ci_upper", "obs_ci_lower", "obs_ci_upper"]


def mean_response(fit: Fit, rows: Rows, scale: Scale = MEAN) -> np.ndarray:
    """One value for each row, or rows by outcomes or times."""
    draws = fit.point.draws(DRAWS)
    draws = np.resize(draws, max(len(draws), fit.turns(rows)))
    mean = np.empty((len(rows.X), fit.width(scale)))
    for where, values in fit.point.walk(rows, draws, scale):
        mean[where] = values.mean(axis=0)
    return mean if fit.axis(scale) else mean[:, 0]


def labelled(fit: Fit, rows: Rows, values: np.ndarray, scale: Scale = MEAN) -> Any:
    """`mean_response` as users get it: with a last axis always a table, and otherwise a Series if rows have labels."""
    if (axis := fit.axis(scale)) is None:
        return rows.wrap(values)
    return pd.DataFrame(rows.spread(values), rows.labels, axis.keys)


def mean_summary(fit: Fit, rows: Rows, scale: Scale, alpha: float) -> np.ndarray:
    """Rows by outcomes by (standard error, lower, upper)."""
    summary = np.empty((len(rows.X), fit.width(scale), 3))
    for where, values in fit.walk(rows, fit.draws(DRAWS), scale):
        values = with_design(fit, values)
        ends = np.clip(equal_tails(values, alpha), *scale.limits(fit.family))
        summary[where] = np.stack([values.std(axis=0), *ends], axis=-1)
    return summary


@public("pacmim.results")
@dataclass(frozen=True, repr=False)
class Prediction:
    """The posterior of the mean response, and of a new observation, from `MultiIndexResults.get_prediction`.

    With classes, several responses or `times`, its arrays have a second axis over those.
    """

    _fit: Fit
    _rows: Rows
    _asked: tuple[Any, ...] = ()  # the fields of a Scale

    @property
    def _scale(self) -> Scale:
        return Scale(*self._asked)

    @cached_property
    def predicted_mean(self) -> np.ndarray:
        """The posterior mean for each row."""
        return self._rows.spread(mean_response(self._fit, self._rows, self._scale))

    @property
    def se_mean(self) -> np.ndarray:
        """The posterior standard deviation of each row's mean."""
        return self._as_given(mean_summary(self._fit, self._rows, self._scale, 0.05)[..., 0])

    def conf_int(self, obs: bool = False, alpha: float = 0.05) -> np.ndarray:
        """Equal-tailed intervals.

        Parameters
        ----------
        obs : bool
            For a new observation, and not for the mean.
        alpha : float
            Intervals have probability 1 - alpha.

        Returns
        -------
        ndarray
            The lower and upper ends, along the last axis.
        """
        if obs:
            return self._as_given(self._observation_interval(alpha))
        return self._as_given(mean_summary(self._fit, self._rows, self._scale, alpha)[..., 1:])

    def summary_frame(self, alpha: float = 0.05, *, mcse: bool = False) -> pd.DataFrame:
        """The predictions as a table.

        Parameters
        ----------
        alpha : float
            Intervals have probability 1 - alpha.
        mcse : bool
            Whether to add a last column with the Monte Carlo error of `mean`.

        Returns
        -------
        DataFrame
            `mean`, `mean_se`, `mean_ci_lower`, `mean_ci_upper`, `obs_ci_lower` and `obs_ci_upper`, under the rows'
            labels. A key `outcome` or `time` comes first if there is one, and the labels then repeat. The interval
            for an observation is NaN for classes and quantiles, and unless `which` is "mean".
        """
        fit, rows, width = self._fit, self._rows, self._fit.width(self._scale)
        parts = [mean_summary(fit, rows, self._scale, alpha), self._observation_interval(alpha)]
        if switch(mcse, "mcse"):
            parts.append(self._mcse()[..., None])
        values = np.concatenate([self.predicted_mean.reshape(-1, width, 1), *map(rows.spread, parts)], axis=2)
        columns = _COLUMNS + ["mcse"] * mcse
        if (axis := fit.axis(self._scale)) is None:
            return pd.DataFrame(values[:, 0], rows.labels, columns)
        order = np.arange(width)
        if times := self._scale.times:
            order = order.reshape(-1, len(times))[:, np.argsort(times)].ravel()
        labels = pd.RangeIndex(len(values)) if rows.labels is None else rows.labels
        table = pd.DataFrame(np.vstack([values[:, k] for k in order]), labels.append([labels] * (width - 1)), columns)
        for k, name in enumerate(axis.names):
            table.insert(k, name, axis.keys.get_level_values(name)[order].repeat(len(values)))
        return table

    def _as_given(self, values: np.ndarray) -> np.ndarray:
        return self._rows.spread(values if self._fit.axis(self._scale) else values[:, 0])

    def _mcse(self) -> np.ndarray:
        found = np.empty((len(self._rows.X), self._fit.width(self._scale)))
        for where, values in self._fit.walk(self._rows, self._fit.draws(DRAWS), self._scale):
            found[where] = mcse(self._fit, values)
        return found

    def _observation_interval(self, alpha: float) -> np.ndarray:
        """Every row meets the same random numbers, so its interval does not depend on the rows beside it."""
        fit, scale, tail = self._fit, self._scale, between(alpha, "alpha") / 2
        interval = np.full((len(self._rows.X), fit.width(scale), 2), np.nan)
        if scale.which != "mean" or fit.family.is_categorical or not fit.family.has_noise_model:
            return interval
        draws = fit.draws(DRAWS)
        repeats = -(-SIMULATIONS // len(draws))
        re_form = "conditional" if scale.re_form == "conditional" else "marginal"  # no real group is typical
        for where, rows, predictor, unseen in fit.blocks(with_weights(fit, self._rows), draws, re_form, repeats):
            given = np.concatenate([predictor] * repeats), rows.X, rows.weights, np.tile(draws, repeats)
            simulated = np.atleast_3d(fit.posterior.simulate(*given, np.random.default_rng(0), True, unseen, rows))
            interval[where] = np.moveaxis(
                np.quantile(simulated, [tail, 1 - tail], axis=0, method="inverted_cdf"), 0, -1
            )
        return interval
