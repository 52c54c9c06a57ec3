"""What a search or a chain needs, in one object that a cluster can be sent once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._core.problem import Problem
from .._core.workspace import Workspace
from .inputs import Observations, Specification
from .laws import default_laws
from .noise import Noise
from .scaling import Scaling

_SKETCH_ROWS = 128


@dataclass(frozen=True)
class Job:
    problem: Problem
    scaling: Scaling
    noise: Noise

    def workspace(self, generator: np.random.Generator, stop: np.ndarray) -> Workspace:
        return Workspace(self.problem, self.noise.family(), generator, stop)

    @cached_property
    def sketch(self) -> np.ndarray:
        """Evenly spaced rows of each column, as a unit vector."""
        values = self.problem.columns.values[: self.problem.laws.block_start[-1]]
        rows = values[:, :: -(-values.shape[1] // _SKETCH_ROWS)]
        return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-300)


def prepare(data: Observations, specification: Specification) -> Job:
    scaling = Scaling.of(data.X, data.blocks, data.linear, specification.prior.straighten)
    return resume(data, specification, scaling, Noise.of(data, specification, int(scaling.block_start[-1])))


def resume(data: Observations, specification: Specification, scaling: Scaling, noise: Noise) -> Job:
    order = None if data.groups is None else np.argsort(data.groups, kind="stable")
    columns, laws = scaling.columns(data.X, data.linear, order), default_laws(specification, scaling)
    return Job(Problem(columns, laws, noise.response(data, order)), scaling, noise)
