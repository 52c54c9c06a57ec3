"""What moving a variable does to the response, averaged over training rows and over every number of indices."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._arguments import between
from .._data import Dataset
from .fit import Fit, equal_tails
from .inclusion import draws_using, variable_inclusion

DRAWS = 1000
ROWS = 1000
MOST_VARIABLES = 200


def average_changes(fit: Fit, settings: Sequence[Mapping[str, Any]]) -> np.ndarray:
    """Draws by later settings: the mean response over training rows at each, less that at the first."""
    rows, draws = fit.some_rows(ROWS), fit.draws(DRAWS)
    result = np.zeros((len(draws), len(settings) - 1))
    moved = draws_using(fit, {name for setting in settings for name in setting})[draws]
    if moved.any():
        means = [fit.responses(fit.data.rows_at(rows, setting), draws[moved]).mean(axis=1) for setting in settings]
        result[moved] = np.column_stack(means[1:]) - means[0][:, None]
    return result


def row_changes(fit: Fit, name: str, rows: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Draws by rows: the change in the response as one variable goes from each row's `start` to its `end`."""
    draws = fit.draws(DRAWS)
    result, moved = np.zeros((len(draws), len(rows))), draws_using(fit, [name])[draws]
    if moved.any():
        before, after = (fit.responses(fit.data.rows_at(rows, {name: at}), draws[moved]) for at in (start, end))
        result[moved] = after - before
    return result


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
    names = [str(name) for name in ([variables] if np.isscalar(variables) else variables)]
    for name in names:
        fit.data.observed(name)
    return names


def effect_table(fit: Fit, variables: Any, alpha: float) -> pd.DataFrame:
    inclusion, rows = variable_inclusion(fit), []
    for name in chosen_variables(fit, variables):
        values, show = typical_values(fit.data, name), fit.data.variables[name].show
        found = fit.estimate(partial(average_changes, settings=[{name: value} for value in values]), alpha)
        for end, *numbers in zip(values[1:], *found.values(), strict=True):
            rows.append((name, show(values[0]), show(end), *numbers, inclusion[name]))
    return pd.DataFrame(rows, columns=["variable", "from", "to", "change", "se", "lower", "upper", "inclusion"])


def contrast(fit: Fit, a: Any, b: Any, alpha: float) -> pd.Series:
    settings = [_coded(fit.data, b, "b"), _coded(fit.data, a, "a")]
    values = average_changes(fit, settings)[:, 0]
    estimate = (values if fit.is_sampled else average_changes(fit.point, settings)).mean()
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
