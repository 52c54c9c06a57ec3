"""New rows, read by name or by position and encoded as the training rows were."""

from typing import Any

import numpy as np
import pandas as pd

from .._base.messages import listing
from .encoder import Encoder
from .tables import as_array, as_frame, is_numeric, is_table, require_columns
from .variables import Variable, read_like


def encode_new(encoder: Encoder, new: Any, what: str) -> np.ndarray:
    """The design matrix, with NaN in rows that lack a value."""
    variables = [Variable(name) for name in encoder.columns] if encoder.matching == "encoded" else encoder.variables
    values = refuse_infinite(_read(new, variables, encoder.matching, what), [variable.name for variable in variables])
    if encoder.matching == "encoded":
        return values
    complete = ~np.isnan(values.sum(axis=1))
    if complete.all():
        return refuse_infinite(encoder.encode(values), encoder.columns)
    matrix = np.full((len(values), len(encoder.columns)), np.nan)
    matrix[complete] = encoder.encode(values[complete])
    return refuse_infinite(matrix, encoder.columns)


def _read(new: Any, variables: list[Variable], matching: str, what: str) -> np.ndarray:
    if not is_table(new):
        return _by_position(new, variables, what)
    frame, names = as_frame(new, what), [variable.name for variable in variables]
    if matching == "position" and not frame.columns.isin(names).any():
        return _by_position(frame.to_numpy(), variables, what)
    require_columns(frame, names, what)
    frame = frame[names]
    if is_numeric(frame) and not any(variable.levels for variable in variables):
        return frame.to_numpy(dtype=float)
    return _read_columns([column for _, column in frame.items()], variables, len(frame))


def _by_position(new: Any, variables: list[Variable], what: str) -> np.ndarray:
    array = as_array(new, what)
    if array.ndim == 1:
        array = array[:, None] if len(variables) == 1 else array[None, :]
    if array.ndim != 2 or array.shape[1] != len(variables):
        names = listing(variable.name for variable in variables)
        raise ValueError(f"{what} must have {len(variables)} columns ({names}), but has shape {array.shape}")
    if array.dtype.kind in "biuf" and not any(variable.levels for variable in variables):
        return array.astype(float, copy=False)
    return _read_columns([pd.Series(column) for column in array.T], variables, len(array))


def _read_columns(columns: list[pd.Series], variables: list[Variable], length: int) -> np.ndarray:
    values = np.empty((length, len(variables)), order="F")
    for j, (variable, column) in enumerate(zip(variables, columns, strict=True)):
        values[:, j] = read_like(variable, column)
    return values


def refuse_infinite(matrix: np.ndarray, names: list[str]) -> np.ndarray:
    if infinite := infinite_columns(matrix, names):
        raise ValueError(f"column {listing(infinite)} has infinite values")
    return matrix


def infinite_columns(matrix: np.ndarray, names: list[str]) -> list[str]:
    """Found without a temporary of the matrix's size."""
    largest = np.fmax(np.fmax.reduce(matrix, axis=0, initial=0), -np.fmin.reduce(matrix, axis=0, initial=0))
    return [names[j] for j in np.flatnonzero(np.isinf(largest))]
