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
    posterior["background"] = None
    states = (posterior["continuation"] or {}).get("states", [])
    for draws in (posterior["draws"], *(state["model"] for state in states)):
        draws["background"] = np.empty((len(draws["scalars"]), 0))
        if posterior["noise"]["name"] == "auto":  # the noise did not grow with the level
            draws["family"] = np.pad(draws["family"], ((0, 0), (0, 2)))
