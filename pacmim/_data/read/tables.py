"""The containers that users bring, as pandas or NumPy objects."""

from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from ..._base.messages import listing
from .limits import check_size

#: By the package that a user's object comes from, what makes a Python one of it. pacmim's root fills it.
CONVERTERS: dict[str, Callable[[Any], Any]] = {}


def without_r(data: Any) -> Any:
    """An rpy2 object as a Python one. NumPy's own conversion would read R's integer NA as a number."""
    convert = CONVERTERS.get(type(data).__module__.partition(".")[0])
    return data if convert is None else convert(data)


def is_table(data: Any) -> bool:
    """Whether `data` has named columns."""
    structured = isinstance(data, np.ndarray) and data.dtype.names is not None
    return structured or isinstance(data, Mapping) or hasattr(data, "columns")


def is_numeric(frame: pd.DataFrame) -> bool:
    """Whether every column is a plain array of numbers, so that the table can be read in one piece."""
    return all(isinstance(kind, np.dtype) and kind.kind in "iuf" for kind in set(frame.dtypes))


def as_frame(data: Any, what: str) -> pd.DataFrame:
    """A DataFrame with text for names, sharing memory with `data` where it can."""
    if not is_table(data):
        raise TypeError(f"{what} must be a table with named columns, such as a DataFrame, not {type(data).__name__}")
    if isinstance(data, pd.DataFrame):
        frame = data.copy(deep=False)
    elif hasattr(data, "get_columns"):  # polars, whose own to_pandas needs pyarrow
        frame = pd.DataFrame({column.name: as_column(column, what) for column in data.get_columns()})
    elif hasattr(data, "to_pandas"):
        frame = data.to_pandas()
        for j, kind in enumerate(getattr(getattr(data, "schema", None), "types", ())):
            if getattr(kind, "ordered", None) is False:
                frame.isetitem(j, frame.iloc[:, j].astype(object).astype("category"))  # as in `_without_dictionary`
    elif isinstance(data, Mapping):
        frame = pd.DataFrame([data] if all(np.ndim(value) == 0 for value in data.values()) else dict(data))
    else:
        frame = pd.DataFrame(data)
    frame.columns = pd.Index([str(name) for name in frame.columns], dtype=object)
    for j, kind in enumerate(frame.dtypes):
        if isinstance(kind, pd.ArrowDtype):
            frame.isetitem(j, _without_dictionary(frame.iloc[:, j]))
    return frame


def _without_dictionary(column: pd.Series) -> pd.Series:
    """Arrow's factor as pandas'. An unordered dictionary lists labels as they first appear, so these are sorted."""
    if (ordered := getattr(getattr(column.dtype, "pyarrow_dtype", None), "ordered", None)) is None:
        return column
    factor = column.array.__arrow_array__().to_pandas().set_axis(column.index).rename(column.name)
    return factor if ordered else factor.astype(object).astype("category")


def as_array(data: Any, what: str) -> np.ndarray:
    """An array of any type, with masked entries as NaN."""
    if hasattr(data, "toarray"):
        check_size(data.shape[0], data.shape[-1], what)
        return data.toarray()
    if isinstance(data, np.ma.MaskedArray):
        return np.ma.filled(data.astype(float), np.nan)
    try:
        return data if isinstance(data, np.memmap) else np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{what} has rows of different lengths") from error


def own_copy(values: np.ndarray) -> np.ndarray:
    """Results are computed when asked for, so they must not see what the user later does to an array.

    A file that is mapped read-only is left where it is, since it may not fit in memory.
    """
    if isinstance(values, np.memmap) and values.mode == "r" and values.dtype == float:
        return values
    return np.array(values, dtype=float, order="C")


def with_columns(values: np.ndarray, names: list[str], columns: Mapping[str, np.ndarray]) -> np.ndarray:
    """A matrix, with `columns` in place of those that have their names."""
    if columns.keys().isdisjoint(names):
        return values
    return np.column_stack([columns.get(name, column) for name, column in zip(names, values.T, strict=True)])


def as_column(data: Any, what: str) -> pd.Series:
    """One value for each row."""
    if isinstance(data := without_r(data), pd.Series):
        return _without_dictionary(data)
    if type(data).__module__.startswith("pyarrow") and not is_table(data):
        return _without_dictionary(pd.Series(pd.arrays.ArrowExtensionArray(data)))
    if is_table(data):
        frame = as_frame(data, what)
        if frame.shape[1] != 1:
            raise ValueError(f"{what} must be one column, not {frame.shape[1]}")
        return frame.iloc[:, 0]
    if isinstance(data, pd.Categorical | pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(data)
    name = getattr(data, "name", None) or None
    if type(getattr(data, "dtype", None)).__name__ == "Enum":  # polars' factor with ordered levels
        return pd.Series(pd.Categorical(data.to_list(), data.dtype.categories.to_list(), ordered=True), name=name)
    if isinstance(data, list | tuple) and any(isinstance(value, str) for value in data):
        return pd.Series(data, dtype=object)  # NumPy would turn a NaN among text into "nan"
    array = as_array(data.to_numpy() if hasattr(data, "to_numpy") else data, what)
    if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
        raise ValueError(f"{what} must be one column with a value for each row, but has shape {array.shape}")
    return pd.Series(array.reshape(-1), name=name)


def require_columns(frame: pd.DataFrame, names: Iterable[str], what: str) -> None:
    """Each name must be that of exactly one column."""
    names = list(names)
    if absent := [name for name in names if name not in frame.columns]:
        raise ValueError(f"{what} has no column {listing(absent)}; {_hint(absent[0], list(frame.columns))}")
    if repeated := set(frame.columns[frame.columns.duplicated()]).intersection(names):
        raise ValueError(f"{what} has more than one column named {listing(sorted(repeated))}")


def _hint(name: str, columns: list[str]) -> str:
    """Why a table may lack this column."""
    if len(columns) == 1 and (separator := next((mark for mark in ";\t,|" if mark in columns[0]), None)):
        return f"it has one column only, so read the file with sep={separator!r}"
    folded = {column.casefold(): column for column in columns}
    if close := get_close_matches(name.casefold(), folded, n=1):
        return f"did you mean {folded[close[0]]!r}?"
    if 2 * sum(column.startswith("Unnamed: ") for column in columns) >= len(columns) > 0:
        return "its columns have no names, so read the file with skiprows= to reach its header"
    return f"its columns are {listing(columns)}"


def require_aligned(data: Any, length: int, index: pd.Index | None, what: str) -> None:
    """Rows are matched by position, so labels that say otherwise are an error."""
    if len(data) != length:
        raise ValueError(f"{what} has {len(data)} rows, but the predictors have {length}")
    if index is not None and isinstance(data, pd.Series | pd.DataFrame) and not data.index.equals(index):
        raise ValueError(
            f"the row labels of {what} differ from the predictors'; align them, or pass {what} as an array"
        )


def row_labels(data: Any) -> pd.Index | None:
    """The labels of a pandas object's rows; other containers have none."""
    return data.index if isinstance(data, pd.Series | pd.DataFrame) else None


def subset_rows(frame: pd.DataFrame, subset: Any) -> np.ndarray:
    """A mask, from a mask or from row labels."""
    chosen = as_column(subset, "subset")
    if pd.api.types.infer_dtype(chosen) == "boolean":
        require_aligned(subset, len(frame), frame.index, "subset")
        return chosen.to_numpy(dtype=bool, na_value=False)
    if absent := chosen[~chosen.isin(frame.index)].tolist():
        raise ValueError(f"subset must be booleans or row labels, but data has no row {listing(absent)}")
    if chosen.duplicated().any() and frame.index.is_unique:
        raise ValueError("subset repeats a row label; it must be booleans, or labels that each stand once")
    return frame.index.isin(chosen)
