"""What a search or a chain needs, in one object that a cluster can be sent once."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from .._contract.family import Family
from .._core.model.problem import Problem, Ways
from .._core.workspace import Workspace
from .._model.background import Background
from .._model.frame import Frame

_SKETCH_ROWS, _SAMPLE_ROWS, _FEWEST_OF_A_LEVEL = 128, 20_000, 4
_HASHED, _GOLDEN = 4, (5**0.5 - 1) / 2  # columns; the step that spreads equal rows most evenly
_MOST_CELLS, _FEWEST_WAYS = 15_000_000, 8  # of the background's values in all ways of all incomplete rows


@dataclass(frozen=True)
class Job:
    problem: Problem
    frame: Frame

    @property
    def family(self) -> Family:
        return self.frame.family

    @property
    def background(self) -> Background | None:
        return self.frame.background

    @property
    def rows(self) -> int:
        return len(self.problem.response.weight)

    @property
    def is_coupled(self) -> bool:
        """Whether a row's likelihood ties several outputs together."""
        return self.cells > self.rows and not self.family.is_continuous

    @property
    def has_classes(self) -> bool:
        """Unordered ones, and more than two."""
        return self.is_coupled and self.family.is_categorical

    @property
    def has_slopes(self) -> bool:
        """Random ones, which can stand in for a variable's effect if a background shrinks that."""
        return any(terms.shape[1] > 1 for _, terms in self.problem.response.groupings)

    @property
    def cells(self) -> int:
        """Rows times the predictor's columns."""
        return self.problem.response.offset.size

    @property
    def is_long(self) -> bool:
        """Whether a search should start on a sample of the rows. Groups, time and gaps tie the rows together."""
        response = self.problem.response
        is_tied = response.groupings or response.gaps is not None or self.problem.ways is not None
        return self.rows > 2 * _SAMPLE_ROWS and not is_tied

    def sample(self) -> Self:
        """Of a long job."""
        return self.take(self.some_rows(_SAMPLE_ROWS))

    def some_rows(self, count: int) -> np.ndarray:
        """So many at random, and a few more of each rare level, whose effect would otherwise be lost."""
        if count >= self.rows:
            return np.arange(self.rows)
        rng, values, order = np.random.default_rng(0), self.problem.columns.values, self.shuffled()
        found = [order[:count]]
        for first, end in pairwise(self.problem.priors.block_start):
            if end - first > 1 or len(np.unique(values[first, found[0]])) <= 2:
                labels = pd.Series((rng.normal(size=end - first) @ values[first:end])[order].round(9))
                found.append(order[labels.groupby(labels).head(_FEWEST_OF_A_LEVEL).index[: count // 2]])
        rare = order[count:][np.isin(order[count:], np.concatenate(found))]
        return np.union1d(found[0], rare[: count // 4])

    def shuffled(self) -> np.ndarray:
        """The rows in the order of a hash of their values, which units, sorting and the other rows barely change."""
        starts = self.problem.priors.block_start
        single = starts[:-1][np.diff(starts) == 1][:_HASHED]
        keys = np.full(self.rows, _GOLDEN)
        for values in [np.atleast_2d(self.problem.response.y)[0], *self.problem.columns.values[single]]:
            share = (values - values.min()) / (np.ptp(values) or 1)
            keys += 1e5 * _GOLDEN * share * (1 - share)
        repeats = pd.Series(keys).groupby(keys.round(5)).cumcount().to_numpy()
        return np.argsort((keys + _GOLDEN * repeats) % 1, kind="stable")

    def take(self, rows: np.ndarray | slice) -> Self:
        problem = self.problem
        return replace(self, problem=Problem(problem.columns.take(rows), problem.priors, problem.response.take(rows)))

    def workspace(self, generator: np.random.Generator, stop: np.ndarray, **options: int) -> Workspace:
        space = Workspace(self.problem, self.family.core(), generator, stop, **options)
        if self.background is not None:
            space.family.shape -= self.background.spent  # widens the noise for what the settings have overfitted
        return space

    def beside(self, background: Background | None) -> Self:
        """The same rows, under the model that has this background."""
        if background is None:
            return self
        priors = background.index_priors(self.problem.priors)
        response, columns = self.problem.response, background.beside(self.problem.columns)
        if background.outliers is not None:
            response = replace(response, is_outlier=np.isin(np.arange(self.rows), background.outliers))
        ways = self.problem.ways and _ways_beside(self.problem.ways, background, len(columns.background))
        return replace(self, problem=Problem(columns, priors, response, ways), frame=self.frame.beside(background))

    @cached_property
    def sketch(self) -> np.ndarray:
        """Evenly spaced rows of each column, as a unit vector."""
        values = self.problem.columns.values[: self.problem.priors.block_start[-1]]
        rows = values[:, :: -(-values.shape[1] // _SKETCH_ROWS)]
        return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-300)


def _ways_beside(ways: Ways, background: Background, functions: int) -> Ways:
    (count, m), most = ways.log_weight.shape, max(_MOST_CELLS // (len(ways.rows) * functions), _FEWEST_WAYS)
    if count > most:
        some = np.random.default_rng(0).permutation(count)[:most]
        columns = ways.columns.take((m * some[:, None] + np.arange(m)).ravel())
        ways = Ways(ways.rows, columns, ways.log_weight[some], ways.log_weight[some].argmin(axis=0))
    columns = background.beside(ways.columns)
    return replace(ways, columns=replace(columns, background=np.asfortranarray(columns.background)))
