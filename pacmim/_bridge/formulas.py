"""Fits whose formula only R can evaluate: R's design matrices in, and questions in terms of the variables."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import pacmim

from .._data import Dataset, ReadyMatrix, from_ready
from .._data.covariates import Covariates
from .._data.dates import as_dates
from .._data.lags import Lags, Past
from .._data.pooling import suits_pooling
from .._data.read.checks import check_variable, warn_of_empty
from .._data.read.design import design_of
from .._data.read.limits import check_block, check_size
from .._data.read.tables import require_columns
from .._data.variables import not_numbers, read_variable, unknown_levels
from .._storage.archive import loads
from .wire import State


def check_labels(columns: pd.DataFrame, alone: Any = (), optional: Any = ()) -> list[str] | None:
    """Refuse, before R expands them into dummies, identifiers and text that is not a factor's. Says which to pool.

    Those that are `alone` have one term and no other part. No option asks for the columns of the `optional` ones.
    """
    pooled = []
    for name, column in columns.items():
        variable, values = read_variable(str(name), column)
        if variable.kind == "date":
            raise ValueError(f"column {name!r} holds dates as text; convert it with as.Date() or factor()")
        if not variable.levels and variable.kind == "number":
            raise ValueError(f"column {name!r} holds numbers as text; convert it with as.numeric() or factor()")
        if name in alone and suits_pooling(values, name in optional):
            pooled.append(str(name))
        check_variable(replace(variable, is_pooled=name in pooled), values, unchosen=False)
    return pooled or None


def choose_columns(names: list[str], are_empty: np.ndarray) -> list[str]:
    """Of the columns that `.` stands for, those to use."""
    require_columns(pd.DataFrame(columns=names), names, "data")
    warn_of_empty({name for name, is_empty in zip(names, are_empty, strict=True) if is_empty})
    return [name for name, is_empty in zip(names, are_empty, strict=True) if not is_empty]


def refuse_new_labels(name: str, levels: list[str] | None, labels: list[str]) -> None:
    """Refuse labels of new rows that R could not match to the fit's levels, or where the fit had numbers."""
    if levels is None:
        raise not_numbers(name, labels)
    raise unknown_levels(name, labels, levels)


def text_dates(columns: pd.DataFrame) -> pd.DataFrame:
    """Those of these columns of text that are dates."""
    found = {name: as_dates(str(name), column) for name, column in columns.items()}
    return pd.DataFrame({name: dates for name, dates in found.items() if dates is not None})


def check_widths(terms: list[str], widths: np.ndarray, are_factors: np.ndarray, rows: int) -> None:
    """Refuse, before R builds them, terms with too many columns."""
    for term, width, is_factor in zip(terms, widths, are_factors, strict=True):
        if is_factor:
            check_block(term, int(width))
    check_size(rows, int(widths.sum()), "the formula's design matrix")


def lagged(
    table: pd.DataFrame, lags: dict[str, Any], order: dict[str, str] | None, stored: str | None
) -> dict[str, Any]:
    """The columns of lags: of training rows, or with a fit's `stored` past of new ones."""
    design = design_of({what: [table[name]] for what, name in (order or {}).items()})
    if stored is None:
        past = Past.of({name: Lags(name, most).max_lag for name, most in lags.items()}, design)
        columns, unreached = past.for_training(table, design, "data")
    else:
        past = Past.from_payload(json.loads(stored))
        past.check_new_times(design)
        columns, unreached = past.lagged(table, design, "newdata")
    return {"columns": columns, "unreached": unreached, "past": json.dumps(past.to_payload())}


def read_dataset(exog: dict[str, Any], linear: dict[str, Any] | None, offset: Any, **others: Any) -> Dataset:
    if past := others.pop("past", None):
        others["past"] = Past.from_payload(json.loads(past)), None
    others["slopes"] = _variables(others.get("slopes") or {})
    offset = _ready(offset) if isinstance(offset, dict) else offset
    return from_ready(exog=_ready(exog), linear=_ready(linear) if linear else None, offset=offset, **others)


def _ready(side: dict[str, Any]) -> ReadyMatrix:
    values, dates = _variables(side["values"]), side.get("dates") or {}
    return ReadyMatrix(
        side["matrix"], side["columns"], side["terms"], side["factors"], values, dates, side.get("pooled") or ()
    )


def _variables(by_term: dict[str, Any]) -> dict[str, pd.Series]:
    return {term: pd.Series(given["values"], name=given["name"]) for term, given in by_term.items()}


def data_of(results: Any) -> Dataset:
    return results._fit.data if isinstance(results, pacmim.MultiIndexResults) else results._data


def by_variables(results: Any, terms: dict[str, dict[str, np.ndarray]]) -> Any:
    """A copy that reads new rows as variables. `terms` has R's values of terms such as log(x), at more values of x."""
    data = results._fit.data
    sides: dict[str, Any] = {
        name: _lengthened(side, terms) for name in ("exog", "linear", "offset_term") if (side := getattr(data, name))
    }
    sides["groupings"] = tuple(replace(groups, slopes=_lengthened(groups.slopes, terms)) for groups in data.groupings)
    return type(results)(replace(results._fit, data=replace(data, **sides)))


def _lengthened(side: Covariates, terms: dict[str, dict[str, np.ndarray]]) -> Covariates:
    longer = list(side.encoder.terms)
    for k, term in enumerate(longer):
        if term.name in terms and term.grid is not None and term.table is not None:
            grid, first = np.unique(np.r_[term.grid, terms[term.name]["grid"]], return_index=True)
            longer[k] = term._replace(grid=grid, table=np.vstack([term.table, terms[term.name]["table"]])[first])
    return Covariates(replace(side.encoder, terms=longer, matching="names"), side.values, side.matrix)


def variables_table(data: Dataset, columns: pd.DataFrame, **matrices: np.ndarray) -> pd.DataFrame:
    """R's `columns`, with those of its design matrices that are variables in their own right."""
    parts = []
    for name, matrix in matrices.items():
        encoder = getattr(data, name).encoder
        own = {encoder.variables[term.variables[0]].name for term in encoder.terms if term.rule in ("copy", "cycle")}
        parts.append(pd.DataFrame(matrix, columns=encoder.given_columns).filter(sorted(own)))
    table = pd.concat([*parts, columns], axis=1)
    return table.loc[:, ~table.columns.duplicated()]


def shift(before: Any, after: Any) -> Any:
    """An R function of a column, from its values. Imputed numbers lie between those, and are interpolated."""
    from scipy.interpolate import make_interp_spline

    if isinstance(before, list):
        return lambda column: column.astype(str).map(dict(zip(before, after, strict=True)))
    return make_interp_spline(before, after, k=1) if len(before) > 1 else lambda _: after[0]


def for_python(state: State) -> Any:
    """The fit, set to read new rows as tables of its variables, unless only R can compute one of its terms."""
    results = loads(state.data)
    data = data_of(results)
    encoders = [side.encoder for side in (data.exog, data.linear) if side.encoder.matching == "encoded"]
    if all(
        term.rule != "table" or each.variables[term.variables[0]].levels for each in encoders for term in each.terms
    ):
        for encoder in encoders:
            encoder.matching = "names"
    return results
