"""Scores, calibration and cross-validation, as R takes them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import pacmim

from .._base.arguments import seed_of, whole
from .._data.read.held_out import read_held_out
from .._results.fit import Fit
from .._results.predictions import simulation
from .formulas import by_variables, data_of, variables_table
from .wire import State


def at_rows(state: State, member: str, arguments: dict[str, Any], terms: Any, new: Any, response: Any) -> Any:
    """`terms` and `new` are as in `operations.member`, and R has computed any `response` of those rows."""
    results = state.open() if terms is None else by_variables(state.open(), terms)
    if new is not None:
        table = variables_table(data_of(results), **new)
        arguments["new"] = table if response is None else (response, table)
    if member in _DRAWS:
        return _DRAWS[member](results._fit, **arguments)
    if member == "certify":
        return results.certify(arguments.pop("new"), **arguments)
    return _with_time(getattr(results, member)(**arguments))


def predictive_draws(fit: Fit, count: Any, seed: Any, own_groups: bool, new: Any = None) -> np.ndarray:
    """Coded as rstantools has them."""
    rng, count = np.random.default_rng(seed_of(seed)), whole(count, "ndraws", 1)
    rows = simulation.with_weights(fit, fit.data.rows(new, own_groups=own_groups))
    simulation.require_room(count, len(rows.X))
    found = simulation.simulate(fit, rows, simulation.choose_draws(fit, count, rng), rng, own_groups)
    if fit.family.weights_are_trials and rows.weights is not None:
        return np.round(found * rows.spread(rows.weights))
    return found + fit.family.is_categorical


def log_densities(fit: Fit, count: Any, re_form: str, new: Any) -> np.ndarray:
    """Of the complete rows."""
    held = read_held_out(fit.data, new, "new", own_groups=re_form == "conditional")
    draws = fit.draws(whole(count, "ndraws", 1))
    blocks = fit.blocks(simulation.with_weights(fit, held.rows), draws, re_form)
    return np.hstack([fit._log_density(held.y[block.where], block, draws) for block in blocks])


_DRAWS: dict[str, Callable[..., np.ndarray]] = {each.__name__: each for each in (predictive_draws, log_densities)}


def cross_validate(state: State, arguments: dict[str, Any]) -> dict[str, Any]:
    """By the fit's own method, and at its temperature."""
    results = state.open()
    found = results.model.cross_validate(
        **{"method": results.method, "lam": results._fit.specification.lam} | arguments
    )
    labels, rows = data_of(results).labels, found.predictions.index
    positions = rows if labels is None or not labels.is_unique else labels.get_indexer(rows)
    predictions = found.predictions.reset_index(drop=True)
    return {"scores": _with_time(found.scores), "predictions": predictions, "rows": np.asarray(positions) + 1}


def design_names(state: State) -> list[str] | None:
    """The columns that say which new rows depend on each other."""
    return [name for _, column in data_of(state.open()).design.items() for name in column.names] or None


def compare(states: dict[str, State]) -> pd.DataFrame:
    return pacmim.compare(**{label: state.open() for label, state in states.items()})


def _with_time(table: pd.DataFrame) -> pd.DataFrame:
    """R's tables have no name for their columns, nor labels that repeat."""
    if table.columns.name is not None:
        table.insert(int("outcome" in table), "time", float(table.columns.name.removeprefix("time ")))
    return table.reset_index(drop=table.index.name is None)
