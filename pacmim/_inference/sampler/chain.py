"""One chain: (job, state, sweeps) -> (state, draws). The draws do not depend on how the sweeps are divided."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ..._core import sweep
from ..._core.draws import Draws
from ..._core.gaps import Gaps
from ..._model.serial import without_paths
from ..job import Job
from .tuning import Tuning


@dataclass(frozen=True)
class State:
    model: Draws  # of length 1
    ways: np.ndarray | None  # of the incomplete rows
    bits: Any  # the state of a PCG64

    def to_payload(self) -> dict[str, Any]:
        return {"model": self.model.tables(), "ways": self.ways, "bits": self.bits}

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> Self:
        return cls(Draws(**payload["model"]), payload["ways"], payload["bits"])


class Segment(NamedTuple):
    state: State
    draws: Draws
    experience: np.ndarray  # the family's
    tallies: np.ndarray  # by move: attempts and acceptances
    work: float


def advance(job: Job, tuning: Tuning, state: State, draws: int, thin: int, stop: np.ndarray) -> Segment:
    bits = np.random.PCG64(0)
    bits.state = state.bits
    most, usual = (job.background.most_integrated(job.rows), job.background.leading) if job.background else (0, 0)
    space = job.workspace(np.random.Generator(bits), stop, most_integrated=most, usually_integrated=usual)
    moves = list(tuning.moves(job).values())
    gaps = None if job.problem.ways is None or state.ways is None else Gaps(space, job.problem.ways, state.ways)
    space.restore(state.model)
    space.family.follow(tuning.advice)
    space.evidence.work = 0
    kept = sweep.run(space, moves, draws, thin, gaps)
    if stop[0]:
        raise InterruptedError
    end = State(kept.take([-1]), None if gaps is None else gaps.way_array, dict(bits.state))
    kept = kept if job.problem.response.gaps is None else without_paths(kept, job.rows)
    tallies = np.array([(move.attempts, move.acceptances) for move in moves])
    return Segment(end, kept, space.family.experience(), tallies, space.evidence.work)


def advice_at(job: Job, state: State) -> np.ndarray:
    space = job.workspace(np.random.default_rng(0), np.zeros(1, np.intc), most_integrated=0)
    space.restore(state.model)
    return space.family.advice()
