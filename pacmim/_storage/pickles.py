"""Pickles that name public paths alone, so that private modules can move."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

from .archive import FORMAT_VERSION, PARTS, Stored, find_class

Class = TypeVar("Class", bound=type)


def public(module: str = "pacmim") -> Callable[[Class], Class]:
    """Decorates a class that users hold and that `module` exports. Put it above `dataclass`.

    Pickles then name that module. Attributes whose class is in `storage.PARTS` go as plain data, with their format.
    """

    def decorate(cls: Any) -> Any:
        cls.__module__ = module
        if not issubclass(cls, Stored | BaseException) and not hasattr(cls, "__setstate__"):
            cls.__getstate__, cls.__setstate__ = _get_state, _set_state
        return cls

    return decorate


def _get_state(self: Any) -> dict[str, Any]:
    return {name: _pack(value) for name, value in vars(self).items()}


def _set_state(self: Any, state: dict[str, Any]) -> None:
    vars(self).update({name: _unpack(value) for name, value in state.items()})


def _pack(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_pack, value))
    if PARTS.get(kind := type(value).__name__) != type(value).__module__:
        return value
    if hasattr(value, "to_payload"):
        return {"$": kind, "payload": value.to_payload(), "format": FORMAT_VERSION}
    names = getattr(value, "_fields", None) or [each.name for each in fields(value)]
    return {"$": kind, "fields": {name: _pack(getattr(value, name)) for name in names}, "format": FORMAT_VERSION}


def _unpack(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_unpack, value))
    if not isinstance(value, dict) or not value.keys() >= {"$", "format"}:
        return value
    if value["format"] > FORMAT_VERSION:
        raise ValueError(f"the pickle has format {value['format']}, and this pacmim reads up to {FORMAT_VERSION}")
    if "payload" in value:
        return find_class(value["$"]).from_payload(value["payload"] | {"format": value["format"]})
    return find_class(value["$"])(**{name: _unpack(each) for name, each in value["fields"].items()})
