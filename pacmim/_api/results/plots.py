"""Figures of the results' own tables."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..._base.arguments import between, whole
from ..._results.checks import residuals
from ..._results.effects import grid
from ..._results.effects.question import ask
from ..._results.effects.variables import movable
from ..._results.fit import LINEAR, MEAN
from ..._results.plots import checks, effects, structure
from ..._results.structure import links, principal
from ..._results.structure.inclusion import inclusion_probs, members
from ..._results.structure.parameters import Parameters
from .checks import Checks
from .questions import MOST_POINTS, Questions
from .structure import Structure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Plots(Checks, Questions, Structure):
    def plot_prediction(
        self,
        at: Any = None,
        alpha: float = 0.05,
        *,
        ax: Any = None,
        points: int = 21,
        new: Any = None,
        by: Any = None,
        wts: Any = None,
        which: str = "mean",
        times: Any = None,
        re_form: str | None = None,
        given: float | None = None,
    ) -> "Figure":
        """Draw `average_prediction`.

        One number, or `times`, gives a curve for each level or key, dashed where it is unsupported. Two numbers give
        contours, blank where unsupported, with a panel for each level or key; but if one has at most three values and
        the other more, each of those gets a curve. Factors alone give points with intervals.

        Parameters
        ----------
        at : dict or list of str, optional
            The settings, as for `average_prediction`.
        alpha : float
            Intervals have probability 1 - alpha.
        ax : Axes or list of Axes, optional
            Where to draw, one for each panel; by default on a new figure.
        points : int
            The steps of a variable that is only named.
        new : table, optional
            Rows to average over; by default the training rows.
        by : str or list of str, optional
            Columns of the model or of `new`. Averages are taken within each observed combination.
        wts : array or str, optional
            The rows' weights in the average; by default their trials, frequency or sampling weights, never precisions.
        which : {"mean", "linear", "zero", "positive", "sd", "survival", "risk", "rmst"}
            The mean response; the predictor; the chance of a 0, the mean if positive, or the standard deviation. For
            censored times, the chance of surviving or of failing by `times`, or the restricted mean up to them.
        times : float or list of float, optional
            Required by "survival", "risk" and "rmst".
        re_form : {"typical", "conditional", "marginal"}, optional
            Group effects at 0, each row's own (the default for the training rows), or integrated out (for `new`).
        given : float, optional
            A time at which each row is known to be at risk. By default survival is from 0, or the earliest entry.

        Returns
        -------
        Figure
            The figure that was drawn on.
        """
        fit, question = self._fit, ask(self._fit, new, by, wts, which, times, re_form, given)
        values = grid.read_grid(fit, at, whole(points, "points", 2, MOST_POINTS))
        table = grid.average_prediction(question, values, between(alpha, "alpha"))
        observed = {name: self._continuous(name) for name in values}
        label = question.scale.label(fit.data, fit.family)
        return effects.prediction(ax, table, question.key_names, observed, label, bool(question.scale.times))

    def _continuous(self, name: str) -> np.ndarray | None:
        """A variable's values, unless it has levels or only two."""
        own = members(self._fit, [name])
        values = np.concatenate([self._fit.data.population().observed(each) for each in own])
        return None if movable(self._fit)[own[0]].levels or len(np.unique(values)) <= 2 else values

    def plot_effect(self, variable: str, alpha: float = 0.05, *, ax: Any = None, by: Any = None) -> "Figure":
        """Draw `accumulated_effects`.

        Parameters
        ----------
        variable : str
            Its name.
        alpha : float
            Intervals have probability 1 - alpha.
        ax : Axes, optional
            Where to draw; by default on a new figure.
        by : str or list of str, optional
            Columns of the model. Each observed combination has its own curve.

        Returns
        -------
        Figure
            The figure that was drawn on.
        """
        fit, table = self._fit, self.accumulated_effects(variable, alpha, by=by)
        observed = None if movable(fit)[str(variable)].levels else fit.data.population().observed(str(variable))
        is_plain = not (fit.family.is_categorical or fit.family.is_censored)
        response = fit.data.response.name if is_plain else MEAN.label(fit.data, fit.family)
        return effects.effect(ax, table, list(table.columns[:-4]), variable, response, observed)

    def plot_link(
        self, index: int | str = 1, second: int | str | None = None, alpha: float = 0.05, *, ax: Any = None
    ) -> "Figure":
        """Draw `link_curve` with `partial_residuals`, or with a second index `link_surface`.

        Parameters
        ----------
        index, second : int or str
            The indices' numbers, counted from 1, or their names.
        alpha : float
            Intervals have probability 1 - alpha.
        ax : Axes or list of Axes, optional
            Where to draw, one for each of the predictor's columns; by default on a new figure.

        Returns
        -------
        Figure
            The figure that was drawn on.
        """
        label, indices = LINEAR.label(self._fit.data, self._fit.family), self._indices
        if second is None:
            name = indices.names[links.position(indices, index)]
            return structure.link_curve(ax, self.link_curve(index, alpha), self.partial_residuals(index), name, label)
        table, pair = (
            self.link_surface(index, second, alpha, points=50),
            [links.position(indices, each) for each in (index, second)],
        )
        columns, observed = [*(indices.names[k] for k in pair), "link"], indices.values(self._fit.data.X)[:, pair]
        return effects.contours(ax, table, columns, list(table.columns[:-5]), observed, label)

    def plot_loadings(self, alpha: float = 0.05, *, columns: int = 15, ax: Any = None) -> "Figure":
        """Draw `loadings` with `conf_int` and `inclusion_probs`.

        Parameters
        ----------
        alpha : float
            Intervals have probability 1 - alpha.
        columns : int
            How many of the most probable columns to show.
        ax : Axes, optional
            Where to draw; by default on a new figure.

        Returns
        -------
        Figure
            The figure that was drawn on.
        """
        inclusion = inclusion_probs(self._fit)
        order = np.argsort(-inclusion.to_numpy(), kind="stable")[: whole(columns, "columns", 1)]
        intervals = Parameters(self._indices).loading_intervals(alpha)
        lower, upper = (self._indices.frame(ends).iloc[order] for ends in intervals)
        return structure.loadings(ax, self.loadings.iloc[order], lower, upper, inclusion.iloc[order])

    def plot_directions(self, *, ax: Any = None) -> "Figure":
        """Draw the fit along the first two `principal_directions`: of several outcomes, the last one's.

        Parameters
        ----------
        ax : Axes or list of Axes, optional
            One or two; by default those of a new figure.

        Returns
        -------
        Figure
            The figure that was drawn on.
        """
        fit, name = self._fit, self._fit.data.response.name
        y, fitted = None if fit.family.is_censored else residuals.observed_response(fit), self._fitted
        if (axis := fit.axis()) and y is not None:
            y, fitted, name = y[:, -1], fitted[:, -1], str(axis.labels[-1])
        return structure.directions(ax, principal.scores(fit), y, fitted, name)

    def plot_dim(self, *, ax: Any = None) -> "Figure":
        """Draw `dim_probs`.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default on a new figure.

        Returns
        -------
        Figure
            The figure that was drawn on.
        """
        return structure.dim(ax, self.dim_probs)

    def plot_residuals(self, *, ax: Any = None) -> "Figure":
        """Draw the checks that suit the family.

        Usually these are `resid_quantile` against `fittedvalues`, and against normal quantiles. A binomial fit adds
        its calibration: observed shares against fitted probabilities. Classes have that alone. Censored times have
        fitted and Kaplan-Meier curves for each third of the rows by risk, then the normal quantiles. A quantile fit
        has `resid` against `fittedvalues`.

        Parameters
        ----------
        ax : Axes or list of Axes, optional
            For the first panels; by default a new figure has them all.

        Returns
        -------
        Figure
            The figure that was drawn on.
        """
        fit, family = self._fit, self._fit.family
        if family.is_categorical:
            return checks.calibration(ax, residuals.calibration(fit))
        if family.is_censored:
            return checks.survival(ax, residuals.survival_by_risk(fit), np.asarray(self.resid_quantile))
        resid = np.asarray(self.resid_quantile if family.has_noise_model else self.resid)
        shares = residuals.calibration(fit) if family.is_probability else None
        return checks.residuals(ax, pd.DataFrame(self.fittedvalues), resid, family.has_noise_model, shares)

    def plot_trace(self, *, ax: Any = None) -> "Figure":
        """Draw each chain's log risk, model size and number of indices from `trace`.

        Parameters
        ----------
        ax : Axes or list of Axes, optional
            Up to three; by default those of a new figure.

        Returns
        -------
        Figure
            The figure that was drawn on.
        """
        return checks.trace(ax, self.trace)
