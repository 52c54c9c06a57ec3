"""What moving a variable does to the response, averaged over training rows and over every number of indices."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ..._base.arguments import between, switch
from ..._data import Dataset
from ..fit import Fit, equal_tails, evenly
from ..structure.inclusion import draws_using, variable_inclusion

DRAWS = 1000
_ROWS = 400
_MANY_ROWS, _FEW_DRAWS = 20_000, 20
MOST_VARIABLES = 200
Table = TypeVar("Table", pd.DataFrame, pd.Series)


def average_over_rows(
    fit: Fit, names: Iterable[str], width: int, means: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """`means(rows, draws)`, as draws by `width`, over the training rows; 0 in draws that use none of the variables.

    Every draw sees a sample of the rows. The sample's own error, which on a long table would exceed the posterior's
    spread, is nearly the same in all draws, so a few draws on many rows measure it and it is taken off.
    """
    draws = fit.draws(DRAWS if width <= 10 else DRAWS // 5)  # each of a factor's many levels is a pass over the rows
    result, moved = np.zeros((len(draws), width)), draws_using(fit, names)[draws]
    if moved.any():
        sample, many = fit.some_rows(_ROWS), fit.some_rows(_MANY_ROWS)
        values, few = means(sample, draws[moved]), evenly(moved.sum(), _FEW_DRAWS)
        if len(many) > len(sample):
            values += (means(many, draws[moved][few]) - values[few]).mean(axis=0)
        result[moved] = values
    return result


def average_changes(fit: Fit, settings: Sequence[Mapping[str, Any]]) -> np.ndarray:
    """Draws by later settings: the mean response over training rows at each, less that at the first."""

    def changes(rows: np.ndarray, draws: np.ndarray) -> np.ndarray:
        means = [fit.responses(fit.data.rows_at(rows, setting), draws).mean(axis=1) for setting in settings]
        return np.column_stack(means[1:]) - means[0][:, None]

    return average_over_rows(fit, {name for setting in settings for name in setting}, len(settings) - 1, changes)


def with_mcse(table: Table, is_wanted: Any) -> Table:
    """Tables are made with a Monte Carlo error, which users see only if they ask."""
    return table if switch(is_wanted, "mcse") else table.drop("mcse", axis=table.ndim - 1)


def row_changes(
    fit: Fit, name: str, rows: np.ndarray, draws: np.ndarray, start: np.ndarray, end: np.ndarray
) -> np.ndarray:
    """Draws by rows: the change in the response as one variable goes from each row's `start` to its `end`."""
    before, after = (fit.responses(fit.data.rows_at(rows, {name: at}), draws) for at in (start, end))
    return after - before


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
        for end, *numbers, mcse in zip(values[1:], *found.values(), strict=True):
            rows.append((name, show(values[0]), show(end), *numbers, inclusion[name], mcse))
    return pd.DataFrame(rows, columns=["variable", "from", "to", "change", "se", "lower", "upper", "inclusion", "mcse"])


def contrast(fit: Fit, a: Any, b: Any, alpha: float) -> pd.Series:
    settings = [_coded(fit.data, b, "b"), _coded(fit.data, a, "a")]
    values = average_changes(fit, settings)[:, 0]
    estimate = (values if fit.is_sampled else average_changes(fit.point, settings)).mean()
    numbers = [estimate, values.std(), *equal_tails(values, alpha), np.mean(values > 0), float(fit.mcse(values))]
    return pd.Series(numbers, ["estimate", "se", "lower", "upper", "prob_positive", "mcse"])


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
