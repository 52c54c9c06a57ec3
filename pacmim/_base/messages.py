"""What errors and warnings have in common."""

import importlib
import inspect
import warnings
from collections.abc import Iterable
from types import FrameType, ModuleType
from typing import Any, NamedTuple, Self


class ConvergenceWarning(UserWarning):
    """The chains have not converged, or press against `max_dim`."""

    __module__ = "pacmim"


class Term(NamedTuple):
    """Words that differ by language: an argument's name, or a piece of code to type."""

    python: str
    r: str | None = None  # None for an argument, whose name in R the bridge knows


class Message(str):
    """Text for Python, which keeps its terms so that R can show its own. Raise or warn with it as with any text."""

    parts: tuple["str | Term", ...]

    def __new__(cls, *parts: "str | Term") -> Self:
        flat = tuple(each for part in parts for each in (part.parts if isinstance(part, Message) else [part]))
        message = super().__new__(cls, "".join(part.python if isinstance(part, Term) else part for part in flat))
        message.parts = flat
        return message

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.parts


def users_frame() -> tuple[FrameType, int]:
    """The nearest calling frame outside pacmim, and how far above the caller it is."""
    frame, depth = inspect.currentframe(), -1
    assert frame is not None
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in ("pacmim", "functools"):
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the user's own line."""
    warnings.warn(message, category, stacklevel=users_frame()[1] + 1)


def listing(items: Iterable[object], most: int = 5) -> str:
    """The first few items, quoted, and a count of the rest."""
    items = list(items)
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(repr, items[:most])) + rest


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say what to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        name = "scikit-learn" if package == "sklearn" else package
        raise ImportError(f"this needs {package}, of the extra pacmim[{extra}]: pip install {name}") from error
