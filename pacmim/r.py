"""pacmim in an R that rpy2 embeds: the R package's functions, and data frames and fits in both directions."""

import atexit
from functools import cache
from pathlib import Path
from typing import Any

from . import __version__
from ._base.messages import import_extra
from ._bridge import handle
from ._bridge.operations import for_python
from ._bridge.wire import State, pack, unpack

__all__ = ["attach", "from_r", "to_r"]

_PACKAGE = Path(__file__).parent / "_bridge" / "package"
_CONNECT = """
function(source, version, transport) {
  if (!nzchar(system.file(package = "pacmim")) || utils::packageVersion("pacmim") != version) {
    needed <- c("generics", "jsonlite")
    if (!all(vapply(needed, requireNamespace, NA, quietly = TRUE))) {
      stop("pacmim needs two R packages. In R, run: install.packages(", deparse(needed), ")", call. = FALSE)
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


def attach() -> None:
    """Do `library(pacmim)` in the embedded R, with this Python doing the work.

    If R lacks this version of the R package, the copy that comes with pacmim is installed in a temporary library.
    """
    _connection()
    _rpy2().evalr("library(pacmim)")


def from_r(value: Any) -> Any:
    """An R data frame, vector, matrix or fit as a Python one, with its factors and missing values.

    `value` is an rpy2 object, or the name of an R variable.
    """
    namespace, _ = _connection()
    message = namespace["pack_for_python"](_rpy2().globalenv.find(value) if isinstance(value, str) else value)
    converted = unpack(message.memoryview())
    return for_python(converted) if isinstance(converted, State) else converted


def to_r(value: Any, name: str | None = None) -> Any:
    """A DataFrame, array or fit as an rpy2 object, which is also assigned to `name` in R if that is given."""
    namespace, _ = _connection()
    converted = namespace["unpack_from_python"](_raw(pack(value)))
    if name is not None:
        _rpy2().globalenv[name] = converted
    return converted


def _rpy2() -> Any:
    """The low-level interface, which no active converter can alter."""
    import_extra("rpy2.robjects", "r")  # starts R
    return import_extra("rpy2.rinterface", "r")


def _raw(message: bytearray) -> Any:
    return _rpy2().ByteSexpVector.from_memoryview(memoryview(message))


@cache
def _connection() -> tuple[Any, Any]:
    """The R package's namespace, and its callback: R aborts if that is collected, so the cache holds it."""
    rpy2 = _rpy2()
    transport = rpy2.rternalize(lambda request: _raw(handle(request.memoryview())))
    atexit.register(_connection.cache_clear)  # rpy2 complains of a callback that outlives it
    return rpy2.evalr(_CONNECT)(str(_PACKAGE.resolve()), __version__, transport), transport
