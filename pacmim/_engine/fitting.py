"""The default estimator's three entry points."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from .._base.progress import progress
from .._base.workers import run_tasks
from .._contract.inputs import Observations, Schedule, Specification
from .._contract.posterior import Posterior, Shortfall
from .pilot.choice import Pilot, pilot
from .sampler.driver import Driver
from .sampler.run import Run
from .target.copies import written_out
from .target.frame import Frame
from .target.index_posterior import IndexPosterior
from .target.job import Job
from .target.kept import Kept
from .target.laws import default_laws, stored_laws

_LAPLACE_DRAWS = 1000
_PILOT_SEED = 0  # the same for every fit, since all seeds must sample one posterior
_SLOWEST = 1300  # draws from each chain that a rehearsal may say are needed, before the reserve is called on


def find_mode(
    data: Observations, specification: Specification, seed: np.random.SeedSequence, shows_progress: bool = False
) -> IndexPosterior:
    return _search(data, specification, seed, _LAPLACE_DRAWS, shows_progress)


def sample(
    data: Observations,
    specification: Specification,
    schedule: Schedule,
    seed: np.random.SeedSequence,
    shortfall: Callable[[Posterior], Shortfall],
) -> IndexPosterior:
    job, starts = prepare(data, specification), []
    if _may_have_background(job, specification):
        chosen = _pilot(job, True, np.random.SeedSequence(_PILOT_SEED), 0, schedule.progress, is_for_chains=True)
        if chosen.reserve and _mixes_slowly(job, chosen, schedule, shortfall):
            chosen = chosen.reserve
        job, starts = job.beside(chosen.background), chosen.starts(schedule.chains)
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


def _mixes_slowly(job: Job, chosen: Pilot, schedule: Schedule, shortfall: Callable[[Posterior], Shortfall]) -> bool:
    """Rehearses the first stage of a default run, whatever the seed and the length that were asked for."""
    default = Schedule(n_jobs=schedule.n_jobs, progress=schedule.progress)
    with Driver(job, default) as driver:
        seed = np.random.SeedSequence(_PILOT_SEED, spawn_key=(0,))
        posterior = driver.sample(seed, chosen.starts(default.chains), lambda _: Shortfall(0, 0))
    return shortfall(posterior).answers * len(posterior.draws) / default.chains > _SLOWEST


def _best_model(data: Observations, specification: Specification) -> Posterior:
    return _search(data, specification, np.random.SeedSequence(_PILOT_SEED), 0, False)


def _search(
    data: Observations, specification: Specification, seed: np.random.SeedSequence, draws: int, shows_progress: bool
) -> IndexPosterior:
    """The best model, as the mode of so many draws around it if they are asked for."""
    job = prepare(data, specification)
    background, found, *_ = _pilot(job, _may_have_background(job, specification), seed, draws, shows_progress)
    most = job.problem.laws.max_dim if background is None else background.anchor.dim
    posterior = partial(IndexPosterior, frame=job.frame.beside(background), chains=1, max_dim=most, rows=job.rows)
    return posterior(found.around, mode=posterior(found.model)) if draws else posterior(found.model)


def _may_have_background(job: Job, specification: Specification) -> bool:
    return specification.background and job.problem.laws.max_dim > 0


def _pilot(
    job: Job,
    may_have_background: bool,
    seed: np.random.SeedSequence,
    draws: int,
    shows_progress: bool,
    is_for_chains: bool = False,
) -> Pilot:
    from joblib import parallel_config

    # One task is not worth sending to a cluster.
    with parallel_config("sequential"), progress(shows_progress, "steps") as bar:
        return run_tasks(pilot, [(job, may_have_background, seed, draws, is_for_chains, bar)], 1)[0]
