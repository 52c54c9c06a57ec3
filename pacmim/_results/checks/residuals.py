"""Residuals, and the tables behind the checks that suit classes and survival."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import exprel, ndtri

from ..._families.hazards import Hazards
from ..effects.averages import average
from ..effects.question import ask
from ..effects.sample import Sample
from ..fit import FITTED, Fit
from ..predictions.prediction import mean_response
from ..predictions.simulation import SIMULATIONS, require_noise_model
from ..scale import Scale

_BINS, _STRATA, _TIMES = 10, 3, 40


def observed_response(fit: Fit) -> np.ndarray:
    """What the means estimate: for classes, an indicator of each."""
    return np.eye(fit.width())[fit.data.y.astype(int)] if fit.family.is_categorical else fit.data.y


def known_ends(fit: Fit) -> np.ndarray:
    """By rows: after which time and by which the response lies. They differ only for an event whose time is rounded."""
    return fit.family.ends(fit.data.y) if isinstance(fit.family, Hazards) else np.array([fit.data.y] * 2)


def _entries(fit: Fit) -> np.ndarray:
    assert isinstance(fit.family, Hazards)
    return np.broadcast_to(fit.family.entries(fit.data.rows()) - fit.family.clock.lead, len(fit.data.y))


def martingale_residuals(fit: Fit) -> np.ndarray:
    """Each row's event, of any cause, less its cumulative hazard, which is interpolated on a fine grid."""
    ends, event = np.vstack([known_ends(fit), _entries(fit)]), fit.data.y[:, 1] > 0
    grid = np.quantile(ends[:2], np.linspace(0, 1, 100), method="inverted_cdf")
    grid = np.unique(np.append(ends.min(), grid))
    position, hazard = np.interp(ends.T, grid, np.arange(len(grid))), np.empty(ends.T.shape)
    before, scale = np.minimum(position.astype(int), len(grid) - 2), Scale("survival", tuple(grid), "conditional")
    for where, survival in fit.point.walk(fit.data.rows(), fit.point.draws(100), scale):
        cumulative = -np.log(np.maximum(survival.mean(axis=0), 1e-300))
        start, end = (np.take_along_axis(cumulative, before[where] + step, axis=1) for step in (0, 1))
        hazard[where] = start + (position - before)[where] * (end - start)
    return event / exprel(hazard[:, 1] - hazard[:, 0]) - hazard[:, 0] + hazard[:, 2]  # at its expected place in a span


def quantile_residuals(fit: Fit) -> np.ndarray:
    """Dunn and Smyth (1996): the normal score of each response's rank among simulated ones, ties broken at random.

    A censored time has a random rank above its own. A row keeps its own group's effects, if the fit has their draws.
    """
    require_noise_model(fit)
    rng, (low, y) = np.random.default_rng(0), known_ends(fit)
    draws, shares = np.resize(fit.draws(SIMULATIONS), SIMULATIONS), np.empty(y.shape)
    re_form = "conditional" if all(groups.is_drawn for groups in fit.posterior.groups) else "marginal"
    for where, rows, predictor, unseen in fit.blocks(fit.data.rows(), draws, re_form):
        simulated = fit.posterior.simulate(predictor, rows.X, rows.weights, draws, rng, False, unseen, rows)
        below, ties = (simulated < y[where]).sum(axis=0), (simulated == y[where]).sum(axis=0)
        if fit.family.is_censored:
            below = (simulated <= low[where]).sum(axis=0)
            ties = np.where(fit.data.y[where, 1], (simulated <= y[where]).sum(axis=0), SIMULATIONS) - below
        shares[where] = (below + (ties + 1) * rng.uniform(size=ties.shape)) / (SIMULATIONS + 1)
    return ndtri(shares)


def calibration(fit: Fit) -> pd.DataFrame:
    """For each class, bins of rows by their `fitted` probability, with the `observed` share and Wilson's interval."""
    fitted, observed = mean_response(fit, fit.data.rows(), FITTED), observed_response(fit)
    axis, weights = fit.axis(), np.ones(len(fitted)) if fit.row_weights is None else fit.row_weights
    tables = []
    for label, chance, share in zip(
        axis.labels if axis else [""], *(np.atleast_2d(each.T) for each in (fitted, observed)), strict=True
    ):
        edges = np.quantile(chance, np.arange(1, _BINS) / _BINS, weights=weights, method="inverted_cdf")
        bins = np.unique(np.searchsorted(edges, chance), return_inverse=True)[1]
        total = np.bincount(bins, weights)
        size = total if fit.data.sample_weights is None else total**2 / np.bincount(bins, weights**2)
        expected, found = (np.bincount(bins, weights * each) / total for each in (chance, share))
        centre = (found + 1.92 / size) / (1 + 3.84 / size)
        half = 1.96 * np.sqrt(np.maximum(found * (1 - found), 0) / size + 0.96 / size**2) / (1 + 3.84 / size)
        numbers = {"fitted": expected, "observed": found, "lower": centre - half, "upper": centre + half}
        tables.append(pd.DataFrame({"outcome": label} | numbers))
    return pd.concat(tables, ignore_index=True)


def survival_by_risk(fit: Fit) -> list[tuple[pd.Series, pd.Series]]:
    """For each third of the rows by rising risk: Kaplan and Meier's curve and the fit's average one, by time."""
    time, event, entry = fit.data.y[:, 0], fit.data.y[:, 1] > 0, _entries(fit)
    risk = -mean_response(fit, fit.data.rows(), FITTED)
    weights = np.ones(len(time)) if fit.row_weights is None else fit.row_weights
    edges = np.quantile(risk, np.arange(1, _STRATA) / _STRATA, weights=weights, method="inverted_cdf")
    strata = np.unique(np.searchsorted(edges, risk), return_inverse=True)[1]
    grid = np.unique(
        np.append(max(entry.min(), 0), np.quantile(time, np.linspace(0, 1, _TIMES), method="inverted_cdf"))
    )
    sample = Sample.of(np.arange(len(time)), weights, strata, strata.max() + 1)
    question = replace(ask(fit, which="survival", times=grid), sample=sample, is_survey=False)
    draws, point = average(question, [{}], lambda means: means.swapaxes(1, 2))
    curves = []
    for k, fitted in enumerate((draws.mean(axis=0) if point is None else point)[:, 0]):
        own = strata == k
        curves.append(
            (
                kaplan_meier(time[own], event[own], weights[own], fit.data.design.entry and entry[own]),
                pd.Series(fitted, grid).loc[: time[own].max()],
            )
        )
    return curves


def kaplan_meier(time: np.ndarray, event: np.ndarray, weights: np.ndarray, entry: Any = None) -> pd.Series:
    times, position = np.unique(time, return_inverse=True)
    at_risk = np.bincount(position, weights)[::-1].cumsum()[::-1]
    if entry is not None:
        at_risk -= np.bincount(np.searchsorted(times, entry, "right"), weights, len(times) + 1)[:0:-1].cumsum()[::-1]
    return pd.Series(
        np.append(1, np.cumprod(1 - np.bincount(position, weights * event) / at_risk)),
        np.append(0 if entry is None else entry.min(), times),
    )
