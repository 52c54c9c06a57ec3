"""Stored fits: a zip file of one JSON header and NumPy arrays, with nothing pickled.

docs/stored-format.md describes the format. A later version must go on reading every earlier one.
"""

import errno
import importlib
import io
import json
import os
import shutil
import uuid
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import IO, Any, Self

import numpy as np

from .._base.arguments import switch
from .earlier_formats import upgrade
from .json_tags import from_json, to_json

FORMAT_VERSION = 3

#: The name under which each class is stored, and its module today. The names are part of the format.
KINDS = {
    "MultiIndexResults": "pacmim._api.results",
    "IndexPosterior": "pacmim._model.index_posterior",
    "Prior": "pacmim._contract.inputs",
    "SteffenPosterior": "pacmim._papers.steffen.posterior",
    "SteffenPrior": "pacmim._papers.steffen.prior",
    "HermiteIndexResults": "pacmim._papers.hermite.results",
    "RandomizedPredictor": "pacmim.bounds._randomized",
}
#: The same for the private objects that pickles of models, predictions and effects hold.
PARTS = {
    "Completions": "pacmim._contract.inputs",
    "Dataset": "pacmim._data.dataset",
    "Design": "pacmim._contract.design",
    "Fit": "pacmim._results.fit",
    "Grouping": "pacmim._contract.inputs",
    "Rows": "pacmim._data.rows",
    "Specification": "pacmim._contract.inputs",
}
#: Whether the payload that is being read may name any code. A pickle is code already, so only `load` says no.
IS_TRUSTED = ContextVar("IS_TRUSTED", default=True)


class Stored(ABC):
    """A fit that `save`, `pacmim.load` and pickle carry as the same plain data. List its class in KINDS."""

    @abstractmethod
    def _to_payload(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def _from_payload(cls, payload: dict[str, Any]) -> Self: ...

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fit, with its data, for `pacmim.load`.

        Parameters
        ----------
        path : str or path-like
            The file. One that exists is replaced whole or not at all, and keeps its permissions and any symbolic
            links to it.
        """
        with replacing(path) as file:
            _write(self, file)

    def __getstate__(self) -> bytes:
        return dumps(self)

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(vars(loads(state)))


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is whole, with the permissions of what was there."""
    target = Path(os.path.realpath(path))
    unfinished = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        if target.exists() and not (target.is_file() or target.is_dir()):
            raise OSError(errno.EINVAL, "Not a regular file")
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        with unfinished.open("xb") as file:
            if target.is_file():
                shutil.copymode(target, unfinished)
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with suppress(OSError):
            unfinished.unlink()


def load(path: str | os.PathLike[str], *, trust: bool = False) -> Any:
    """Open a fit that `save` wrote, in this release or an earlier one.

    No code from the file runs. Its formula may use arithmetic, comparisons, NumPy's mathematical functions and
    transforms such as `C()`, `scale()` and splines; anything else is an error that names it.

    Parameters
    ----------
    path : str or path-like
        The file.
    trust : bool, default False
        Whether the formula may import and run anything, such as a function of your own.

    Returns
    -------
    MultiIndexResults, HermiteIndexResults or bounds.RandomizedPredictor
        Whichever was saved.
    """
    before = IS_TRUSTED.set(switch(trust, "trust"))
    try:
        with open(path, "rb") as file:
            return _read(file, repr(str(path)))
    finally:
        IS_TRUSTED.reset(before)


def dumps(fit: Stored, compress: bool = True) -> bytes:
    """The bytes of the file that `save` writes. Left uncompressed, they are quicker to make and read the same."""
    buffer = io.BytesIO()
    _write(fit, buffer, compress)
    return buffer.getvalue()


def loads(data: bytes) -> Any:
    """The inverse of `dumps`."""
    return _read(io.BytesIO(data), "the stored data")


def find_class(kind: str) -> Any:
    """The class that is stored under this name."""
    if (module := (KINDS | PARTS).get(kind)) is None:
        raise ValueError(f"the stored fit holds a {kind!r}, which this release of pacmim does not know; upgrade it")
    return getattr(importlib.import_module(module), kind)


def up_to_date(payload: dict[str, Any], kind: str) -> dict[str, Any]:
    """A payload in today's format. One that does not state its "format" is from a pickle of the first."""
    return upgrade(payload, kind, payload.get("format", 1)) | {"format": FORMAT_VERSION}


def write_archive(file: IO[bytes], kind: str, payload: dict[str, Any], compress: bool = True) -> None:
    arrays: list[np.ndarray] = []
    header = {"format": "pacmim", "version": FORMAT_VERSION, "kind": kind, "payload": to_json(payload, arrays)}
    with zipfile.ZipFile(
        file, "w", zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED, compresslevel=1
    ) as archive:
        with archive.open("header.json", "w") as member:
            member.write(json.dumps(header).encode())
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_archive(file: IO[bytes], what: str) -> tuple[str, dict[str, Any]]:
    """The kind, and the payload with its format."""
    try:
        with zipfile.ZipFile(file) as archive:
            header = json.loads(archive.read("header.json"))
            version, kind = header["version"], header["kind"]
            payload = from_json(header["payload"], partial(_read_array, archive)) if version <= FORMAT_VERSION else None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
        raise ValueError(f"{what} is not a pacmim fit, or is truncated or damaged") from error
    if payload is None:
        raise ValueError(f"{what} has format {version}, and this pacmim reads up to {FORMAT_VERSION}; upgrade it")
    return kind, payload | {"format": version}


def _write(fit: Stored, file: IO[bytes], compress: bool = True) -> None:
    write_archive(file, type(fit).__name__, fit._to_payload(), compress)


def _read(file: IO[bytes], what: str) -> Any:
    kind, payload = read_archive(file, what)
    return find_class(kind)._from_payload(up_to_date(payload, kind))


def _read_array(archive: zipfile.ZipFile, number: int) -> np.ndarray:
    with archive.open(f"{number}.npy") as member:
        return np.lib.format.read_array(member, allow_pickle=False)
