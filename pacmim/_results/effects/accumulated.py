"""Apley and Zhu's (2020) accumulated local effects."""

import numpy as np
import pandas as pd

from ..fit import Fit, evenly
from .changes import DRAWS, average_changes, row_changes

_ROWS = 1000


def accumulated_effects(fit: Fit, name: str, alpha: float, points: int) -> pd.DataFrame:
    """Each row moves only across its own bin, and so stays near the data."""
    values, variable = fit.data.observed(name), fit.data.variables[name]
    if variable.levels:
        grid = np.arange(len(variable.levels))
        shares = np.bincount(values.astype(int)) / len(values)

        def curve(fit: Fit) -> np.ndarray:
            return average_changes(fit, [{name: code} for code in (0, *grid)])
    else:
        rows = np.argsort(values, kind="stable")[evenly(len(values), len(fit.some_rows(_ROWS)))]
        if len(grid := np.unique(values[rows])) > points:
            grid = np.unique(values[rows][evenly(len(rows), points)])
        if len(grid) == 1:
            raise ValueError(f"{name!r} is constant, so it has no effect to show")
        bins = np.maximum(np.searchsorted(grid, values[rows]), 1) - 1
        counts = np.bincount(bins)
        shares = np.convolve(counts, [0.5, 0.5]) / len(rows)

        def curve(fit: Fit) -> np.ndarray:
            local = row_changes(fit, name, rows, fit.draws(DRAWS), grid[bins], grid[bins + 1])
            steps = np.add.reduceat(local, np.cumsum(counts) - counts, axis=1) / counts
            return np.pad(steps.cumsum(axis=1), ((0, 0), (1, 0)))

    def centred(fit: Fit) -> np.ndarray:
        effects = curve(fit)
        return effects - (effects @ shares)[:, None]

    found = fit.estimate(centred, alpha)
    shown = [variable.show(float(value)) for value in grid]
    return pd.DataFrame({"value": shown, "effect": found.pop("estimate")} | found).drop(columns="se")
