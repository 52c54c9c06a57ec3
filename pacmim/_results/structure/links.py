"""The link as curves and surfaces over the aligned indices, on the predictor's scale."""

import numpy as np
import pandas as pd

from ..._base.arguments import whole
from ..fit import equal_tails, evenly
from ..predictions.prediction import fitted_rows
from .indices import Indices

_NEIGHBOURS = 20
_REACH = 0.4  # standard deviations from the nearest row, past which a surface has no data


def position(indices: Indices, index: int | str) -> int:
    """From an index's number, counted from 1, or its name."""
    if not indices.dim:
        raise ValueError("the most probable model has no index, so there is no link to show")
    return indices.names.index(index) if index in indices.names else whole(index, "index", 1, indices.dim) - 1


def curve(indices: Indices, k: int, alpha: float, points: int) -> pd.DataFrame:
    """Accumulated local changes of the link along index k, with the other indices as they are in the nearest rows."""
    X = indices.fit.data.X
    everywhere = indices.values(X)[:, k]
    grid = np.linspace(everywhere.min(), everywhere.max(), points)
    rows = indices.fit.some_rows(1000)
    distance = np.abs(everywhere[rows] - (grid[:-1] + grid[1:])[:, None] / 2)
    nearest = np.argsort(distance, axis=1)[:, :_NEIGHBOURS]
    chosen, curves = evenly(len(indices.draws), 300), []
    for s, Z in zip(chosen, indices.draw_values(chosen, X[rows]), strict=True):
        ends = np.stack([Z[nearest], Z[nearest]])
        ends[0, :, :, k], ends[1, :, :, k] = grid[:-1, None], grid[1:, None]
        before, after = indices.link(s, ends).mean(axis=2)
        accumulated = np.append(0, np.cumsum(after - before))
        curves.append(accumulated + indices.link(s, Z).mean() - np.interp(Z[:, k], grid, accumulated).mean())
    lower, upper = equal_tails(np.array(curves), alpha)
    return pd.DataFrame({"value": grid, "link": np.mean(curves, axis=0), "lower": lower, "upper": upper})


def partial_residuals(indices: Indices, k: int) -> pd.DataFrame:
    """The curve plus each row's working residual."""
    fit, line = indices.fit.point, curve(indices, k, 0.05, 200)
    predictor = np.empty(len(fit.data.y))
    for where, _, block in fit.blocks(fitted_rows(fit), fit.draws(200)):
        predictor[where] = block.mean(axis=0)
    response, step = fit.posterior.response, 1e-4 * (predictor.std() + 1e-6 * np.abs(predictor).max() or 1)
    slope = np.maximum((response(predictor + step) - response(predictor - step)) / (2 * step), 1e-12)
    values = indices.values(fit.data.X)[:, k]
    residuals = np.interp(values, line.value, line.link) + (fit.data.y - response(predictor)) / slope
    return pd.DataFrame({"value": values, "residual": residuals}, fit.data.labels)


def surface(indices: Indices, pair: list[int], alpha: float, points: int) -> pd.DataFrame:
    """The link over two indices, averaged over the others; NaN where the pair has no data."""
    from scipy.spatial import KDTree

    if pair[0] == pair[1]:
        raise ValueError("a surface needs two different indices")
    X = indices.fit.data.X
    observed = indices.values(X)[:, pair]
    axes = np.linspace(observed.min(axis=0), observed.max(axis=0), points).T
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
    has_data = KDTree(observed).query(grid)[0] <= _REACH
    rows = indices.fit.some_rows(1 if indices.dim == 2 else _NEIGHBOURS)
    chosen, surfaces = evenly(len(indices.draws), 200), []
    for s, Z in zip(chosen, indices.draw_values(chosen, X[rows]), strict=True):
        moved = np.tile(Z[:, None, :], (1, has_data.sum(), 1))
        moved[:, :, pair] = grid[has_data]
        surfaces.append(indices.link(s, moved).mean(axis=0))
    numbers = np.full((len(grid), 3), np.nan)
    numbers[has_data] = np.column_stack([np.mean(surfaces, axis=0), *equal_tails(np.array(surfaces), alpha)])
    columns = [*(indices.names[k] for k in pair), "link", "lower", "upper"]
    return pd.DataFrame(np.hstack([grid, numbers]), columns=columns)
