"""The default estimator's three entry points."""

from collections.abc import Callable
from functools import partial

import numpy as np

from . import job as jobs
from .driver import Driver
from .index_posterior import IndexPosterior
from .inputs import Observations, Schedule, Specification
from .posterior import Posterior
from .run import Run
from .search.stages import search
from .workers import run_tasks

_LAPLACE_DRAWS = 1000


def find_mode(data: Observations, specification: Specification, seed: np.random.SeedSequence) -> IndexPosterior:
    job = jobs.prepare(data, specification)
    [found] = run_tasks(search, [(job, seed, _LAPLACE_DRAWS)], 1)
    posterior = partial(IndexPosterior, scaling=job.scaling, noise=job.noise, chains=1, effects=found.effects)
    posterior = partial(posterior, max_dim=job.problem.laws.max_dim, rows=len(data.y))
    return posterior(found.around, mode=posterior(found.model))


def sample(
    data: Observations,
    specification: Specification,
    schedule: Schedule,
    seed: np.random.SeedSequence,
    is_converged: Callable[[Posterior], bool],
) -> IndexPosterior:
    with Driver(jobs.prepare(data, specification), schedule) as driver:
        return driver.sample(seed, is_converged)


def extend(
    posterior: IndexPosterior, data: Observations, specification: Specification, schedule: Schedule
) -> IndexPosterior:
    with Driver(jobs.resume(data, specification, posterior.scaling, posterior.noise), schedule) as driver:
        return driver.extend(Run.of(posterior))
