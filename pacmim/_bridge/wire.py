"""Values as bytes. R/R/wire.R is the other half.

A message is the length of a JSON header (4 bytes), the header, and then buffers. The header is a tree of nodes, each
with a `type`. Numbers travel in buffers as little-endian float64 in column order, with NaN for a missing value.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._storage.archive import Stored, dumps, loads

Node = dict[str, Any]
_REMEMBERED = 3
_recent: dict[bytes, Stored] = {}


@dataclass(frozen=True)
class State:
    """A fit as R holds it: the bytes of its file."""

    data: bytes

    def open(self) -> Any:
        """The last few stay open, with whatever they have computed."""
        return _remember(self.data, _recent.pop(self.data) if self.data in _recent else loads(self.data))


def _remember(data: bytes, fit: Stored) -> Stored:
    _recent[data] = fit
    if len(_recent) > _REMEMBERED:
        del _recent[next(iter(_recent))]
    return fit


def pack(value: Any) -> bytearray:
    writer = _Writer()
    header = json.dumps(writer.node(value)).encode()
    return bytearray().join([len(header).to_bytes(4, "little"), header, *writer.buffers])


def unpack(message: Any, constructors: Mapping[str, Callable[..., Any]] | None = None) -> Any:
    """`constructors` holds, by name, the objects that R may ask to be built."""
    view = memoryview(message).cast("B")
    end = 4 + int.from_bytes(view[:4], "little")
    header = json.loads(bytes(view[4:end]).decode(errors="replace"), strict=False)  # R leaves tabs and the like bare
    return _Reader(view[end:], constructors or {}).value(header)


class _Writer:
    def __init__(self) -> None:
        self.buffers: list[bytes] = []
        self.size = 0

    def buffer(self, data: bytes) -> Node:
        self.buffers.append(data)
        self.size += len(data)
        return {"start": self.size - len(data), "size": len(data)}

    def node(self, value: Any) -> Node:
        if value is None:
            return {"type": "null"}
        if isinstance(value, Stored):
            data = dumps(value, compress=False)  # saveRDS compresses
            _remember(data, value)
            return {"type": "state", "kind": type(value).__name__, **self.buffer(data)}
        if isinstance(value, pd.DataFrame):
            rows = None if isinstance(value.index, pd.RangeIndex) else list(map(str, value.index))
            columns = [self.column(column) for _, column in value.items()]
            names = [_joined(name) if isinstance(name, tuple) else str(name) for name in value.columns]
            return {"type": "table", "values": columns, "names": names, "rows": rows, "length": len(value)}
        if isinstance(value, pd.Series):
            return self.column(value) | {"names": list(map(str, value.index))}
        if is_dataclass(value):
            value = {field.name: getattr(value, field.name) for field in fields(value)}
        if isinstance(value, dict):
            return {"type": "list", "values": list(map(self.node, value.values())), "names": list(map(str, value))}
        if isinstance(value, list | tuple):
            if value and all(isinstance(item, str) for item in value):
                return {"type": "text", "values": value}
            return {"type": "list", "values": list(map(self.node, value))}
        if isinstance(value, pd.Categorical) or (isinstance(value, np.ndarray) and value.dtype.kind not in "biuf"):
            return self.column(pd.Series(value))
        if isinstance(value, str):
            return {"type": "text", "values": [value]}
        if np.asarray(value).dtype.kind not in "biuf":
            raise TypeError(f"a {type(value).__name__} cannot be passed to R")
        return self.numbers(np.asarray(value), np.asarray(value).dtype.kind)

    def numbers(self, array: np.ndarray, kind: str) -> Node:
        floats = array.astype("<f8", copy=False)
        is_integer = kind in "iu" and not (np.abs(floats) >= 2**31).any()
        mode = "logical" if kind == "b" else "integer" if is_integer else "double"
        return {"type": "numbers", "mode": mode, "shape": array.shape, **self.buffer(floats.tobytes(order="F"))}

    def column(self, column: pd.Series) -> Node:
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes = self.numbers(np.where(column.isna(), np.nan, column.cat.codes), "i")
            levels = list(map(str, column.cat.categories))
            return {"type": "factor", "codes": codes, "levels": levels, "ordered": bool(column.cat.ordered)}
        if column.dtype.kind == "M":
            seconds = (pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
            return {"type": "time", "seconds": self.column(seconds)}
        kinds = {"boolean": "b", "integer": "i", "floating": "f", "mixed-integer-float": "f"}
        if kind := kinds.get(pd.api.types.infer_dtype(column)):
            return self.numbers(column.to_numpy(dtype=float, na_value=np.nan), kind)
        if any(isinstance(cell, list) for cell in column):
            return {"type": "list", "values": list(map(self.node, column))}
        return {"type": "text", "values": [None if pd.isna(cell) else _label(cell) for cell in column]}


def _label(cell: Any) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


@dataclass
class _Reader:
    buffers: memoryview
    constructors: Mapping[str, Callable[..., Any]]

    def buffer(self, node: Node) -> memoryview:
        return self.buffers[node["start"] : node["start"] + node["size"]]

    def value(self, node: Node) -> Any:
        match node["type"]:
            case "null":
                return None
            case "state":
                return State(bytes(self.buffer(node)))
            case "numbers":
                return self.numbers(node)
            case "text":
                return node["values"][0] if node["scalar"] else node["values"]
            case "factor":
                codes = np.nan_to_num(self.floats(node["codes"]), nan=-1).astype(int)
                return pd.Categorical.from_codes(codes, node["levels"], node["ordered"])
            case "time":
                return pd.to_datetime(self.floats(node["seconds"]), unit="s").array
            case "table":
                table = pd.DataFrame(dict(enumerate(map(self.value, node["values"]))), pd.RangeIndex(node["length"]))
                return table.set_axis(node["names"], axis=1).set_axis(node["rows"] or table.index)
            case "object":
                return self.constructors[node["name"]](**self.value(node["fields"]))
        values = [self.value(each) for each in node["values"]]
        return values if node["names"] is None else dict(zip(node["names"], values, strict=True))

    def floats(self, node: Node) -> np.ndarray:
        array = np.frombuffer(self.buffer(node), "<f8").reshape(node["shape"], order="F").copy()
        array[np.isnan(array)] = np.nan  # R's NA is a signalling NaN
        return array

    def numbers(self, node: Node) -> Any:
        array, mode = self.floats(node), node["mode"]
        if not array.ndim:
            number = float(array)
            is_whole = number.is_integer() and abs(number) <= 2**53
            return number if not is_whole else bool(number) if mode == "logical" else int(number)
        if mode != "double" and not np.isnan(array).any():
            return array.astype(bool if mode == "logical" else int)
        return pd.array(array, "boolean") if mode == "logical" and array.ndim == 1 else array


def _joined(keys: tuple[Any, ...]) -> str:
    """A cause and a time, as one name."""
    return ":".join(f"{key:.15g}" if isinstance(key, float) else str(key) for key in keys)
