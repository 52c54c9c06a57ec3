"""Average predictions on a grid of settings, and whether the data reach each."""

from collections.abc import Mapping
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from ..._base.messages import listing
from ..estimates import EST, summarise
from ..fit import Fit
from ..predictions.extrapolation import warn_of_far_settings
from ..structure.inclusion import members
from .averages import MOST_AVERAGES, average
from .question import Question, read_names
from .variables import chosen_terms, movable

_FACET_DIMENSIONS = 4  # a hull in more has too many facets to list
_TOLERANCE = 1e-7


def read_grid(fit: Fit, at: Any, points: int) -> dict[str, np.ndarray]:
    """Each variable's coded values."""
    population = fit.data.population()
    if isinstance(at, pd.DataFrame):
        raise ValueError("at crosses its values, so it takes a dict of lists; a table of rows goes to get_prediction")
    given = dict(at.items()) if isinstance(at, Mapping | pd.Series) else dict.fromkeys(read_names(at, "at"))
    grid = {}
    for name, values in zip(chosen_terms(fit, list(given), "at"), given.values(), strict=True):
        own = members(fit, [name])
        variable, observed = movable(fit)[own[0]], np.concatenate([population.observed(each) for each in own])
        if values is None:
            is_discrete = variable.levels or np.isin(observed, [observed.min(), observed.max()]).all()
            grid[name] = np.unique(observed) if is_discrete else np.linspace(observed.min(), observed.max(), points)
            continue
        values = list(values) if np.iterable(values) and not isinstance(values, str) else [values]
        if not 0 < len(values) <= MOST_AVERAGES or any(callable(value) or np.ndim(value) for value in values):
            raise ValueError(f"at must give {name!r} a value, or a list of up to {MOST_AVERAGES:,}")
        grid[name] = np.array([population.under({name: value}, "at").moved[own[0]] for value in values])
    if (count := prod(map(len, grid.values()))) > MOST_AVERAGES:
        raise ValueError(f"at makes {count:,} settings, past the limit of {MOST_AVERAGES:,}")
    return grid


def average_prediction(question: Question, grid: dict[str, np.ndarray], alpha: float) -> pd.DataFrame:
    fit, variables = question.fit, movable(question.fit)
    # A variable's own value overrides its block's.
    source = {own: name for name in grid for own in members(fit, [name])} | {
        own: own for own in grid if own in variables
    }
    question.refuse_clashes([*EST, "supported"], grid)
    warn_of_far_settings(fit, {own: grid[name] for own, name in source.items()}, "at")
    settings = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    by_variable = [{own: setting[name] for own, name in source.items()} for setting in settings]
    draws, point = average(question, by_variable, lambda means: means.transpose(0, 2, 1, 3))
    found = summarise(fit, draws, alpha, point)
    for name in ("estimate", "lower", "upper"):
        found[name] = np.clip(found[name], *question.scale.limits(fit.family))
    if np.isnan(found["estimate"]).any():
        question.say(f"Some settings of {listing(grid)} leave a term undefined in some rows, and give NaN")
    coded = pd.DataFrame(settings, range(len(settings)))
    shows = {name: variables[members(fit, [name])[0]].show for name in grid}
    shown = pd.DataFrame({name: list(map(shows[name], coded[name])) for name in grid}, coded.index)
    numbers = [name for name in source if not variables[name].levels]
    supported = np.ones(len(coded), bool)
    if numbers:
        observed = np.column_stack([fit.data.population().observed(name) for name in numbers])
        supported = in_hull(observed, coded[[source[name] for name in numbers]].to_numpy(float))
    table = question.table(shown.assign(supported=supported), {name: found[name] for name in EST})
    return table[[*question.key_names, *grid, *EST, "supported"]]


def in_hull(observed: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Whether each point is within the convex hull of the observed rows, which may be flat."""
    from scipy.optimize import nnls
    from scipy.spatial import ConvexHull

    centre, spread = observed.mean(axis=0), np.where(np.ptp(observed, axis=0) > 0, observed.std(axis=0), 1)
    observed, points = (np.unique(observed, axis=0) - centre) / spread, (points - centre) / spread
    _, sizes, axes = np.linalg.svd(observed, full_matrices=False)
    axes = axes[sizes > _TOLERANCE * np.sqrt(len(observed))]
    inside = np.linalg.norm(points - points @ axes.T @ axes, axis=1) <= 10 * _TOLERANCE
    observed, points = observed @ axes.T, points @ axes.T
    inside &= ((points >= observed.min(axis=0) - _TOLERANCE) & (points <= observed.max(axis=0) + _TOLERANCE)).all(
        axis=1
    )
    if len(axes) > _FACET_DIMENSIONS:  # a point inside is a mixture of the rows
        mixtures = np.vstack([observed.T, np.ones(len(observed))])
        inside[inside] = [nnls(mixtures, np.append(point, 1))[1] <= _TOLERANCE for point in points[inside]]
    elif len(axes) > 1:
        for *normal, distance in ConvexHull(observed).equations:
            inside &= points @ normal + distance <= _TOLERANCE
    return inside
