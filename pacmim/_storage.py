"""Stored fits: a zip file of one JSON header and NumPy arrays, with nothing pickled.

docs/stored-format.md describes the format. A later version must go on reading every earlier one.
"""

import importlib
import io
import json
import os
import uuid
import zipfile
import zlib
from abc import ABC, abstractmethod
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import pandas as pd

FORMAT_VERSION = 1

#: The name under which each class is stored, and its module today. The names are part of the format.
KINDS = {
    "MultiIndexResults": "pacmim._results.results",
    "IndexPosterior": "pacmim._engine.index_posterior",
    "Prior": "pacmim._engine.inputs",
    "SteffenPosterior": "pacmim._steffen.posterior",
    "SteffenPrior": "pacmim._steffen.prior",
    "HermiteIndexResults": "pacmim._hermite.results",
    "RandomizedPredictor": "pacmim.bounds._pac_bayes",
}


class Stored(ABC):
    """A fit that `save`, `pacmim.load` and pickle carry as the same plain data. List its class in KINDS."""

    @abstractmethod
    def _to_payload(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def _from_payload(cls, payload: dict[str, Any]) -> Self: ...

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fit, with its data, for `pacmim.load`. The file is replaced whole or not at all."""
        path = Path(path)
        partial = path.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            with partial.open("wb") as file:
                _write(self, file)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        finally:
            partial.unlink(missing_ok=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return loads, (dumps(self),)


def load(path: str | os.PathLike[str]) -> Any:
    """Open a fit that `save` wrote. Its formula runs as code, so load only files that you trust."""
    with open(path, "rb") as file:
        return _read(file, repr(str(path)))


def dumps(fit: Stored) -> bytes:
    """The bytes of the file that `save` writes."""
    buffer = io.BytesIO()
    _write(fit, buffer)
    return buffer.getvalue()


def loads(data: bytes) -> Any:
    """The inverse of `dumps`. Pickles name this function, so it stays here under this name."""
    return _read(io.BytesIO(data), "the stored data")


def find_class(kind: str) -> Any:
    """The class that is stored under this name."""
    if kind not in KINDS:
        raise ValueError(f"the stored fit holds a {kind!r}, which this release of pacmim does not know; upgrade it")
    return getattr(importlib.import_module(KINDS[kind]), kind)


def _write(fit: Stored, file: IO[bytes]) -> None:
    arrays: list[np.ndarray] = []
    payload = _to_json(fit._to_payload(), arrays)
    header = {"format": "pacmim", "version": FORMAT_VERSION, "kind": type(fit).__name__, "payload": payload}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("header.json", "w") as member:
            member.write(json.dumps(header).encode())
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _read(file: IO[bytes], what: str) -> Any:
    try:
        with zipfile.ZipFile(file) as archive:
            header = json.loads(archive.read("header.json"))
            version, kind = header["version"], header["kind"]
            payload = _from_json(header["payload"], archive) if version <= FORMAT_VERSION else None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
        raise ValueError(f"{what} is not a pacmim fit, or is truncated or damaged") from error
    if payload is None:
        raise ValueError(f"{what} has format {version}, and this pacmim reads up to {FORMAT_VERSION}; upgrade it")
    return find_class(kind)._from_payload(payload)


def _to_json(value: Any, arrays: list[np.ndarray]) -> Any:
    """Whatever JSON lacks becomes {"$": its type, "value": ...}."""

    def tagged(tag: str, content: Any) -> dict[str, Any]:
        return {"$": tag, "value": _to_json(content, arrays)}

    if isinstance(value, np.number | np.bool_ | np.str_):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [_to_json(item, arrays) for item in value]
    if isinstance(value, tuple):
        return tagged("tuple", list(value))
    if isinstance(value, dict):
        if all(isinstance(key, str) and key != "$" for key in value):
            return {key: _to_json(item, arrays) for key, item in value.items()}
        return tagged("dict", [list(pair) for pair in value.items()])
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        arrays.append(value)
        return tagged("array", len(arrays) - 1)
    if isinstance(value, pd.Interval):
        return tagged("interval", [value.left, value.right, value.closed])
    if isinstance(value, pd.Index):
        return tagged("labels", [_labels_to_plain(value.get_level_values(level)) for level in range(value.nlevels)])
    raise ValueError(f"cannot store the fit: it holds a {type(value).__name__}, which is not plain data")


def _from_json(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return [_from_json(item, archive) for item in value]
    if not isinstance(value, dict):
        return value
    if "$" not in value:
        return {key: _from_json(item, archive) for key, item in value.items()}
    content = _from_json(value["value"], archive)
    match value["$"]:
        case "tuple":
            return tuple(content)
        case "dict":
            return dict(content)
        case "interval":
            return pd.Interval(*content)
        case "labels":
            levels = [_labels_from_plain(**level) for level in content]
            return levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)
    with archive.open(f"{content}.npy") as member:
        return np.lib.format.read_array(member, allow_pickle=False)


def _labels_to_plain(labels: pd.Index) -> dict[str, Any]:
    def plain(label: Any) -> Any:
        return label if label is None or isinstance(label, int | float | str | np.number) else str(label)

    zoned = getattr(labels, "tz", None) is not None
    if zoned or (isinstance(labels.dtype, np.dtype) and labels.dtype != object):
        values = (labels.tz_convert(None) if zoned else labels).to_numpy()
    else:
        values = [plain(label) for label in labels]
    dtype = str(labels.dtype) if zoned or isinstance(labels, pd.PeriodIndex) else None
    return {"values": values, "name": plain(labels.name), "dtype": dtype}


def _labels_from_plain(values: Any, name: Any, dtype: str | None) -> pd.Index:
    labels = pd.Index(values, name=name)
    if dtype is None:
        return labels
    return (labels.tz_localize("UTC") if isinstance(labels, pd.DatetimeIndex) else labels).astype(dtype)
