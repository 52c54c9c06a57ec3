"""What R can ask for. Each operation takes and returns values that `wire` carries."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import pacmim

from .._base.storage import Stored, loads
from .._base.summary import Summary
from .._data import Dataset, ReadyMatrix, from_ready
from .._data.checks import check_variable
from .._data.variables import read_variable
from .._results.structure import principal
from .wire import State
from .wording import in_r_terms


def check_labels(columns: pd.DataFrame) -> None:
    """Refuse, before R expands them into dummies, identifiers and text that is not a factor's."""
    for name, column in columns.items():
        variable, values = read_variable(str(name), column)
        if not variable.levels and variable.kind == "number":
            raise ValueError(f"column {name!r} holds numbers as text; convert it with as.numeric() or factor()")
        check_variable(variable, values, unchosen=False)


def _dataset(exog: dict[str, Any], linear: dict[str, Any] | None, named: dict[str, str], **others: Any) -> Dataset:
    def ready(side: dict[str, Any]) -> ReadyMatrix:
        values = {term: pd.Series(given["values"], name=given["name"]) for term, given in side["values"].items()}
        return ReadyMatrix(side["matrix"], side["columns"], side["terms"], side["factors"], values)

    data = from_ready(exog=ready(exog), linear=ready(linear) if linear else None, **others)
    data.named = named
    return data


def fit(data: dict[str, Any], model: dict[str, Any], options: dict[str, Any]) -> Stored:
    return pacmim.MultiIndex._from_dataset(_dataset(**data), **model).fit(**options)


def fit_hermite(data: dict[str, Any], options: dict[str, Any]) -> Stored:
    return pacmim.HermiteIndex._from_dataset(_dataset(**data)).fit(**options)


def member(state: State, steps: dict[str, dict[str, Any]]) -> Any:
    """Take each attribute in turn, and call those that are methods."""
    value = state.open()
    for name, arguments in steps.items():
        value = getattr(value, name)
        value = value(**arguments) if callable(value) else value
    return value


def summary(state: State, alpha: float) -> dict[str, str]:
    blocks = state.open().summary(alpha)._blocks
    reworded = Summary(
        [in_r_terms(line, True) for line in block] if isinstance(block, list) else block for block in blocks
    )
    return {"text": reworded.as_text(), "html": reworded.as_html(), "latex": reworded.as_latex()}


def _data_of(results: Any) -> Dataset:
    return results._fit.data if isinstance(results, pacmim.MultiIndexResults) else results._data


def describe(state: State) -> dict[str, Any]:
    """What R keeps beside the state."""
    results = state.open()
    data = _data_of(results)
    return {
        "response": data.response.name,
        "description": data.formula or f"{data.response.name} on {len(data.columns)} columns",
        "y": data.y,
        "factors": [name for name, variable in data.variables.items() if variable.kind == "factor"],
        "family": getattr(results, "family", "gaussian"),
    }


def observed(state: State, variable: str) -> np.ndarray:
    return _data_of(state.open()).observed(variable)


def direction_scores(state: State) -> pd.DataFrame:
    results = state.open()
    return principal.scores(results._fit).assign(fitted=np.asarray(results.fittedvalues))


def draws(state: State) -> pd.DataFrame:
    """The trace and the linear coefficients, named as `to_arviz` names them."""
    results = state.open()
    table = results.trace.rename(columns={"size": "model_size", "dim": "n_indices"}).reset_index()
    names = [f"linear[{name}]" for name in _data_of(results).linear.encoder.columns]
    return table.join(pd.DataFrame(results._fit.posterior.linear_coef, columns=names)) if names else table


def for_python(state: State) -> Any:
    """The fit, set to read new rows as tables of its variables, unless only R can compute one of its terms."""
    results = loads(state.data)
    data = _data_of(results)
    encoders = [side.encoder for side in (data.exog, data.linear) if side.encoder.matching == "encoded"]
    if all(
        term.rule != "table" or each.variables[term.variables[0]].levels for each in encoders for term in each.terms
    ):
        for encoder in encoders:
            encoder.matching = "names"
    return results


def _link(values: np.ndarray, reach: float) -> Callable[..., np.ndarray]:
    """An R function, from its values on an even grid from -reach to reach."""
    from scipy.interpolate import CubicSpline

    grid = np.linspace(-reach, reach, len(values))
    spline, exact = CubicSpline(grid, values), dict(zip(grid.tolist(), values, strict=True))
    return lambda z: exact[z] if isinstance(z, float) and z in exact else spline(z)


OPERATIONS: dict[str, Callable[..., Any]] = {
    **{function.__name__: function for function in (check_labels, fit, fit_hermite, member, summary)},
    **{function.__name__: function for function in (describe, observed, direction_scores, draws)},
    "save": lambda state, path: for_python(state).save(path),
    "load": pacmim.load,
    "bound": lambda name, arguments: getattr(pacmim.bounds, name)(**arguments),
    "truncated_link": lambda link, cutoff, z: pacmim.bounds.truncate_link(link, cutoff)(z),
}

CONSTRUCTORS: dict[str, Callable[..., Any]] = {
    "Prior": pacmim.Prior,
    "SteffenPrior": pacmim.SteffenPrior,
    "Quantile": pacmim.Quantile,
    "pair": lambda first, second: (first, second),
    "link": _link,
    "calculator": lambda name: getattr(pacmim.bounds, name),
}
