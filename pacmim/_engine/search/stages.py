"""One whole search. Signal that is not yet fitted looks like heavy tails and changing variance, so the noise is learned
only once the model has grown under a plain, outlier-proof loss."""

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
    promise: np.ndarray  # by block: a rough probability that it belongs in an index that lacks it
    advice: np.ndarray  # the family's
    around: Draws  # from Laplace's approximation


def search(job: Job, seed: np.random.SeedSequence, draws: int, stop: np.ndarray) -> Found:
    """With `draws` from Laplace's approximation; or, if that is 0, with what a chain needs for its proposals."""
    generator, response = np.random.default_rng(seed), job.problem.response
    space = job.workspace(generator, stop)
    family, draft = space.family, Draft(space, job.problem.laws)
    budget = max(_LEAST_WORK, _WORK_PER_ROW * len(response.y))
    grower = Grower(draft, Scout(job.problem, generator), _settle, budget)
    space.rows.fitted_array[:] = response.offset
    if job.noise.is_continuous and job.noise.name != "gaussian":
        space.use(Gaussian())
        grower.weigh_rows = _clip
        grower.start()
        space.use(family)
        grower.weigh_rows = _settle
        _learn_noise(grower, family)
    else:
        grower.start()
    grower.finish()
    for _ in range(0 if family.has_free_scale else 3):
        grower.reweigh()
        draft.refine(range(draft.dim), 2, -1)
    model = draft.draw()
    promise, advice = (np.zeros(0), np.zeros(0)) if draws else (_promise(draft), family.advice())
    return Found(model, space.rows.effects_array, promise, advice, draws_around_mode(space, draws))


def _clip(draft: Draft) -> None:
    rows = draft.space.rows
    size = np.abs(rows.y_array - rows.fitted_array) * np.sqrt(rows.weight_array)
    limit = _CLIP * max(float(np.quantile(size, 0.85)) / 1.44, 1e-4)  # 85% of a Gaussian is within 1.44
    rows.precision_array[:] = rows.weight_array * (limit / np.maximum(size, limit)) ** 2


def _settle(draft: Draft) -> None:
    family = draft.space.family
    for turn in range(_TURNS):
        draft.check_for_stop()
        family.climb()
        while turn == _TURNS // 2 and family.explore():
            draft.check_for_stop()
    family.settle()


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
