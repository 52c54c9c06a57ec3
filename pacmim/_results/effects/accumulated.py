"""Apley and Zhu's (2020) accumulated local effects."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..estimates import summarise
from ..structure.inclusion import draws_using
from .averages import Answer, average, where_defined
from .question import Question
from .sample import Sample
from .variables import chosen_variables, movable

_COLUMNS = ["value", "effect", "lower", "upper", "mcse"]


def accumulated_effects(question: Question, name: str, alpha: float, points: int) -> pd.DataFrame:
    """Centred within each subgroup. A number has each subgroup's own quantiles for a grid."""
    chosen_variables(question.fit, name, "variable")
    question.refuse_clashes(_COLUMNS)
    variable = movable(question.fit)[name]
    grids, answer = _by_level(question, name) if variable.levels else _by_bin(question, name, points)
    found = summarise(question.fit, answer.draws, alpha, answer.point)
    count = answer.draws.shape[2]
    values = np.array([np.pad(grid, (0, count - len(grid)), constant_values=np.nan) for grid in grids])
    numbers = {"value": np.broadcast_to(values[..., None], answer.draws.shape[1:]), "effect": found["estimate"]}
    table = question.table(pd.DataFrame(index=range(count)), numbers | {key: found[key] for key in _COLUMNS[2:]})
    table = table[table["value"].notna()].reset_index(drop=True)
    return table.assign(value=[variable.show(value) for value in table["value"]])


def _by_level(question: Question, name: str) -> tuple[list[np.ndarray], Answer]:
    sample, grid = question.sample, np.arange(len(movable(question.fit)[name].levels), dtype=float)
    shares = np.zeros((sample.size, len(grid), 1))
    np.add.at(
        shares[..., 0], (sample.cells, question.population.observed(name)[sample.rows].astype(int)), sample.weights
    )

    def centred(means: np.ndarray) -> np.ndarray:
        return _centred((means - means[:, :1]).transpose(0, 2, 1, 3), shares)

    settings = [{name: code} for code in grid]
    return [grid] * sample.size, average(question, settings, centred, draws_using(question.fit, [name]))


def _by_bin(question: Question, name: str, points: int) -> tuple[list[np.ndarray], Answer]:
    """Each row moves only across its own bin, and so stays near the data."""
    sample, observed = question.sample, question.population.observed(name)
    values = observed[sample.rows]
    if not np.ptp(values):
        raise ValueError(f"{name!r} is constant, so it has no effect to show")
    distinct = np.unique(values)
    grids = sample.quantiles(values, np.linspace(0, 1, points))
    start, end, bins = observed.copy(), observed.copy(), np.empty(len(values), int)
    ends = np.searchsorted(sample.cells, np.arange(sample.size + 1))
    for k, own in enumerate(map(slice, ends[:-1], ends[1:])):
        grid = grids[k] = np.unique(values[own]) if len(distinct) <= points else grids[k]
        bins[own] = np.maximum(np.searchsorted(grid, values[own]), 1) - 1
        start[sample.rows[own]] = grid[bins[own]]
        end[sample.rows[own]] = grid[np.minimum(bins[own] + 1, len(grid) - 1)]
    most = max(max(map(len, grids)) - 1, 1)
    cells = sample.cells * most + bins
    in_bins = np.bincount(cells, sample.weights, sample.size * most).reshape(sample.size, most, 1)
    shares = (np.pad(in_bins, ((0, 0), (1, 0), (0, 0))) + np.pad(in_bins, ((0, 0), (0, 1), (0, 0)))) / 2

    def centred(means: np.ndarray) -> np.ndarray:
        steps = np.nan_to_num(means[:, 1] - means[:, 0]).reshape(len(means), sample.size, most, -1)
        return _centred(np.pad(steps.cumsum(axis=2), ((0, 0), (0, 0), (1, 0), (0, 0))), shares)

    settings = [{name: start}, {name: end}]
    binned = replace(question, sample=Sample.of(sample.rows, sample.weights, cells, sample.size * most))
    return grids, average(where_defined(binned, settings, [name]), settings, centred, draws_using(question.fit, [name]))


def _centred(effects: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return effects - (effects * shares).sum(axis=2, keepdims=True)
