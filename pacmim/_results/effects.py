"""What moving a variable does to the response, averaged over training rows and over every number of indices."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._arguments import between
from .._data import Dataset
from .fit import Fit, equal_tails, evenly

DRAWS = 1000
ROWS = 1000
MOST_VARIABLES = 200
LEAST_INCLUSION = 0.1  # of a variable that is monitored and shown in the summary


def changes(fit: Fit, settings: Sequence[Mapping[str, Any]], rows: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Draws by later settings: the mean response over `rows` at each, less that at the first."""
    result = np.zeros((len(draws), len(settings) - 1))
    moved = _moved(fit, {name for setting in settings for name in setting})[draws]
    if moved.any():
        means = [fit.responses(fit.data.rows_at(rows, setting), draws[moved]).mean(axis=1) for setting in settings]
        result[moved] = np.column_stack(means[1:]) - means[0][:, None]
    return result


def row_changes(fit: Fit, name: str, rows: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Draws by rows: the change in the response as one variable goes from each row's `start` to its `end`."""
    draws = fit.draws(DRAWS)
    result, moved = np.zeros((len(draws), len(rows))), _moved(fit, [name])[draws]
    if moved.any():
        before, after = (fit.responses(fit.data.rows_at(rows, {name: at}), draws[moved]) for at in (start, end))
        result[moved] = after - before
    return result


def _moved(fit: Fit, names: Iterable[str]) -> np.ndarray:
    """The draws in which any of the variables matters."""
    if any(name in fit.data.linear.encoder.position for name in names):
        return np.ones(fit.size, dtype=bool)
    return fit.includes([j for name in names for j in fit.data.exog.encoder.columns_of_variable[name]]) > 0


def variable_inclusion(fit: Fit) -> pd.Series:
    """The probability that each variable is in the model, falling; 1 for the linear ones."""
    by_column = np.diff(fit.point.included.indptr) / fit.point.size
    probs = {
        name: by_column[columns[0]] if len(columns) == 1 else _moved(fit.point, [name]).mean()
        for name, columns in fit.data.exog.encoder.columns_of_variable.items()
    }
    probs |= dict.fromkeys(fit.data.linear.encoder.position, 1.0)
    return pd.Series(probs).sort_values(ascending=False, kind="stable")


def leading_variables(fit: Fit, most: int) -> list[str]:
    probs = variable_inclusion(fit)
    return list(probs.index[probs >= LEAST_INCLUSION][:most])


def typical_values(data: Dataset, name: str) -> list[float]:
    """Where an effect starts and ends: a factor's levels, or a number's quartiles (wider, if those are tied)."""
    values = data.observed(name)
    if levels := data.variables[name].levels:
        return list(range(len(levels))) if len(levels) > 1 else [0, 0]
    for tail in (0.25, 0.1, 0):
        start, end = np.quantile(values, [tail, 1 - tail], method="inverted_cdf")
        if start < end:
            break
    return [start, end]


def chosen_variables(fit: Fit, variables: Any) -> list[str]:
    """The named variables, checked; by default the most probable, in the model's order."""
    if variables is None:
        kept = set(variable_inclusion(fit).index[:MOST_VARIABLES])
        return [name for name in fit.data.variables if name in kept]
    names = [str(name) for name in ([variables] if isinstance(variables, str) else variables)]
    for name in names:
        fit.data.observed(name)
    return names


def _average_changes(fit: Fit, settings: Sequence[Mapping[str, Any]]) -> np.ndarray:
    return changes(fit, settings, fit.some_rows(ROWS), fit.draws(DRAWS))


def effect_table(fit: Fit, variables: Any, alpha: float) -> pd.DataFrame:
    inclusion, rows = variable_inclusion(fit), []
    for name in chosen_variables(fit, variables):
        values, show = typical_values(fit.data, name), fit.data.variables[name].show
        found = fit.estimate(partial(_average_changes, settings=[{name: value} for value in values]), alpha)
        for end, *numbers in zip(values[1:], *found.values(), strict=True):
            rows.append((name, show(values[0]), show(end), *numbers, inclusion[name]))
    return pd.DataFrame(rows, columns=["variable", "from", "to", "change", "se", "lower", "upper", "inclusion"])


def contrast(fit: Fit, a: Any, b: Any, alpha: float) -> pd.Series:
    settings = [_coded(fit.data, b, "b"), _coded(fit.data, a, "a")]
    values = _average_changes(fit, settings)[:, 0]
    estimate = (values if fit.is_sampled else _average_changes(fit.point, settings)).mean()
    numbers = [estimate, values.std(), *equal_tails(values, alpha), np.mean(values > 0)]
    return pd.Series(numbers, ["estimate", "se", "lower", "upper", "prob_positive"])


def _coded(data: Dataset, setting: Any, what: str) -> dict[str, float]:
    if not isinstance(setting, Mapping | pd.Series):
        raise TypeError(f"{what} must map variables to values, as in {{'x1': 0.5}}, not {type(setting).__name__}")
    coded = {}
    for name, value in setting.items():
        data.observed(str(name))
        coded[str(name)] = data.variables[str(name)].code(value)
        if not np.isfinite(coded[str(name)]):
            raise ValueError(f"{what} sets {name!r} to {value!r}, which is not a finite value")
    return coded


def quantiles(fit: Fit, q: float, variables: Any) -> dict[str, float]:
    data = fit.data
    if variables is None:
        names = [variable.name for variable in data.exog.encoder.variables if not variable.levels]
    else:
        names = chosen_variables(fit, variables)
    if factors := [name for name in names if data.variables[name].levels]:
        raise ValueError(f"{factors[0]!r} is a factor, and has no quantiles")
    return {name: float(np.quantile(data.observed(name), between(q, "q"), method="inverted_cdf")) for name in names}


def _average_derivative(fit: Fit, name: str) -> np.ndarray:
    values, rows = fit.data.observed(name), fit.some_rows(ROWS)
    lowest, highest = values.min(), values.max()
    if lowest == highest:
        return np.zeros((1, 1))
    if ((values == lowest) | (values == highest)).all():
        return _average_changes(fit, [{name: lowest}, {name: highest}]) / (highest - lowest)
    step = 1e-3 * np.ptp(typical_values(fit.data, name))
    start, end = np.maximum(values[rows] - step, lowest), np.minimum(values[rows] + step, highest)
    return (row_changes(fit, name, rows, start, end) / (end - start)).mean(axis=1, keepdims=True)


@dataclass(frozen=True)
class MarginalEffects:
    """Average derivatives of the response; for a factor, the average change from its first level to each other."""

    _fit: Fit
    _variables: list[str]

    def summary_frame(self, alpha: float = 0.05) -> pd.DataFrame:
        """`dy/dx`, `se`, `lower` and `upper`, by variable."""
        fit, labels = self._fit, []
        rows: list[tuple[float, ...]] = []
        for name in self._variables:
            if levels := fit.data.variables[name].levels:
                settings = [{name: code} for code in typical_values(fit.data, name)]
                found = fit.estimate(partial(_average_changes, settings=settings), alpha)
                labels += [f"{name}[T.{level}]" for level in levels[1:] or levels]
            else:
                found = fit.estimate(partial(_average_derivative, name=name), alpha)
                labels.append(name)
            rows += zip(*found.values(), strict=True)
        return pd.DataFrame(rows, labels, ["dy/dx", "se", "lower", "upper"])

    def summary(self, alpha: float = 0.05) -> pd.DataFrame:
        """The same table."""
        return self.summary_frame(alpha)

    @property
    def margeff(self) -> np.ndarray:
        return self.summary_frame()["dy/dx"].to_numpy()

    @property
    def margeff_se(self) -> np.ndarray:
        return self.summary_frame()["se"].to_numpy()

    def __repr__(self) -> str:
        return repr(self.summary_frame())


def accumulated_effects(fit: Fit, name: str, alpha: float, points: int) -> pd.DataFrame:
    """Apley and Zhu's (2020) accumulated local effects: each row moves only across its own bin."""
    values, variable = fit.data.observed(name), fit.data.variables[name]
    if variable.levels:
        grid = np.arange(len(variable.levels))
        shares = np.bincount(values.astype(int)) / len(values)

        def curve(fit: Fit) -> np.ndarray:
            return _average_changes(fit, [{name: code} for code in (0, *grid)])
    else:
        rows = np.argsort(values, kind="stable")[evenly(len(values), len(fit.some_rows(ROWS)))]
        grid = np.unique(values[rows][evenly(len(rows), points)])
        if len(grid) == 1:
            raise ValueError(f"{name!r} is constant, so it has no effect to show")
        bins = np.maximum(np.searchsorted(grid, values[rows]), 1) - 1
        counts = np.bincount(bins)
        shares = np.convolve(counts, [0.5, 0.5]) / len(rows)

        def curve(fit: Fit) -> np.ndarray:
            local = row_changes(fit, name, rows, grid[bins], grid[bins + 1])
            steps = np.add.reduceat(local, np.cumsum(counts) - counts, axis=1) / counts
            return np.pad(steps.cumsum(axis=1), ((0, 0), (1, 0)))

    def centred(fit: Fit) -> np.ndarray:
        effects = curve(fit)
        return effects - (effects @ shares)[:, None]

    found = fit.estimate(centred, alpha)
    shown = [variable.show(float(value)) for value in grid]
    return pd.DataFrame({"value": shown, "effect": found["estimate"], "lower": found["lower"], "upper": found["upper"]})
