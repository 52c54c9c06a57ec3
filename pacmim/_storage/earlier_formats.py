"""All that only earlier formats need. docs/stored-format.md says what each format added."""

import importlib
import sys
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

Payload = dict[str, Any]

#: Keys of a posterior's payload before format 3, and their names now.
_RENAMED = {
    "anchor": "plug_in",
    "can_straighten": "can_transform",
    "fill": "full support",
    "is_straight": "is_transformed",
    "laws": "priors",
    "nudge": "crank-nicolson",
    "scale_law": "scale_probs",
    "shape_law": "shape_probs",
    "straightening": "log_shifts",
    "view": "transform",
}
#: Private modules that pickles of format 1 name, each with the one that now has what it held. Those pickles also name
#: `_data.dataset`, `_data.encoder`, `_data.variables`, `_families`, `_results.fit`, `_summary` and parts of `bounds`.
_MOVED = {
    "_data.expressions": "._data.formula.expressions",
    "_engine.inputs": "._contract.inputs",
    "_hermite.model": "._papers.hermite.model",
    "_messages": "._base.messages",
    "_model": "._api.model",
    "_regressor": "._api.scikit",
    "_results.derivatives": ".results",
    "_results.loo": ".results",
    "_results.prediction": ".results",
    "_results.stability": ".results",
    "_steffen.prior": "._papers.steffen.prior",
    "_storage": "._storage.archive",
}


def install_moved_modules() -> None:
    """Call it last, since two of the names are now those of packages."""
    for name, home in _MOVED.items():
        module = sys.modules.setdefault(f"pacmim.{name}", ModuleType(f"pacmim.{name}"))
        vars(module)["__getattr__"] = partial(_moved_name, home)


def _moved_name(home: str, name: str) -> Any:
    if name != "loads" and not name[0].isupper():  # the import system's own questions must load nothing
        raise AttributeError(name)
    return getattr(importlib.import_module(home, "pacmim"), name)


def upgrade(payload: Payload, kind: str, version: int) -> Payload:
    if kind == "MultiIndexResults":
        upgrade_posterior(payload["posterior"], payload["posterior_kind"], version)
    elif kind == "RandomizedPredictor":
        upgrade_posterior(payload["posterior"]["payload"], payload["posterior"]["kind"], version)
    return payload


def upgrade_posterior(posterior: Payload | None, kind: str, version: int) -> None:
    if posterior is None or kind != "IndexPosterior":
        return
    if version < 2:
        _from_format_1(posterior)
    if version < 3:
        _from_format_2(posterior)


def _from_format_2(payload: Any) -> None:
    if isinstance(payload, dict):
        payload |= {new: payload.pop(old) for old, new in _RENAMED.items() if old in payload}
        if isinstance(payload.get("kernel"), dict):
            payload["kernel"]["decay"] = 1.5  # its curves were smoother
    for each in payload.values() if isinstance(payload, dict) else payload if isinstance(payload, list) else ():
        _from_format_2(each)


def _from_format_1(posterior: Payload) -> None:
    if posterior["mode"]:
        _from_format_1(posterior["mode"])
    effects, continuation = posterior.pop("effects"), posterior["continuation"]
    groupings = [{"levels": len(effects), "mixing": np.ones((1, 1)), "is_drawn": False}] if len(effects) else []
    posterior |= {"background": None, "kept": None, "known": None, "groupings": groupings}
    _widen(posterior["draws"], effects, posterior["noise"]["name"])
    if continuation:
        continuation["laws"] = None  # a test holds the default prior to format 1's tables
        for state in continuation["states"]:
            _widen(state["model"], state.pop("effects"), posterior["noise"]["name"])
            state["ways"] = None


def _widen(draws: Payload, effects: np.ndarray, family: str) -> None:
    """Format 1 stored the groups' mean effects alone, and their standard deviation among the scalars."""
    count, group_sd = len(draws["scalars"]), draws["scalars"][:, 7 : 7 + bool(len(effects))]
    draws |= {"background": np.empty((count, 0)), "groups": np.hstack([group_sd, np.tile(effects, (count, 1))])}
    if family == "auto":  # the noise did not grow with the level
        draws["family"] = np.pad(draws["family"], ((0, 0), (0, 2)))
