"""A run on disk, for the same call of the same release to resume."""

import os
import pickle
from pathlib import Path

import numpy as np

from ..._contract.inputs import Schedule
from ..target.job import Job
from .run import Run


class Checkpoint:
    def __init__(self, path: Path, job: Job, schedule: Schedule, seed: np.random.SeedSequence) -> None:
        import joblib

        stream = seed.generate_state(4) if schedule.is_seeded else None
        call = job.problem, job.family, schedule.chains, schedule.draws, schedule.warmup, stream
        self._path, self._heading = path, f"pacmim checkpoint 1 {joblib.hash(call)}\n".encode()

    def read(self) -> Run | None:
        if not self._path.exists():
            return None
        with self._path.open("rb") as file:
            if file.read(len(self._heading)) != self._heading:
                raise ValueError(
                    f"checkpoint {str(self._path)!r} was not written by a fit with these data, options and rng; "
                    "delete it or name another file"
                )
            return pickle.load(file)

    def write(self, run: Run) -> None:
        partial = self._path.with_name(self._path.name + ".partial")
        partial.write_bytes(self._heading + pickle.dumps(run))
        os.replace(partial, self._path)
