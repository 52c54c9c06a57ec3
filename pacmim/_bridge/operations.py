"""What R can ask for. Each operation takes and returns values that `wire` carries."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import pacmim

from .._base.messages import listing
from .._contract.family import FAMILIES, Family
from .._data.formula.specials import refuse_specials
from .._results.checks import residuals
from .._results.scale import Scale
from .._results.structure import principal
from .._results.structure.parameters import coefficient_draws, coefficient_names
from .._storage.archive import Stored
from .._summary import Summary
from . import judging
from .formulas import (
    by_variables,
    check_labels,
    check_widths,
    choose_columns,
    data_of,
    for_python,
    lagged,
    read_dataset,
    refuse_new_labels,
    shift,
    text_dates,
    variables_table,
)
from .wire import State
from .wording import in_r_terms

_TRAITS = (
    "link",
    "parts",
    "is_discrete",
    "is_probability",
    "is_categorical",
    "is_censored",
    "has_noise_model",
    "weights_are_trials",
)


def fit(data: dict[str, Any], model: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """With its description, which saves a quick fit a second trip."""
    results = pacmim.MultiIndex._from_dataset(read_dataset(**data), **model).fit(**options)
    return {"state": results, "about": _describe(results)}


def fit_hermite(data: dict[str, Any], options: dict[str, Any]) -> Stored:
    return pacmim.HermiteIndex._from_dataset(read_dataset(**data)).fit(**options)


def member(state: State, steps: dict[str, dict[str, Any]], terms: Any = None, new: Any = None) -> Any:
    """Take each attribute in turn, and call those that are methods. `terms` and `new` are from R's formula."""
    value = state.open() if terms is None else by_variables(state.open(), terms)
    if new is not None:
        next(iter(steps.values()))["new"] = variables_table(data_of(value), **new)
    for name, arguments in steps.items():
        value = getattr(value, name)
        value = value(**arguments) if callable(value) else value
    return value


def summary(state: State, alpha: float) -> dict[str, str]:
    blocks = state.open().summary(alpha)._blocks
    reworded = Summary(list(map(in_r_terms, block)) if isinstance(block, list) else block for block in blocks)
    return {"text": reworded.as_text(), "html": reworded.as_html(), "latex": reworded.as_latex()}


def _describe(results: Any) -> dict[str, Any]:
    """What R keeps beside the state."""
    data = data_of(results)
    return {
        "response": data.response.name,
        "description": data.formula or f"{data.response.name} on {len(data.columns)} columns",
        "y": data.y,
        "factors": [name for name, variable in data.variables.items() if variable.kind == "factor"],
        "family": getattr(results, "family", "gaussian"),
        "traits": _traits(results),
    }


def _traits(results: Any) -> dict[str, Any]:
    data = data_of(results)
    posterior = results._fit.posterior if isinstance(results, pacmim.MultiIndexResults) else None
    return {name: getattr(posterior.family if posterior else Family, name) for name in _TRAITS} | {
        "nobs": getattr(results, "nobs", len(data.y)),
        "outcomes": list(map(str, data.outcomes)),
        "classes": list(map(str, data.response.levels)),
        "variables": list(data.variables),
        "blocks": data.exog.encoder.declared,
        "block_weights": {each.name: each.weights for each in results._fit.specification.blocks} if posterior else {},
        "grouped_by": [name for groups in data.groupings for name in groups.factors or [groups.name]],
        "draws": results._fit.size if posterior else 0,
        "chains": posterior.chains if posterior else 0,
    }


def counts_trials(family: Any) -> bool:
    """Whether two columns are successes and failures, and not two responses."""
    return isinstance(family, str) and FAMILIES.get(family, Family).weights_are_trials


def _family(name: str, link: str) -> str:
    """The family that one of R's own stands for."""
    kind = FAMILIES.get(name.lower())
    if kind and link in (kind.link, *kind.other_links):
        return kind.name
    remedy = f'write {name}("{kind.link}")' if kind else f"the families are {listing(FAMILIES, len(FAMILIES))}"
    raise ValueError(f"family {name} with the {link} link is not available; {remedy}")


def observed(state: State, variable: str) -> np.ndarray:
    return data_of(state.open()).observed(variable)


def training_table(state: State, names: list[str]) -> pd.DataFrame:
    rows = data_of(state.open()).population()
    return pd.DataFrame({name: rows.column(name, "a setting") for name in names})


def design(state: State) -> pd.DataFrame:
    data = data_of(state.open())
    table = pd.DataFrame(np.hstack([data.X, data.linear.matrix]), columns=data.columns + data.linear.encoder.columns)
    return table.loc[:, ~table.columns.duplicated()]


def direction_scores(state: State) -> pd.DataFrame:
    """With the fitted values: of the last outcome, if there are several."""
    results = state.open()
    fitted = np.asarray(results.fittedvalues)
    return principal.scores(results._fit).assign(fitted=fitted.reshape(len(fitted), -1)[:, -1])


def calibration(state: State) -> pd.DataFrame:
    return residuals.calibration(state.open()._fit)


def survival_by_risk(state: State) -> pd.DataFrame:
    curves = [
        pd.DataFrame({"third": third, "curve": kind, "time": curve.index, "survival": curve.to_numpy()})
        for third, pair in enumerate(residuals.survival_by_risk(state.open()._fit), 1)
        for kind, curve in zip(("observed", "fitted"), pair, strict=True)
    ]
    return pd.concat(curves, ignore_index=True)


def draws(state: State) -> pd.DataFrame:
    """The trace and the linear coefficients, named as `to_arviz` names them."""
    results = state.open()
    table = results.trace.rename(columns={"size": "model_size", "dim": "n_indices"}).reset_index()
    names = [f"linear[{name}]" for name in coefficient_names(results._fit)]
    return table.join(pd.DataFrame(coefficient_draws(results._fit), columns=names))


def _link(values: np.ndarray, reach: float) -> Callable[..., np.ndarray]:
    """An R function, from its values on an even grid from -reach to reach."""
    from scipy.interpolate import CubicSpline

    grid = np.linspace(-reach, reach, len(values))
    spline, exact = CubicSpline(grid, values), dict(zip(grid.tolist(), values, strict=True))
    return lambda z: exact[z] if isinstance(z, float) and z in exact else spline(z)


OPERATIONS: dict[str, Callable[..., Any]] = {
    **{function.__name__: function for function in (check_labels, counts_trials, fit, fit_hermite, member, summary)},
    **{function.__name__: function for function in (observed, training_table, design)},
    **{function.__name__: function for function in (direction_scores, calibration, survival_by_risk, draws)},
    **{function.__name__: function for function in (refuse_new_labels, check_widths, choose_columns, refuse_specials)},
    "describe": lambda state: _describe(state.open()),
    "row_weights": lambda state, kind: getattr(data_of(state.open()), kind),
    **{function.__name__: function for function in (judging.at_rows, judging.cross_validate, judging.compare)},
    "design_names": judging.design_names,
    "family": _family,
    "entries": lambda state: getattr(data_of(state.open()).design.entry, "values", None),
    "text_dates": text_dates,
    "lagged": lagged,
    "lag_names": lambda column, max_lag: pacmim.Lags(column, max_lag).columns,
    "axis_label": lambda state, which: Scale(which).label(state.open()._fit.data, state.open()._fit.family),
    "save": lambda state, path: for_python(state).save(path),
    "load": pacmim.load,
    "bound": lambda name, arguments: getattr(pacmim.bounds, name)(**arguments),
    "truncated_link": lambda link, cutoff, z: pacmim.bounds.truncate_link(link, cutoff)(z),
}

CONSTRUCTORS: dict[str, Callable[..., Any]] = {
    "Block": pacmim.Block,
    "Prior": pacmim.Prior,
    "SteffenPrior": pacmim.SteffenPrior,
    "Quantile": pacmim.Quantile,
    "pair": lambda first, second: (first, second),
    "link": _link,
    "shift": shift,
    "calculator": lambda name: getattr(pacmim.bounds, name),
}
