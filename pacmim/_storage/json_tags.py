"""Nested plain data as JSON and a list of arrays, and back."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .._base.messages import Message, Term

#: The key under which a dict says why it cannot be written to a file.
REFUSAL = "$refusal"


def to_json(value: Any, arrays: list[np.ndarray]) -> Any:
    """Whatever JSON lacks becomes {"$": its type, "value": ...}."""

    def tagged(tag: str, content: Any) -> dict[str, Any]:
        return {"$": tag, "value": to_json(content, arrays)}

    if isinstance(value, np.number | np.bool_ | np.str_):
        return value.item()
    if isinstance(value, Message):
        return tagged("message", [list(part) if isinstance(part, Term) else part for part in value.parts])
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [to_json(item, arrays) for item in value]
    if isinstance(value, tuple):
        return tagged("tuple", list(value))
    if isinstance(value, dict):
        if REFUSAL in value:
            raise ValueError(f"cannot store the fit: {value[REFUSAL]}")
        if all(isinstance(key, str) and key != "$" for key in value):
            return {key: to_json(item, arrays) for key, item in value.items()}
        return tagged("dict", [list(pair) for pair in value.items()])
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        arrays.append(value)
        return tagged("array", len(arrays) - 1)
    if isinstance(value, pd.Interval):
        return tagged("interval", [value.left, value.right, value.closed])
    if isinstance(value, pd.Index):
        return tagged("labels", [_labels_to_plain(value.get_level_values(level)) for level in range(value.nlevels)])
    raise ValueError(f"cannot store the fit: it holds a {type(value).__name__}, which is not plain data")


def from_json(value: Any, read_array: Callable[[int], np.ndarray]) -> Any:
    if isinstance(value, list):
        return [from_json(item, read_array) for item in value]
    if not isinstance(value, dict):
        return value
    if "$" not in value:
        return {key: from_json(item, read_array) for key, item in value.items()}
    content = from_json(value["value"], read_array)
    match value["$"]:
        case "tuple":
            return tuple(content)
        case "dict":
            return dict(content)
        case "message":
            return Message(*(Term(*part) if isinstance(part, list) else part for part in content))
        case "interval":
            return pd.Interval(*content)
        case "labels":
            levels = [_labels_from_plain(**level) for level in content]
            return levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)
    return read_array(content)


def _labels_to_plain(labels: pd.Index) -> dict[str, Any]:
    def plain(label: Any) -> Any:
        return label if label is None or isinstance(label, int | float | str | np.number) else str(label)

    values: Any
    zoned = getattr(labels, "tz", None) is not None
    if zoned or (isinstance(labels.dtype, np.dtype) and labels.dtype != object):
        values = (pd.DatetimeIndex(labels).tz_convert(None) if zoned else labels).to_numpy()
    else:
        values = [plain(label) for label in labels]
    dtype = str(labels.dtype) if zoned or isinstance(labels, pd.PeriodIndex) else None
    return {"values": values, "name": plain(labels.name), "dtype": dtype}


def _labels_from_plain(values: Any, name: Any, dtype: str | None) -> pd.Index:
    labels = pd.Index(values, name=name)
    if dtype is None:
        return labels
    return (labels.tz_localize("UTC") if isinstance(labels, pd.DatetimeIndex) else labels).astype(dtype)
