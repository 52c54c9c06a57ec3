"""Payloads of earlier formats, brought up to the present one. docs/stored-format.md says what each format added."""

from typing import Any

import numpy as np

Payload = dict[str, Any]


def upgrade(payload: Payload, kind: str, version: int) -> Payload:
    if kind == "MultiIndexResults":
        upgrade_posterior(payload["posterior"], payload["posterior_kind"], version)
    elif kind == "RandomizedPredictor":
        upgrade_posterior(payload["posterior"]["payload"], payload["posterior"]["kind"], version)
    return payload


def upgrade_posterior(posterior: Payload | None, kind: str, version: int) -> None:
    if posterior is None or kind != "IndexPosterior" or version >= 2:
        return
    upgrade_posterior(posterior["mode"], kind, version)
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
