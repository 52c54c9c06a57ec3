"""A Dataset from arrays, tables or a formula: read the columns, keep the complete rows, encode, check."""

from typing import Any

import numpy as np
import pandas as pd

from .._base.messages import listing, warn
from . import checks
from .covariates import Covariates, Groups
from .dataset import Dataset
from .encoder import Encoder
from .formulas import Parser, Terms, unalias
from .limits import MIN_ROWS
from .new_rows import infinite_columns
from .reader import Reader, Source, read_array
from .tables import as_frame, is_table, row_labels, subset_rows, without_r
from .variables import Variable, drop_unused_levels, read_labels, read_numbers, read_variable


def from_arrays(
    endog: Any,
    exog: Any,
    *,
    linear: Any = None,
    weights: Any = None,
    offset: Any = None,
    groups: Any = None,
    missing: str = "raise",
) -> Dataset:
    """Where `exog` is a table, the other arguments may name columns of it, which then leave the predictors."""
    exog, extras = without_r(exog), {"weights": weights, "offset": offset, "groups": groups}
    labels = row_labels(exog)
    if isinstance(exog, pd.Series):
        exog = exog.to_frame("x1" if exog.name is None else exog.name)
    if is_table(exog):
        reader = Reader(as_frame(exog, "exog"), labels, "exog")
        linear_source = reader.linear(linear)
        taken = _taken(linear_source, extras)
        names = [name for name in reader.frame.columns if name not in taken]
        source = reader.source(Terms.of_columns(names, chosen=False))
    else:
        source = read_array(exog, "x", "exog")
        reader = Reader(pd.DataFrame(index=pd.RangeIndex(len(source.values))), None, "exog")
        linear_source = reader.linear(linear)
    column = reader.column(endog, "endog", by_name=False)
    name = "y" if column.name is None else str(column.name)
    variable, y = read_variable(name, column)
    if name in reader.frame.columns and name in source.names:
        twin = source.values[:, source.names.index(name)]
        if np.array_equal(twin, y, equal_nan=True):
            raise ValueError(f"the response {name!r} is also a column of exog; leave it out")
    response = Source(Terms.of_columns([name]), [variable], y[:, None].copy())
    labels = row_labels(endog) if labels is None else labels
    return _assemble(response, source, linear_source, reader, extras, labels, missing)


def from_formula(
    formula: str,
    data: Any,
    subset: Any = None,
    *,
    linear: Any = None,
    weights: Any = None,
    offset: Any = None,
    groups: Any = None,
    missing: str = "drop",
) -> Dataset:
    """Functions and constants in the formula are looked up in the nearest calling scope outside pacmim."""
    data, extras = without_r(data), {"weights": weights, "offset": offset, "groups": groups}
    frame = as_frame(data, "data")
    reader = Reader(frame, row_labels(data), "data", None if subset is None else subset_rows(frame, subset))
    parser = Parser(frame)
    response, right_side = parser.split(formula)
    linear_source = reader.linear(linear, parser, set(response.names.values()))
    terms = parser.terms(right_side, {*response.names.values(), *_taken(linear_source, extras)})
    name = unalias(response.terms[0][0], response.names)
    if response.terms[0] in terms.terms or name in linear_source.names:
        raise ValueError(f"the response {name!r} is also among the predictors; leave it out")
    labels = reader.chosen(frame.index)
    dataset = _assemble(reader.source(response), reader.source(terms), linear_source, reader, extras, labels, missing)
    dataset.formula = " ".join(formula.split())
    return dataset


def _taken(linear_source: Source, extras: dict[str, Any]) -> set[str]:
    """The columns that have another part to play, by name or as a Series or table that carries the name."""
    named = {str(given if isinstance(given, str) else getattr(given, "name", "")) for given in extras.values()} - {""}
    return named.union(linear_source.names if linear_source.matching == "names" else ())


def _assemble(
    response: Source,
    exog: Source,
    linear: Source,
    reader: Reader,
    extras: dict[str, Any],
    labels: pd.Index | None,
    missing: str,
) -> Dataset:
    if missing not in ("raise", "drop"):
        raise ValueError(f"missing must be 'raise' or 'drop', not {missing!r}")
    named = {what: given for what, given in extras.items() if isinstance(given, str)}
    columns, group_labels = {}, ()
    for what, given in extras.items():
        if what == "groups" and given is not None:
            columns[what], group_labels = read_labels(reader.column(given, what))
        elif given is not None:
            columns[what] = read_numbers(named.get(what, what), reader.column(given, what))
    parts = [(source.values, source.names) for source in (response, exog, linear)]
    parts += [(column[:, None], [named.get(what, what)]) for what, column in columns.items()]
    keep = _complete_rows(parts, missing)
    checks.check_totals(response.names[0], response.values[:, 0], exog.values, keep)

    def encode() -> tuple[Covariates, ...]:
        return _response_covariates(response, keep), exog.covariates(keep), linear.covariates(keep)

    sides = encode()
    computed = [(side.matrix, side.encoder.columns) for side in sides if side.encoder.expressions]
    if computed and not (defined := _complete_rows(computed, missing)).all():
        undefined = [names[j] for matrix, names in computed for j in np.flatnonzero(np.isnan(matrix).any(axis=0))]
        warn(f"{listing(undefined)} is undefined in {np.count_nonzero(~defined)} rows, which were dropped")
        keep[keep] = defined
        sides = encode()
    for side in sides[1:]:
        checks.check_row_by_row(side)

    dataset = Dataset(
        *_response(sides[0]),
        exog=sides[1],
        linear=sides[2],
        labels=None if labels is None else labels[keep],
        dropped=int(np.count_nonzero(~keep)),
        named=named,
    )
    dataset.weights, dataset.offset = (
        columns[what][keep] if what in columns else None for what in ("weights", "offset")
    )
    if "groups" in columns:
        groups = Groups.intercepts(named.get("groups", "groups"), group_labels, columns["groups"][keep].astype(int))
        dataset.groupings = (groups.without_unused(),)
    if "offset" in named:
        dataset.offset_term = Covariates(Encoder.of_numbers([named["offset"]]), columns["offset"][keep, None])
    checks.check_dataset(dataset)
    return dataset


def _complete_rows(parts: list[tuple[np.ndarray, list[str]]], missing: str) -> np.ndarray:
    complete = np.ones(len(parts[0][0]), dtype=bool)
    gaps: dict[str, int] = {}
    for values, names in parts:
        with np.errstate(all="ignore"):
            suspects = np.flatnonzero(~np.isfinite(values.sum(axis=0)))
        for j in suspects:
            if infinite_columns(values[:, j : j + 1], [names[j]]):
                raise ValueError(f"column {names[j]!r} has infinite values")
            absent = np.isnan(values[:, j])
            if not absent.any():
                raise ValueError(f"column {names[j]!r} has values too large to compute with; change its units")
            gaps[names[j]] = int(absent.sum())
            complete &= ~absent
    if gaps and missing == "raise":
        raise ValueError(f"column {listing(gaps)} has missing values; pass missing='drop' to fit the complete rows")
    if complete.sum() < MIN_ROWS:
        worst = max(gaps, key=gaps.__getitem__, default=None)
        cause = "" if worst is None else f"; column {worst!r} is missing or undefined in {gaps[worst]}"
        raise ValueError(f"a fit needs at least {MIN_ROWS} complete rows, and there are {complete.sum()}{cause}")
    return complete


def _response_covariates(response: Source, keep: np.ndarray) -> Covariates:
    variable = response.variables[0]
    if variable.levels and response.terms.terms[0][0] in response.terms.names:
        levels = drop_unused_levels(variable, response.values[keep, 0])[0].levels
        if len(levels) > 2:
            raise ValueError(
                f"the response {variable.name!r} must hold numbers or two classes, but has {listing(levels)}"
            )
    return response.covariates(keep)


def _response(side: Covariates) -> tuple[np.ndarray, Variable]:
    term = side.encoder.terms[0]
    if side.matrix.shape[1] != 1:
        raise ValueError(f"the response {term.name!r} must be one column, not {side.matrix.shape[1]}")
    y = np.array(side.matrix[:, 0])
    if not np.isfinite(y).all():
        raise ValueError(f"the response {term.name!r} has missing or infinite values")
    return y, side.encoder.variables[0] if term.rule == "table" else Variable(term.name)
