"""The fields of a `Design`, from a model's arguments and from new rows."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..._contract.design import FIELDS, Column, Design
from ..variables import read_groups, read_numbers, warn_of_doubtful_labels
from .tables import own_copy, require_columns
from .times import read_times

if TYPE_CHECKING:
    from .arguments import Reader


def _numbers(columns: list[pd.Series]) -> tuple[np.ndarray, tuple[Any, ...]]:
    return own_copy(read_numbers(str(columns[0].name), columns[0])), ()


def _labels(columns: list[pd.Series]) -> tuple[np.ndarray, tuple[Any, ...]]:
    for column in columns:
        warn_of_doubtful_labels(column)
    return read_groups(columns)


#: By kind: the values as floats, with NaN where one is missing, and any levels.
READERS: dict[str, Callable[[list[pd.Series]], tuple[Any, ...]]] = {
    "numbers": _numbers,
    "labels": _labels,
    "times": read_times,
}


def read_design(reader: "Reader", given: Mapping[str, Any], terms: Mapping[str, tuple[str, ...]]) -> Design:
    """Of every row, complete or not. `terms` has the columns that a formula gives to each field."""
    found = {what: [reader.column(name, what) for name in names] for what, names in terms.items()}
    for what, value in given.items():
        if what in found:
            raise ValueError(f"the formula gives {what} already, so it cannot be passed as well")
        column = reader.column(value, what)
        found[what] = [column.rename(what if column.name is None else str(column.name))]
    return design_of(found)


def design_of(columns: Mapping[str, list[pd.Series]]) -> Design:
    return Design(**{what: _column(what, own) for what, own in columns.items()})


def read_new_design(fitted: Design, frame: pd.DataFrame | None) -> Design:
    """The fields that new rows may bring, where they do, coded as in the fit."""
    found = {}
    for what, known in fitted.items():
        if FIELDS[what]["in_new_rows"] and frame is not None and set(known.names) <= set(frame.columns):
            require_columns(frame, known.names, "new")
            own = _column(what, [frame[name] for name in known.names])
            found[what] = _coded_like(own, known) if known.levels else own
    return Design(**found)


def _column(what: str, columns: list[pd.Series]) -> Column:
    return Column(tuple(str(column.name) for column in columns), *READERS[FIELDS[what]["kind"]](columns))


def _coded_like(new: Column, known: Column) -> Column:
    """A label is the same whether it comes as a number or as text."""
    codes = {str(level): code for code, level in enumerate(known.levels)}
    lookup = np.array([*(codes.get(str(level), -1) for level in new.levels), -1])
    return replace(known, values=lookup[np.nan_to_num(new.values, nan=-1).astype(int)])
