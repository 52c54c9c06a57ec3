"""Runs one request. Errors and warnings go back in the reply, since rpy2 would swallow an exception."""

import traceback
import warnings
from typing import Any

from .. import __version__
from .._base.messages import ConvergenceWarning, Message
from .operations import CONSTRUCTORS, OPERATIONS
from .wire import pack, unpack
from .wording import in_r_terms


def handle(request: Any) -> bytearray:
    """The reply has `warnings`, and either `value` or `error`."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            return pack({"value": _run(**unpack(request, CONSTRUCTORS)), "warnings": _warnings(caught)})
        except (Exception, KeyboardInterrupt) as error:
            return pack({"error": _error(error), "warnings": _warnings(caught)})


def _run(version: str, operation: str, arguments: dict[str, Any]) -> Any:
    if version != __version__:  # checked here, so that an R package of any age is told
        raise ImportError(
            f"the R package is version {version}, but its Python side is {__version__}. Install the R package from "
            "the R folder of the newer one's source, then run pacmim_setup(source) on that source, and restart R"
        )
    return OPERATIONS[operation](**arguments)


def _text(condition: Any) -> str:
    """That of an error or a warning, with its terms as R has them."""
    return in_r_terms(next((each for each in condition.args if isinstance(each, Message)), str(condition)))


def _warnings(caught: list[warnings.WarningMessage]) -> list[dict[str, Any]]:
    found = {_text(each.message): each.category for each in caught if issubclass(each.category, UserWarning)}
    return [{"message": text, "convergence": issubclass(kind, ConvergenceWarning)} for text, kind in found.items()]


def _error(error: BaseException) -> dict[str, str]:
    """R shows the message, and keeps `details` in the condition for a bug report."""
    return _classify(error) | {"details": "".join(traceback.format_exception(error))}


def _classify(error: BaseException) -> dict[str, str]:
    if isinstance(error, KeyboardInterrupt):
        return {"kind": "interrupt"}
    if isinstance(error, ImportError):
        return {"kind": "setup", "message": str(error)}
    if isinstance(error, ValueError | TypeError | OSError):
        return {"kind": "input", "message": _text(error)}
    return {"kind": "internal", "message": f"pacmim failed: {type(error).__name__}: {error}"}
