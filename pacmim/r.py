"""pacmim in an R that rpy2 embeds: the R package's functions, and data frames and fits in both directions."""

import atexit
import sys
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from . import __version__
from ._base.messages import import_extra
from ._bridge import handle
from ._bridge.formulas import for_python
from ._bridge.wire import State, pack, unpack
from ._storage.archive import Stored

__all__ = ["attach", "from_r", "to_r"]

_HERE = Path(__file__).parent
_PACKAGE = (_HERE / "_bridge" / "package", _HERE.parent / "R")  # as installed, and in a checkout
_CONNECT = """
function(source, version, transport) {
  if (!nzchar(system.file(package = "pacmim")) || utils::packageVersion("pacmim") != version) {
    needed <- c("generics", "jsonlite", "nlme")
    if (!all(vapply(needed, requireNamespace, NA, quietly = TRUE))) {
      stop("pacmim needs three R packages. In R, run: install.packages(", deparse(needed), ")", call. = FALSE)
    }
    dir.create(folder <- tempfile("library"))
    utils::install.packages(source, folder, repos = NULL, type = "source", quiet = TRUE)
    .libPaths(c(folder, .libPaths()))
  }
  namespace <- loadNamespace("pacmim")
  assign("transport", function(request) transport(namespace$as_words(request)), namespace$bridge)
  namespace
}
"""

#: The R fit that each converted one came from, with its formula and call.
_origins: WeakKeyDictionary[Stored, Any] = WeakKeyDictionary()


def attach() -> None:
    """Do `library(pacmim)` in the embedded R, with this Python doing the work.

    If R lacks this version of the R package, the copy that comes with pacmim is installed in a temporary library.
    In IPython, fits then pass through `%%R -i` and `%%R -o` as they do through `to_r` and `from_r`.
    """
    _connection()
    _rpy2().evalr("library(pacmim)")
    if "IPython" in sys.modules:
        _teach(import_extra("rpy2.ipython.rmagic", "r").default.converter)


def from_r(value: Any) -> Any:
    """An R data frame, vector, matrix or fit as a Python one, with its factors and missing values.

    Parameters
    ----------
    value : rpy2 object or str
        The object, or the name of an R variable.

    Returns
    -------
    DataFrame, array, scalar or results
        A fit remembers its R original, which `to_r` gives back.
    """
    if isinstance(value, Stored):
        return value
    namespace, _ = _connection()
    value = _rpy2().globalenv.find(value) if isinstance(value, str) else value
    message = namespace["pack_for_python"](value)
    converted = unpack(message.memoryview())
    if isinstance(converted, State):
        converted = for_python(converted)
        _origins[converted] = value
    return converted


def to_r(value: Any, name: str | None = None) -> Any:
    """A DataFrame, array or fit as an R one.

    Parameters
    ----------
    value : DataFrame, array, scalar or results
        What to convert.
    name : str, optional
        An R variable to assign it to.

    Returns
    -------
    rpy2 object
        The converted value.
    """
    namespace, _ = _connection()
    is_from_r = isinstance(value, Stored) and value in _origins
    converted = _origins[value] if is_from_r else namespace["unpack_from_python"](_raw(pack(value)))
    if name is not None:
        _rpy2().globalenv[name] = converted
    return converted


def _teach(converter: Any) -> None:
    """Left to itself, a converter turns a fit into a list, without its class."""
    lists = _rpy2().ListSexpVector
    ordinary = converter.rpy2py.dispatch(lists)
    converter.rpy2py.register(lists, lambda value: (from_r if "pacmim_stored" in value.rclass else ordinary)(value))
    converter.py2rpy.register(Stored, to_r)


def _rpy2() -> Any:
    """The low-level interface, which no active converter can alter."""
    try:
        import_extra("rpy2.robjects", "r")  # starts R
    except Exception as error:  # cffi's has no importable class
        if "R_getVar" not in str(error):
            raise
        raise ImportError('this rpy2 needs R 4.5; for an older R: pip install "rpy2-rinterface<3.6.6"') from error
    return import_extra("rpy2.rinterface", "r")


def _raw(message: bytearray) -> Any:
    return _rpy2().ByteSexpVector.from_memoryview(memoryview(message))


@cache
def _connection() -> tuple[Any, Any]:
    """The R package's namespace, and its callback: R aborts if that is collected, so the cache holds it."""
    rpy2 = _rpy2()
    transport = rpy2.rternalize(lambda request: _raw(handle(request.memoryview())))
    atexit.register(_connection.cache_clear)  # rpy2 complains of a callback that outlives it
    source = next(folder for folder in _PACKAGE if folder.is_dir())
    return rpy2.evalr(_CONNECT)(source.as_posix(), __version__, transport), transport
