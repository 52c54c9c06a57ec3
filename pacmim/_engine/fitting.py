"""The default estimator's three entry points."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from .._base.workers import run_tasks
from .._contract.inputs import Observations, Schedule, Specification
from .._contract.posterior import Posterior, Shortfall
from .pilot.choice import Pilot, pilot
from .sampler.driver import Driver
from .sampler.run import Run
from .search.stages import search
from .target.copies import written_out
from .target.frame import Frame
from .target.index_posterior import IndexPosterior
from .target.job import Job
from .target.kept import Kept
from .target.laws import default_laws, stored_laws

_LAPLACE_DRAWS = 1000
_PILOT_SEED = 0  # the same for every fit, since all seeds must sample one posterior


def find_mode(data: Observations, specification: Specification, seed: np.random.SeedSequence) -> IndexPosterior:
    return _search(data, specification, seed, _LAPLACE_DRAWS)


def sample(
    data: Observations,
    specification: Specification,
    schedule: Schedule,
    seed: np.random.SeedSequence,
    shortfall: Callable[[Posterior], Shortfall],
) -> IndexPosterior:
    job, starts = prepare(data, specification), []
    if _may_have_background(job, specification):
        background, found, is_final = _pilot(job, np.random.SeedSequence(_PILOT_SEED), 0)
        job, starts = job.beside(background), [found] * (schedule.chains if is_final else 1)
    with Driver(job, schedule) as driver:
        return driver.sample(seed, starts, shortfall)


def extend(
    posterior: IndexPosterior, data: Observations, specification: Specification, schedule: Schedule
) -> IndexPosterior:
    frame, stored = replace(posterior.frame, background=None), (posterior.continuation or {})["laws"]
    laws = default_laws(specification, frame.scaling) if stored is None else stored_laws(stored)
    job = Job(frame.problem(written_out(data, specification), laws), frame).beside(posterior.frame.background)
    with Driver(job, schedule) as driver:
        return driver.extend(Run.of(posterior))


def prepare(data: Observations, specification: Specification) -> Job:
    data = written_out(data, specification)
    frame = Frame.of(data, specification, Kept.of(data, specification, _best_model) if specification.keep else None)
    return Job(frame.problem(data, default_laws(specification, frame.scaling)), frame)


def _best_model(data: Observations, specification: Specification) -> Posterior:
    return _search(data, specification, np.random.SeedSequence(_PILOT_SEED), 0)


def _search(
    data: Observations, specification: Specification, seed: np.random.SeedSequence, draws: int
) -> IndexPosterior:
    """The best model, as the mode of so many draws around it if they are asked for."""
    job = prepare(data, specification)
    if _may_have_background(job, specification):
        background, found, _ = _pilot(job, seed, draws)
        job = job.beside(background)
    else:
        [found] = run_tasks(search, [(job, seed, draws)], 1)
    posterior = partial(IndexPosterior, frame=job.frame, chains=1, max_dim=job.problem.laws.max_dim, rows=job.rows)
    return posterior(found.around, mode=posterior(found.model)) if draws else posterior(found.model)


def _may_have_background(job: Job, specification: Specification) -> bool:
    return specification.background and job.problem.laws.max_dim > 0


def _pilot(job: Job, seed: np.random.SeedSequence, draws: int) -> Pilot:
    from joblib import parallel_config

    with parallel_config("sequential"):  # one task is not worth sending to a cluster
        return run_tasks(pilot, [(job, seed, draws)], 1)[0]
