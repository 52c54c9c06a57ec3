"""The settings with the highest or lowest predicted mean, among those that the data support."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ..._data import Rows
from ..effects.averages import is_defined, without_gaps
from ..fit import Fit, row_blocks
from ..structure.inclusion import variable_inclusion
from .extrapolation import warn_of_far_settings
from .prediction import DRAWS, mean_response
from .support import Support
from .winner import winner_summary

_COLUMNS = ["mean", "mean_se", "mean_ci_lower", "mean_ci_upper", "distance"]
_SCREENING_DRAWS, _CLIMBING_DRAWS = 24, 100
_SHORTLIST, _STARTS, _ROUNDS = 200, 20, 15
_MOST_MOVING = 30
_STEPS = 2.0 ** np.arange(1, -8, -1)  # in standard deviations
_DISTINCT = 0.25  # the least distance between two optima that are both reported

Objective = Callable[[np.ndarray, int], np.ndarray]


def optimize(fit: Fit, at: Any, alpha: float, bounds: Any, sign: int, support: str, top: int) -> pd.DataFrame:
    """`sign` is 1 to maximise and -1 to minimise. Each outcome has its own optimum."""
    data, axis = fit.data, fit.axis()
    fixed = data.population().under({} if at is None else at, "at").moved
    if any(np.ndim(value) for value in fixed.values()):
        raise ValueError("at must fix each variable at one value")
    if clashes := [name for name in data.variables if name in _COLUMNS or (axis and name == axis.name)]:
        raise ValueError(f"the variable {clashes[0]!r} has the name of a column of the result: rename it")
    warn_of_far_settings(fit, fixed, "at")
    region = Support(fit, [name for name in data.variables if name not in fixed], bounds)
    radius = region.usual_distance() if support == "near" else {"rows": 0, "box": np.inf}[support]

    def rows_at(points: np.ndarray) -> Rows:
        settings = fixed | dict(zip(region.names, points.T, strict=True))
        with np.errstate(all="ignore"):
            rows = data.rows_at(np.zeros(len(points), int), settings)
        follows = data.offset_term is not None and not settings.keys().isdisjoint(data.offset_term.encoder.position)
        return rows if follows else rows._replace(offset=None)

    tables = []
    for k, label in enumerate(axis.labels if axis else [None]):

        def objective(points: np.ndarray, draws: int, k: int = k) -> np.ndarray:
            flat = points.reshape(int(np.prod(points.shape[:-1])), points.shape[-1])
            found = np.empty(len(flat))
            for some in row_blocks(len(flat), max(data.X.shape[1], 10)):
                rows = rows_at(flat[some])
                means = [
                    each[..., k].mean(axis=0) for _, each in fit.point.walk(without_gaps(rows), fit.point.draws(draws))
                ]
                found[some] = np.where(is_defined(rows), sign * np.concatenate(means), -np.inf)
            return found.reshape(points.shape[:-1])

        points, rivals = _best_points(fit, objective, region, radius, top)
        values = fixed | dict(zip(region.names, points.T, strict=True))
        variables, rows = data.population().variables, rows_at(points)
        shown = {
            name: list(map(variables[name].show, np.broadcast_to(values[name], len(points))))
            for name in variables
            if name in values
        }
        mean = mean_response(fit, rows).reshape(len(points), -1)[:, k]
        summary = winner_summary(fit, rows_at(np.vstack([points, rivals])), mean, k, sign, alpha)
        numbers = [mean, *summary.T, region.apart(points, region.nearest(points))]
        keys = {axis.name: [label] * len(points)} if axis else {}
        tables.append(pd.DataFrame(keys | shown | dict(zip(_COLUMNS, numbers, strict=True))))
    return pd.concat(tables, ignore_index=True)


def _best_points(
    fit: Fit, objective: Objective, region: Support, radius: float, top: int
) -> tuple[np.ndarray, np.ndarray]:
    """And the rivals that they beat."""
    points = np.clip(region.rows, region.low, region.high)
    is_near = region.apart(points, region.rows) <= radius
    points, anchors = points[is_near], region.rows[is_near]
    if np.isinf(radius):  # the box reaches where no row is
        mixed = np.random.default_rng(0).permuted(np.resize(points, (10 * _SHORTLIST, points.shape[1])), axis=0)
        points = anchors = np.vstack([points, mixed])
    screened = objective(points, _SCREENING_DRAWS)
    best = np.argsort(-screened, kind="stable")[: min(_SHORTLIST + 2 * top, np.isfinite(screened).sum())]
    if not len(best):
        raise ValueError("no setting that the data support is within bounds: widen them, or the support")
    points, anchors = points[best], anchors[best]
    if radius and region.names:
        starts = np.argsort(-objective(points, _CLIMBING_DRAWS), kind="stable")[:_STARTS]
        points = np.vstack([_climbed(fit, objective, region, points[starts], anchors[starts], radius), points])
    points = points[np.argsort(-objective(points, DRAWS), kind="stable")]
    chosen: list[np.ndarray] = []
    rivals = points
    while len(points) and len(chosen) < top:
        chosen.append(points[0])
        points = points[region.apart(points, points[0]) > (_DISTINCT if radius else 0)]
    return np.array(chosen), rivals


def _climbed(
    fit: Fit, objective: Objective, region: Support, points: np.ndarray, anchors: np.ndarray, radius: float
) -> np.ndarray:
    """Projected gradient ascent from each point, which may also change one level in each round."""
    inclusion = variable_inclusion(fit)
    moving = [region.names.index(name) for name in inclusion.index[inclusion > 0] if name in region.names][
        :_MOST_MOVING
    ]
    nudges = 1e-3 * np.eye(len(region.names))[[j for j in moving if not region.is_discrete[j]]]
    switches = [
        (j, value)
        for j in moving
        for value in (
            np.unique(np.clip(region.rows[:, j], region.low[j], region.high[j])) if region.is_discrete[j] else ()
        )
    ]
    heights, is_rising = objective(points, _CLIMBING_DRAWS), np.ones(len(points), bool)
    for _ in range(_ROUNDS if moving else 0):
        here, anchor = points[is_rising, None], anchors[is_rising, None]
        inwards = np.where(here < (region.low + region.high) / 2, 1, -1)
        rises = objective(here + inwards * nudges * region.sd, _CLIMBING_DRAWS) - heights[is_rising, None]
        slope = (np.nan_to_num(rises, neginf=0) @ nudges)[:, None] * inwards
        slope[((here <= region.low) & (slope < 0)) | ((here >= region.high) & (slope > 0))] = 0
        slope /= np.maximum(np.linalg.norm(slope, axis=-1, keepdims=True), 1e-300)
        trials = np.concatenate(
            [here + _STEPS[:, None] * slope * region.sd, here.repeat(len(switches), axis=1)], axis=1
        )
        for k, (j, value) in enumerate(switches, len(_STEPS)):
            trials[:, k, j] = value
        trials = region.pulled_in(trials, anchor, radius)
        found = np.where(region.apart(trials, anchor) <= radius, objective(trials, _CLIMBING_DRAWS), -np.inf)
        gains = found.max(axis=1) > heights[is_rising]
        is_rising[is_rising] = gains
        if not gains.any():
            break
        points[is_rising], heights[is_rising] = trials[gains, found.argmax(axis=1)[gains]], found.max(axis=1)[gains]
        if np.isfinite(radius):
            anchors[is_rising] = region.nearest(points[is_rising])
    return points
