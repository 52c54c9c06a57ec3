"""One whole search. Signal that is not yet fitted looks like heavy tails and changing variance, so the noise is learned
only once the model has grown under a plain, outlier-proof loss."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..._core.draws import Draws
from ..._core.families.family import Family
from ..._core.families.gaussian import Gaussian
from ..._core.families.learned import Learned
from ..._core.search.laplace import draws_around_mode
from ..._core.search.scan import column_scores
from ..job import Job
from . import simplify
from .candidates import Scout
from .editing import Draft
from .grow import Grower

_CLIP = 4.0  # residuals count in full up to this many robust standard deviations
_TURNS = 16
_WORK_PER_ROW, _LEAST_WORK = 1e6, 1.5e9


class Found(NamedTuple):
    model: Draws
    effects: np.ndarray
    score: float
    promise: np.ndarray  # by block: a rough probability that it belongs in an index that lacks it
    advice: np.ndarray  # the family's
    around: Draws  # from Laplace's approximation


def search(job: Job, seed: np.random.SeedSequence, draws: int, stop: np.ndarray) -> Found:
    generator = np.random.default_rng(seed)
    space, laws = job.workspace(generator, stop), job.problem.laws
    family, draft = space.family, Draft(space, laws)
    budget = max(_LEAST_WORK, _WORK_PER_ROW * len(job.problem.response.y))
    grower_for = partial(Grower, draft, Scout(job.problem, generator), budget=budget)
    is_robust = job.noise.is_continuous and job.noise.name != "gaussian"
    space.rows.fitted_array[:] = job.problem.response.offset
    if is_robust:
        space.use(Gaussian())
        _grow(grower_for(partial(_clip, draft, job.problem.response.weight)), lambda: _clip_rows(draft, job))
        space.use(family)
    else:
        _grow(grower_for(partial(_settle, draft, family)), lambda: family.settle(_TURNS))
    grower = grower_for(partial(_settle, draft, family))
    if is_robust:
        _learn_noise(grower, family)
    grower.finish()
    for _ in range(0 if family.has_free_scale else 3):
        grower.reweigh()
        draft.refine(range(draft.dim), 2, -1)
    model = draft.draw()
    tuning = (np.zeros(0),) * 2 if draws else (_promise(draft), family.advice())
    return Found(model, space.rows.effects_array, draft.score, *tuning, draws_around_mode(space, draws))


def _grow(grower: Grower, first_weights: Callable[[], None]) -> None:
    first_weights()
    grower.draft.reweigh()
    for _ in range(2):
        grower.draft.rescale()
        grower.reweigh()
    grower.grow(most_effort=2)


def _clip_rows(draft: Draft, job: Job) -> None:
    _set_clipped_weights(draft, job.problem.response.weight)


def _set_clipped_weights(draft: Draft, weight: np.ndarray) -> None:
    rows = draft.space.rows
    size = np.abs(rows.y_array - rows.fitted_array) * np.sqrt(weight)
    limit = _CLIP * max(float(np.quantile(size, 0.85)) / 1.44, 1e-4)
    rows.precision_array[:] = weight * (limit / np.maximum(size, limit)) ** 2


def _clip(draft: Draft, weight: np.ndarray) -> None:
    draft.fit()
    _set_clipped_weights(draft, weight)
    draft.reweigh()
    draft.rescale()


def _settle(draft: Draft, family: Family) -> None:
    draft.fit()
    family.settle(_TURNS)
    draft.reweigh()
    draft.rescale()


def _learn_noise(grower: Grower, family: Family) -> None:
    draft, rows = grower.draft, grower.draft.space.rows
    for is_symmetric in (True, False):
        if isinstance(family, Learned):
            family.is_symmetric = is_symmetric
        grower.reweigh()
        if np.array_equal(rows.precision_array, rows.weight_array):
            return
        draft.refine(range(draft.dim), 2)
        grower.reweigh()
        if is_symmetric:
            simplify.drop_indices(draft)
            grower.grow(most_effort=1)


def _promise(draft: Draft) -> np.ndarray:
    starts = draft.laws.block_start
    squares = np.add.reduceat((column_scores(draft.space) ** 2).max(axis=0, initial=0), starts[:-1])
    return np.exp(np.minimum(squares / 2 - np.log(5 * len(squares)), 0))
