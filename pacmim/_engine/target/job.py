"""What a search or a chain needs, in one object that a cluster can be sent once."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..._contract.family import FAMILIES, Family
from ..._contract.inputs import Observations, Specification
from ..._core.model.problem import Problem, Response
from ..._core.workspace import Workspace
from .background import Background
from .laws import default_laws
from .scaling import Scaling

_SKETCH_ROWS = 128


@dataclass(frozen=True)
class Job:
    problem: Problem
    scaling: Scaling
    family: Family
    background: Background | None = None

    def workspace(self, generator: np.random.Generator, stop: np.ndarray, **options: int) -> Workspace:
        space = Workspace(self.problem, self.family.core(), generator, stop, **options)
        if self.background is not None:
            space.family.shape -= self.background.spent  # widens the noise for what the settings have overfitted
        return space

    def beside(self, background: Background | None) -> Self:
        """The same rows, under the model that has this background."""
        if background is None:
            return self
        laws = replace(self.problem.laws, min_dim=background.anchor.dim, max_dim=background.anchor.dim)
        response = self.problem.response
        if background.outliers is not None:
            response = replace(response, is_outlier=np.isin(np.arange(len(response.y)), background.outliers))
        problem = Problem(background.beside(self.problem.columns), laws, response)
        return replace(self, problem=problem, family=self.family.beside_background(), background=background)

    @cached_property
    def sketch(self) -> np.ndarray:
        """Evenly spaced rows of each column, as a unit vector."""
        values = self.problem.columns.values[: self.problem.laws.block_start[-1]]
        rows = values[:, :: -(-values.shape[1] // _SKETCH_ROWS)]
        return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-300)


def prepare(data: Observations, specification: Specification) -> Job:
    scaling = Scaling.of(data.X, data.blocks, data.linear, specification.prior.straighten)
    family = FAMILIES[specification.family].of(data, specification, int(scaling.block_start[-1]))
    return resume(data, specification, scaling, family)


def resume(data: Observations, specification: Specification, scaling: Scaling, family: Family) -> Job:
    order = None if data.groups is None else np.argsort(data.groups, kind="stable")
    columns, laws = scaling.columns(data.X, data.linear, order), default_laws(specification, scaling)
    n, rows = len(data.y), slice(None) if order is None else order
    y, offset = family.in_core_units(data.y, np.zeros(n) if data.offset is None else data.offset)
    group = None if data.groups is None else data.groups[rows]
    response = Response(y[rows], family.weights(data.weights, n)[rows], offset[rows], group)
    return Job(Problem(columns, laws, response), scaling, family)
