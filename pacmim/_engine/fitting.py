"""The default estimator's three entry points."""

from collections.abc import Callable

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
    common = {"chains": 1, "max_dim": job.problem.laws.max_dim, "rows": len(data.y), "effects": found.effects}
    mode = IndexPosterior(found.model, job.scaling, job.noise, **common)
    return IndexPosterior(found.around, job.scaling, job.noise, **common, mode=mode)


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
