"""Where a fit's chains have got to."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from ..._core.draws import Draws
from ..._model.index_posterior import IndexPosterior
from ..job import Job
from .chain import Segment, State
from .tuning import Tuning


@dataclass
class Run:
    states: list[State]
    tuning: Tuning
    goal: int = 0  # draws from each chain that end the present stage
    thin: int = 1
    warmed: int = 0  # sweeps in the warm-up's finished stages
    is_warm: bool = False
    work: float = 0  # of one chain so far, on average
    sweep_work: float = 0
    draws: list[Draws] = field(default_factory=list)  # by chain, in the present stage
    tallies: np.ndarray | float = 0
    experience: np.ndarray | float = 0

    @property
    def length(self) -> int:
        return len(self.draws[0]) if self.draws else 0

    def rough_ess(self, name: str) -> float:
        """Of one scalar, from how far the means of the chains' halves lie apart."""
        values = np.array([draws.scalar(name)[self.length % 2 :] for draws in self.draws])
        halves = values.reshape(2 * len(values), -1)
        return float(len(halves) * halves.var(axis=1).mean() / (halves.mean(axis=1).var() + 1e-300))

    def add(self, segments: list[Segment]) -> None:
        work, count = np.mean([segment.work for segment in segments]), len(segments[0].draws)
        self.work, self.sweep_work = self.work + work, work / (count * self.thin)
        self.states, new = [segment.state for segment in segments], [segment.draws for segment in segments]
        self.draws = [Draws.join(pair) for pair in zip(self.draws, new, strict=True)] if self.draws else new
        self.tallies = self.tallies + sum(segment.tallies for segment in segments)
        self.experience = self.experience + sum(segment.experience for segment in segments)

    def discard(self) -> None:
        self.draws, self.tallies, self.experience = [], 0, 0

    def halve(self) -> None:
        """Keeps every second draw, the last among them."""
        self.draws = [draws.take(np.arange((len(draws) - 1) % 2, len(draws), 2)) for draws in self.draws]
        self.thin *= 2

    def posterior(self, job: Job) -> IndexPosterior:
        continuation: dict[str, Any] = {
            "states": [state.to_payload() for state in self.states],
            "tuning": asdict(self.tuning),
            "thin": self.thin,
            "sweep_work": self.sweep_work,
            "priors": asdict(job.problem.priors),
        }
        return IndexPosterior(
            Draws.join(self.draws),
            job.frame,
            chains=len(self.states),
            max_dim=job.problem.priors.max_dim,
            rows=job.rows,
            continuation=continuation,
        )

    @classmethod
    def of(cls, posterior: IndexPosterior) -> Self:
        stored = posterior.continuation or {}
        chains = np.arange(len(posterior.draws)).reshape(posterior.chains, -1)
        return cls(
            [State.from_payload(state) for state in stored["states"]],
            Tuning(**stored["tuning"]),
            is_warm=True,
            draws=[posterior.draws.take(chain) for chain in chains],
            thin=stored["thin"],
            sweep_work=stored["sweep_work"],
        )
