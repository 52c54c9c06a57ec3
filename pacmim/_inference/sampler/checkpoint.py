"""A run on disk, for the same call of the same release to resume."""

import hashlib
import io
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ..._base.messages import Message, Term
from ..._base.release import VERSION
from ..._contract.inputs import Schedule
from ..._core.draws import Draws
from ..._storage.archive import read_archive, replacing, write_archive
from ..job import Job
from .chain import State
from .run import Run
from .tuning import Tuning


class Checkpoint:
    """The file has a line each for the release, the call and the checksum, and then the run as a fit is stored."""

    def __init__(self, path: Path, job: Job, schedule: Schedule, seed: np.random.SeedSequence) -> None:
        import joblib

        stream = seed.generate_state(4) if schedule.is_seeded else None
        call = job.problem, job.family, schedule.chains, schedule.draws, schedule.warmup, stream
        self._path, self._release, self._call = (
            path,
            f"pacmim {VERSION} checkpoint".encode(),
            joblib.hash(call).encode(),
        )

    def read(self) -> Run | None:
        if not self._path.exists():
            return None
        release, call, checksum, body = (*self._path.read_bytes().split(b"\n", 3), b"", b"", b"")[:4]
        if release.startswith(b"pacmim") and release != self._release:
            cause = Message("was written by another release of pacmim, or is damaged")
        elif (release, call) != (self._release, self._call):
            cause = Message("was not written by a fit with these data, options and ", Term("rng"))
        elif checksum != _checksum(body):
            cause = Message("is truncated or damaged")
        else:
            return _from_payload(read_archive(io.BytesIO(body), f"checkpoint {str(self._path)!r}")[1]["run"])
        raise ValueError(Message(f"checkpoint {str(self._path)!r} ", cause, "; delete it or name another file"))

    def write(self, run: Run) -> None:
        write_archive(buffer := io.BytesIO(), "Run", {"run": _to_payload(run)}, compress=False)
        body = buffer.getvalue()
        with replacing(self._path) as file:
            file.write(b"\n".join([self._release, self._call, _checksum(body), body]))


def _to_payload(run: Run) -> dict[str, Any]:
    states, draws = [state.to_payload() for state in run.states], [each.tables() for each in run.draws]
    return vars(run) | {"states": states, "draws": draws, "tuning": asdict(run.tuning)}


def _from_payload(payload: dict[str, Any]) -> Run:
    states, draws = list(map(State.from_payload, payload["states"])), [Draws(**each) for each in payload["draws"]]
    parts: dict[str, Any] = {"states": states, "draws": draws, "tuning": Tuning(**payload["tuning"])}
    return Run(**payload | parts)


def _checksum(body: bytes) -> bytes:
    return hashlib.sha256(body).hexdigest().encode()
