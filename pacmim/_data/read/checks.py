"""What can be wrong with a table whose cells could all be read."""

import re
from typing import Any

import numpy as np

from ..._base.messages import Message, Term, listing, warn
from ..._contract.inputs import MAX_BLOCK, MAX_LINEAR
from ..covariates import Covariates
from ..dataset import WEIGHTS, Dataset
from ..encoder import Encoder
from ..formula.parse import ALIAS
from ..variables import Variable, not_a_number
from .limits import MAX_LEVELS, MAX_SIZE, MIN_ROWS, check_block

_UNNAMED = re.compile(r"Unnamed: \d+|\s*")
_IDENTIFIER = re.compile(r"(?i:index|level_0|#|no\.?|nr|row(?:.?n\w*)?|obs|id|.*[ _.]id)|.*[a-z]I[Dd]")
_LEAVE_OUT = Term("leave it out, or read the file with index_col=", "leave it out")
_SUMMARY_ROWS = 4  # a total, a mean, a spread and a count
_WILD = 200


def check_variable(variable: Variable, values: np.ndarray, unchosen: bool, units: float | None = None) -> None:
    """Refuse row identifiers and factors with too many levels. `unchosen` columns came in with all the others."""
    name, levels, rows = variable.name, len(variable.levels), len(values)
    units = rows if units is None else units
    if levels == units or levels > max(units / 2, 10):
        raise ValueError(
            f"column {name!r} has {levels} levels in {rows} rows, like an identifier; drop it or pass it as groups"
        )
    if levels > MAX_LEVELS:
        raise ValueError(f"column {name!r} has {levels:,} levels; the limit is {MAX_LEVELS:,}. Pass it as groups")
    if levels > MAX_BLOCK and not variable.is_pooled:
        raise ValueError(
            f"column {name!r} has {levels:,} levels; the limit is {MAX_BLOCK}, unless it is one term among the "
            "predictors and has no other part in the model"
        )
    if levels or not unchosen or variable.kind == "date":
        return
    if _UNNAMED.fullmatch(name):
        raise ValueError(Message(f"column {name!r} has no name, like a file's row labels; ", _LEAVE_OUT))
    if _IDENTIFIER.fullmatch(name) and not (values % 1).any() and len(np.unique(values)) == rows:
        cause = f"column {name!r} has its own whole number in each row, like an identifier; "
        raise ValueError(Message(cause, _LEAVE_OUT))
    if values[0] in (0, 1) and values[-1] == values[0] + rows - 1 and (np.diff(values) == 1).all():
        warn(f"column {name!r} counts the rows; if it is an identifier, leave it out")


def refuse_dates(sources: list[Any]) -> None:
    """Where they can be no predictor."""
    for variable in (variable for source in sources for variable in source.variables):
        if variable.kind == "date":
            raise not_a_number(variable.name)


def warn_of_empty(names: set[str]) -> None:
    if names:
        warn(f"column {listing(sorted(names))} is empty, and was left out")


def check_totals(name: str, y: np.ndarray, values: np.ndarray, complete: np.ndarray) -> None:
    """Refuse a row at either end that sums those beyond it, in the response and in another column."""
    rows = np.flatnonzero(complete)
    depth = min(1 + len(rows) // 10, _SUMMARY_ROWS)
    ends = [(row, slice(row + 1, None)) for row in rows[:depth]] + [(row, slice(row)) for row in rows[-depth:]]
    for row, others in ends:
        if _is_total(y, row, others) and any(_is_total(column, row, others) for column in values.T[:50]):
            raise ValueError(
                f"row {row + 1} of the table holds totals: in column {name!r} it is the sum of the other rows. Drop it"
            )


def _is_total(column: np.ndarray, row: int, others: slice) -> bool:
    total = np.nansum(column[others])
    return bool(np.count_nonzero(column[others]) > 2 and abs(column[row] - total) < 2e-3 * abs(total))


def zero_weights(columns: dict[str, np.ndarray], named: dict[str, str], wanted: np.ndarray) -> dict[str, np.ndarray]:
    """The rows in which each kind of weight is 0, once the weights are known to be sound in the `wanted` rows."""
    kinds, zeros = [what for what in WEIGHTS if what in columns], {}
    if "freq_weights" in kinds and "sample_weights" in kinds:
        raise ValueError(
            "freq_weights and sample_weights conflict: one says that rows were seen many times, the other that each "
            "stands for many that were not. Pass one"
        )
    if len(kinds) == 2 and np.ptp(columns["weights"]) > 0 and (columns["weights"] == columns[kinds[1]]).all():
        raise ValueError(
            f"weights and {kinds[1]} conflict: they are the same column, which would count twice. Pass one"
        )
    for what in kinds:
        own, name = columns[what][wanted], named.get(what, what)
        subject = what if name == what else f"{what} (column {name!r})"
        if (own < 0).any() or (len(own) and not (own > 0).any()):
            found = f"{np.count_nonzero(own < 0)} are negative" if (own < 0).any() else "all are 0"
            raise ValueError(f"{subject} must be positive, or 0 in rows to leave out, but {found}")
        if what != "weights" and np.isnan(own).any():
            raise ValueError(f"{subject} must be finite, but {np.count_nonzero(np.isnan(own))} are missing")
        if what == "freq_weights" and (own % 1).any():
            raise ValueError(f"{subject} must be whole numbers, as they count rows; for a survey's, use sample_weights")
        if (columns[what] == 0).any():
            zeros[name] = columns[what] == 0
    return zeros


def check_row_by_row(side: Covariates) -> None:
    """Refuse a term such as I(x - x.mean()), which would mean something else on new rows."""
    if (name := dependent_column(side)) is not None:
        raise ValueError(
            f"a row's value of {name!r} depends on the other rows, so new rows could not be predicted; "
            "use center() or scale(), or compute it as a column of the data"
        )


def dependent_column(side: Covariates) -> str | None:
    """One that changes when rows are taken alone, or with those of the lowest or highest third of a variable."""
    if (expressions := side.encoder.expressions) is None:
        return None
    length, code = (
        len(side.values),
        " ".join(each for term in expressions.terms for each in term if "(" in each or " " in each),
    )
    samples = [np.array([row]) for row in (0, length // 2, length - 1)]
    for alias in list(dict.fromkeys(ALIAS.findall(code)))[:20]:
        order = np.argsort(side.observed(expressions.names[alias]))
        third = np.linspace(0, length // 3, min(30, length // 3 + 1)).astype(int)
        samples += [order[:1], order[-1:], order[third], order[-1 - third]]
    tolerance = 1e-8 * np.fmax.reduce(np.abs(side.matrix), axis=0)
    for rows in samples:
        alone = side.encoder.encode(side.values[rows])
        if (differs := ~(np.abs(alone - side.matrix[rows]) <= tolerance).all(axis=0)).any():
            return side.encoder.columns[int(np.argmax(differs))]
    return None


def check_dataset(dataset: Dataset) -> None:
    """The checks that every way in ends with."""
    _check_response(dataset)
    check_blocks(dataset.exog.encoder)
    for name in dataset.exog.encoder.position.keys() & dataset.linear.encoder.position.keys():
        if not np.array_equal(dataset.exog.observed(name), dataset.linear.observed(name)):
            raise ValueError(f"the predictors and linear have different columns of the same name, {name!r}")
    for side in (dataset.exog, dataset.linear, *(groups.slopes for groups in dataset.groupings)):
        _check_sizes(side.encoder.columns, *side.range)
    for what in ("offset", *WEIGHTS):
        if (column := getattr(dataset, what)) is not None and (size := np.abs(column).max()) > MAX_SIZE:
            raise ValueError(f"{what} has values of size {size:.0e}; the limit is {MAX_SIZE:.0e}")
    _check_linear(dataset.linear, dataset.units)
    lowest, highest = dataset.exog.range
    if constant := [dataset.columns[j] for j in np.flatnonzero(lowest == highest)]:
        if len(constant) == len(dataset.columns):
            raise ValueError(f"every predictor is constant: {listing(constant)}")
        warn(f"column {listing(constant)} is constant, and will never be selected")


def _check_response(dataset: Dataset) -> None:
    are_several = dataset.y.ndim == 2 and not dataset.is_censored
    names = list(dataset.outcomes) if are_several else [dataset.response.name]
    y = dataset.y if are_several else dataset.y.reshape(len(dataset.y), -1)[:, :1]
    if (constant := np.ptp(y, axis=0) == 0).any():
        raise ValueError(
            f"the response {names[int(np.argmax(constant))]!r} is constant, so there is nothing to explain"
        )
    _check_sizes(names, y.min(axis=0), y.max(axis=0))
    if are_several and (twin := _combination(y)) is not None:
        raise ValueError(f"the response {names[twin]!r} is a combination of those before it; leave it out")


def warn_of_doubts(dataset: Dataset, unchosen: set[str]) -> None:
    """Of columns that can be fitted, but that may not be what the user meant."""
    side, names = dataset.exog, list(dataset.exog.encoder.position)
    for y in dataset.y.reshape(len(dataset.y), -1).T:
        for j in np.flatnonzero((side.values[:MIN_ROWS] == y[:MIN_ROWS, None]).all(axis=0)):
            if names[j] in unchosen and np.array_equal(side.values[:, j], y):
                warn(f"column {names[j]!r} is a copy of the response {dataset.response.name!r}; leave it out")
    for side in (dataset.exog, dataset.linear):
        sample, (lowest, highest) = side.matrix[:: max(len(side.values) // 50, 1)], side.range
        low, high = np.quantile(sample, [0.1, 0.9], axis=0)
        for j in np.flatnonzero((high > low) & (highest - lowest > _WILD * (high - low)))[:5]:
            column = side.matrix[:, j]
            distance = np.sort(np.abs(column - (low[j] + high[j]) / 2))[-2 - len(column) // 20 :]
            if (distance[1:] > _WILD * distance[:-1]).any():
                wild = lowest[j] if low[j] - lowest[j] > highest[j] - high[j] else highest[j]
                warn(
                    f"column {side.encoder.columns[j]!r} has the value {wild:.6g}, so far from the others that its "
                    "effect may be lost; check it, or transform the column"
                )


def _check_sizes(names: list[str], lowest: np.ndarray, highest: np.ndarray) -> None:
    """Squares of such numbers overflow, or vanish."""
    size = np.maximum(-lowest, highest)
    if (extreme := (size > MAX_SIZE) | ((size > 0) & (size < 1 / MAX_SIZE))).any():
        j = int(np.argmax(extreme))
        raise ValueError(f"column {names[j]!r} has values of size {size[j]:.0e}; change its units")


def check_blocks(encoder: Encoder) -> None:
    for term in encoder.terms:
        if term.is_factor:
            check_block(term.name, term.stop - term.start)


def _check_linear(linear: Covariates, units: int) -> None:
    if not (names := linear.encoder.columns):
        return
    if len(names) > (limit := min(MAX_LINEAR, units - 2, len(linear.values) - 1)):
        raise ValueError(f"linear has {len(names)} columns; with {len(linear.values)} rows the limit is {limit}")
    lowest, highest = linear.range
    if constant := [names[j] for j in np.flatnonzero(lowest == highest)]:
        raise ValueError(f"the linear column {listing(constant)} is constant; the model has an intercept already")
    if (twin := _combination(linear.matrix)) is not None:
        raise ValueError(f"the linear column {names[twin]!r} is a combination of those before it; leave it out")


def _combination(matrix: np.ndarray) -> int | None:
    """The first column that a constant and those before it explain."""
    centred = matrix - matrix.mean(axis=0)
    unexplained = np.abs(np.diag(np.linalg.qr(centred / np.linalg.norm(centred, axis=0), mode="r")))
    return int(np.argmax(unexplained < 1e-7)) if (unexplained < 1e-7).any() else None
