"""The default estimator's three entry points."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .._base.workers import run_tasks
from .._contract.inputs import Observations, Schedule, Specification
from .._contract.posterior import Posterior, Shortfall
from .pilot.choice import Pilot, pilot
from .sampler.driver import Driver
from .sampler.run import Run
from .search.stages import search
from .target import job as jobs
from .target.index_posterior import IndexPosterior

_LAPLACE_DRAWS = 1000
_PILOT_SEED = 0  # the same for every fit, since all seeds must sample one posterior


def find_mode(data: Observations, specification: Specification, seed: np.random.SeedSequence) -> IndexPosterior:
    job = jobs.prepare(data, specification)
    if specification.background:
        background, found, _ = _pilot(job, seed, _LAPLACE_DRAWS)
        job = job.beside(background)
    else:
        [found] = run_tasks(search, [(job, seed, _LAPLACE_DRAWS)], 1)
    posterior = partial(IndexPosterior, scaling=job.scaling, noise=job.family, chains=1, effects=found.effects)
    posterior = partial(posterior, max_dim=job.problem.laws.max_dim, rows=len(data.y), background=job.background)
    return posterior(found.around, mode=posterior(found.model))


def sample(
    data: Observations,
    specification: Specification,
    schedule: Schedule,
    seed: np.random.SeedSequence,
    shortfall: Callable[[Posterior], Shortfall],
) -> IndexPosterior:
    job, starts = jobs.prepare(data, specification), []
    if specification.background:
        background, found, is_final = _pilot(job, np.random.SeedSequence(_PILOT_SEED), 0)
        job, starts = job.beside(background), [found] * (schedule.chains if is_final else 1)
    with Driver(job, schedule) as driver:
        return driver.sample(seed, starts, shortfall)


def extend(
    posterior: IndexPosterior, data: Observations, specification: Specification, schedule: Schedule
) -> IndexPosterior:
    job = jobs.resume(data, specification, posterior.scaling, posterior.family).beside(posterior.background)
    with Driver(job, schedule) as driver:
        return driver.extend(Run.of(posterior))


def _pilot(job: jobs.Job, seed: np.random.SeedSequence, draws: int) -> Pilot:
    from joblib import parallel_config

    with parallel_config("sequential"):  # one task is not worth sending to a cluster
        return run_tasks(pilot, [(job, seed, draws)], 1)[0]
