"""The link as curves and surfaces over the aligned indices, on the predictor's scale."""

import numpy as np
import pandas as pd

from ..._base.arguments import whole
from ..estimates import equal_tails, with_design
from ..fit import FITTED, LINEAR, Fit, evenly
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
        accumulated = np.pad(np.cumsum(after - before, axis=0), ((1, 0), (0, 0)))
        level = [np.interp(Z[:, k], grid, column).mean() for column in accumulated.T]
        curves.append(accumulated + indices.link(s, Z).mean(axis=0) - level)
    numbers = _summarised(indices, chosen, np.array(curves), alpha)
    return _by_outcome(indices.fit, [pd.DataFrame({"value": grid} | _named(each)) for each in numbers])


def _summarised(indices: Indices, chosen: np.ndarray, values: np.ndarray, alpha: float) -> np.ndarray:
    """From (draws, points, the predictor's columns) to (columns, points, the mean and the interval's ends)."""
    values = with_design(indices.fit, values, indices.draws[chosen])
    return np.array([values.mean(axis=0), *equal_tails(values, alpha)]).T


def _named(numbers: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip(["link", "lower", "upper"], numbers.T, strict=True))


def _by_outcome(fit: Fit, tables: list[pd.DataFrame], has_labels: bool = False) -> pd.DataFrame:
    """One table for each of the predictor's columns, under a key if there are several."""
    if (axis := fit.axis(LINEAR)) is None:
        return tables[0]
    for label, table in zip(axis.labels, tables, strict=True):
        table.insert(0, axis.name, label)
    return pd.concat(tables, ignore_index=not has_labels)


def partial_residuals(indices: Indices, k: int) -> pd.DataFrame:
    """The curve plus each row's working residual."""
    fit, line = indices.fit.point, curve(indices, k, 0.05, 200)
    values, grid, tables = indices.values(fit.data.X)[:, k], line.value[:200], []
    for link, residuals in zip(line.link.to_numpy().reshape(-1, 200), _working_residuals(fit).T, strict=True):
        tables.append(
            pd.DataFrame({"value": values, "residual": np.interp(values, grid, link) + residuals}, fit.data.labels)
        )
    return _by_outcome(fit, tables, has_labels=True)


def _working_residuals(fit: Fit) -> np.ndarray:
    """Rows by the predictor's columns: the residual on its scale; for classes and times, the scaled score."""
    rows, draws = fit.data.rows(), fit.draws(200)
    predictor = np.concatenate([block.predictor.mean(axis=0) for block in fit.blocks(rows, draws, FITTED.re_form)])
    steps = 1e-4 * (predictor.std(axis=0) + 1e-6 * np.abs(predictor).max(axis=0))
    steps, draw, posterior = np.where(steps > 0, steps, 1e-4), draws[[len(draws) // 2]], fit.posterior
    if not (fit.family.is_categorical or fit.family.is_censored or fit.family.parts):
        below, mean, above = (posterior.response((predictor + by)[None], draw)[0] for by in (-steps, 0, steps))
        return ((fit.data.y - mean) / np.maximum((above - below) / (2 * steps), 1e-12)).reshape(len(predictor), -1)
    scores = []
    for step in np.diag(np.atleast_1d(steps)):
        below, above = (
            posterior.log_likelihood(fit.data.y, (predictor + by)[None], rows.X, rows.weights, draw, rows=rows)[0]
            for by in (-step, step)
        )
        scores.append((above - below) / (2 * step.sum()))
    return np.transpose(scores) / np.maximum(np.mean(np.square(scores), axis=1), 1e-12)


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
    numbers = np.full((indices.fit.width(LINEAR), len(grid), 3), np.nan)
    numbers[:, has_data] = _summarised(indices, chosen, np.array(surfaces), alpha)
    where = {indices.names[k]: column for k, column in zip(pair, grid.T, strict=True)}
    return _by_outcome(indices.fit, [pd.DataFrame(where | _named(each)) for each in numbers])
