"""What can be wrong with a table whose cells could all be read."""

import re

import numpy as np

from .._base.messages import listing, warn
from .._contract.inputs import MAX_BLOCK, MAX_LINEAR
from .covariates import Covariates
from .dataset import Dataset
from .encoder import Encoder
from .limits import MAX_LEVELS, MAX_SIZE
from .variables import Variable

_UNNAMED = re.compile(r"Unnamed: \d+|\s*")
_IDENTIFIER = re.compile(r"(?i:index|level_0|#|no\.?|nr|row(?:.?n\w*)?|obs|id|.*[ _.]id)|.*[a-z]I[Dd]")
_LEAVE_OUT = "leave it out, or read the file with index_col="


def check_variable(variable: Variable, values: np.ndarray, unchosen: bool) -> None:
    """Refuse row identifiers and factors with too many levels. `unchosen` columns came in with all the others."""
    name, levels, rows = variable.name, len(variable.levels), len(values)
    if levels == rows or levels > max(rows / 2, 10):
        raise ValueError(
            f"column {name!r} has {levels} levels in {rows} rows, like an identifier; drop it or pass it as groups"
        )
    if levels > MAX_LEVELS:
        raise ValueError(f"column {name!r} has {levels} levels; the limit is {MAX_LEVELS}. Pass it as groups")
    if levels or not unchosen:
        return
    if _UNNAMED.fullmatch(name):
        raise ValueError(f"column {name!r} has no name, like a file's row labels; {_LEAVE_OUT}")
    if _IDENTIFIER.fullmatch(name) and not (values % 1).any() and len(np.unique(values)) == rows:
        raise ValueError(f"column {name!r} has its own whole number in each row, like an identifier; {_LEAVE_OUT}")
    if values[0] in (0, 1) and values[-1] == values[0] + rows - 1 and (np.diff(values) == 1).all():
        warn(f"column {name!r} counts the rows; if it is an identifier, leave it out")


def check_totals(name: str, y: np.ndarray, values: np.ndarray, complete: np.ndarray) -> None:
    """Refuse a first or last complete row that sums the others, in the response and in another column."""
    for row in (int(np.argmax(complete)), len(complete) - 1 - int(np.argmax(complete[::-1]))):
        if _is_total(y, row) and any(_is_total(column, row) for column in values.T[:50]):
            raise ValueError(
                f"row {row + 1} of the table holds totals: in column {name!r} it is the sum of the other rows. Drop it"
            )


def _is_total(column: np.ndarray, row: int) -> bool:
    others = np.nansum(column) - column[row]
    return bool(np.count_nonzero(column) > 3 and abs(column[row] - others) < 2e-3 * abs(others))


def check_row_by_row(side: Covariates) -> None:
    """Refuse a term such as I(x - x.mean()), which would mean something else on new rows."""
    if side.encoder.expressions is None:
        return
    rows = np.linspace(0, len(side.values) - 1, 3).astype(int)
    alone = np.vstack([side.encoder.encode(side.values[[row]]) for row in rows])
    tolerance = 1e-8 * np.abs(side.range).max(axis=0)
    if (differs := ~(np.abs(alone - side.matrix[rows]) <= tolerance).all(axis=0)).any():
        raise ValueError(
            f"a row's value of {side.encoder.columns[int(np.argmax(differs))]!r} depends on the other rows, so new "
            "rows could not be predicted; use center() or scale(), or compute it as a column of the data"
        )


def check_dataset(dataset: Dataset) -> None:
    """The checks that every way in ends with."""
    if np.ptp(dataset.y) == 0:
        raise ValueError(f"the response {dataset.response.name!r} is constant, so there is nothing to explain")
    if dataset.weights is not None and (dataset.weights <= 0).any():
        name = dataset.named.get("weights")
        raise ValueError(f"weights{f' (column {name!r})' if name else ''} must be positive; drop rows of weight 0")
    if dataset.groups is not None and not 1 < len(dataset.group_labels) < len(dataset.y):
        raise ValueError(
            f"groups has {len(dataset.group_labels)} distinct labels in {len(dataset.y)} rows; random intercepts "
            "need at least two groups, and some with more than one row"
        )
    if not dataset.columns:
        raise ValueError("the model has no predictors for its indices")
    check_blocks(dataset.exog.encoder)
    for name in dataset.exog.encoder.position.keys() & dataset.linear.encoder.position.keys():
        own = dataset.exog.values[:, dataset.exog.encoder.position[name]]
        if not np.array_equal(own, dataset.observed(name)):
            raise ValueError(f"the predictors and linear have different columns of the same name, {name!r}")
    _check_sizes([dataset.response.name], dataset.y.min(keepdims=True), dataset.y.max(keepdims=True))
    for side in (dataset.exog, dataset.linear):
        _check_sizes(side.encoder.columns, *side.range)
    _check_linear(dataset.linear)
    lowest, highest = dataset.exog.range
    if constant := [dataset.columns[j] for j in np.flatnonzero(lowest == highest)]:
        if len(constant) == len(dataset.columns):
            raise ValueError(f"every predictor is constant: {listing(constant)}")
        warn(f"column {listing(constant)} is constant, and will never be selected")


def _check_sizes(names: list[str], lowest: np.ndarray, highest: np.ndarray) -> None:
    """Squares of such numbers overflow, or vanish."""
    size = np.maximum(-lowest, highest)
    if (extreme := (size > MAX_SIZE) | ((size > 0) & (size < 1 / MAX_SIZE))).any():
        j = int(np.argmax(extreme))
        raise ValueError(f"column {names[j]!r} has values of size {size[j]:.0e}; change its units")


def check_blocks(encoder: Encoder) -> None:
    """Refuse a factor with more columns than can enter an index together."""
    for term in encoder.terms:
        if term.is_factor and term.stop - term.start > MAX_BLOCK:
            raise ValueError(f"the term {term.name!r} has {term.stop - term.start} columns; the limit is {MAX_BLOCK}")


def _check_linear(linear: Covariates) -> None:
    names, rows = linear.encoder.columns, len(linear.values)
    if not names:
        return
    if len(names) > (limit := min(MAX_LINEAR, rows - 2)):
        raise ValueError(f"linear has {len(names)} columns; with {rows} rows the limit is {limit}")
    lowest, highest = linear.range
    if constant := [names[j] for j in np.flatnonzero(lowest == highest)]:
        raise ValueError(f"the linear column {listing(constant)} is constant; the model has an intercept already")
    centred = linear.matrix - linear.matrix.mean(axis=0)
    unexplained = np.abs(np.diag(np.linalg.qr(centred, mode="r"))) / np.linalg.norm(centred, axis=0)
    if (unexplained < 1e-7).any():
        name = names[int(np.argmax(unexplained < 1e-7))]
        raise ValueError(f"the linear column {name!r} is a combination of those before it; leave it out")
