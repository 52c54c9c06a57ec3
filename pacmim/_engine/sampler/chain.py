"""One chain: (job, state, sweeps) -> (state, draws). The draws do not depend on how the sweeps are divided."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ..._core import sweep
from ..._core.draws import Draws
from ..target.job import Job
from .tuning import Tuning


@dataclass(frozen=True)
class State:
    model: Draws  # of length 1
    effects: np.ndarray  # the groups' intercepts
    bits: Any  # the state of a PCG64

    def to_payload(self) -> dict[str, Any]:
        return {"model": self.model.tables(), "effects": self.effects, "bits": self.bits}

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> Self:
        return cls(Draws(**payload["model"]), payload["effects"], payload["bits"])


class Segment(NamedTuple):
    state: State
    draws: Draws
    effect_sums: np.ndarray
    tallies: np.ndarray  # by move: attempts and acceptances
    work: float


def advance(job: Job, tuning: Tuning, state: State, draws: int, thin: int, stop: np.ndarray) -> Segment:
    bits = np.random.PCG64(0)
    bits.state = state.bits
    space = job.workspace(
        np.random.Generator(bits), stop, most_integrated=job.background.leading if job.background else 0
    )
    moves = list(tuning.moves(job).values())
    space.restore(state.model, state.effects)
    space.family.follow(tuning.advice)
    space.evidence.work = 0
    kept, effect_sums = sweep.run(space, moves, draws, thin)
    if stop[0]:
        raise InterruptedError
    end = State(kept.take([-1]), space.rows.effects_array, dict(bits.state))
    tallies = np.array([(move.attempts, move.acceptances) for move in moves])
    return Segment(end, kept, effect_sums, tallies, space.evidence.work)
