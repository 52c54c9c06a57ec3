"""The default estimator's three entry points."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .._base.progress import progress
from .._base.workers import run_tasks
from .._contract.inputs import Observations, Schedule, Specification
from .._contract.posterior import Posterior, Shortfall
from .._core.draws import Draws
from .._model.copies import written_out
from .._model.frame import Frame
from .._model.index_posterior import IndexPosterior
from .._model.kept import Kept
from .._model.priors import default_priors, stored_priors
from .._model.serial import in_time_order
from .empirical_bayes.choice import Choice, choose
from .empirical_bayes.tails import hides_effects
from .job import Job
from .sampler.centre import centre
from .sampler.driver import Driver
from .sampler.run import Run
from .search.laplace import suits_laplace
from .search.stages import unsearched
from .spread import is_better, is_cramped
from .tempering import fair_power, tempered

_LAPLACE_DRAWS = 1000
_TEMPERINGS, _CLOSE = 4, 1.2  # searches at most, and the factor within which a power has settled
_FIXED_SEED = 0  # the same for every fit, since all seeds must sample one posterior


def find_mode(
    data: Observations, specification: Specification, seed: np.random.SeedSequence, shows_progress: bool = False
) -> IndexPosterior:
    """The best model, and draws of all that is uncertain given its form."""
    from joblib import parallel_config

    def search(job: Job, is_alone: bool = False) -> Choice:
        count = _LAPLACE_DRAWS * suits_laplace(job)
        return _choose(job, _may_have_background(job, specification) and not is_alone, seed, count, shows_progress)

    job, chosen = _for_the_spread(*_for_the_mean(prepare(data, specification), data, search), data, search)
    best, around = chosen.found.model, chosen.found.around
    if not suits_laplace(job):
        schedule = Schedule(chains=1, n_jobs=1, progress=shows_progress)
        with parallel_config("sequential"), Driver(job.beside(chosen.background), schedule) as driver:
            around = driver.sample_around(seed.spawn(1)[0], chosen.start)
    if job.problem.ways is not None:  # the search saw just one way to fill the gaps
        best = centre(around, job.family.is_continuous)
    return _posterior(job, chosen, around, _posterior(job, chosen, best))


def sample(
    data: Observations,
    specification: Specification,
    schedule: Schedule,
    seed: np.random.SeedSequence,
    shortfall: Callable[[Posterior], Shortfall],
) -> IndexPosterior:
    job, starts = prepare(data, specification), []
    may_have_background = _may_have_background(job, specification)

    def search(job: Job, is_alone: bool = False) -> Choice:
        fixed = np.random.SeedSequence(_FIXED_SEED)
        return _choose(job, may_have_background and not is_alone, fixed, 0, schedule.progress, True)

    if may_have_background or job.family.learns_noise or job.family.may_be_tempered:
        job, chosen = _for_the_spread(*_for_the_mean(job, data, search), data, search)
        job = job.beside(chosen.background)
        starts = chosen.starts(job, schedule.chains)
    with Driver(job, schedule) as driver:
        return driver.sample(seed, starts, shortfall)


def extend(
    posterior: IndexPosterior, data: Observations, specification: Specification, schedule: Schedule
) -> IndexPosterior:
    frame, stored = replace(posterior.frame, background=None), (posterior.continuation or {})["priors"]
    priors = default_priors(specification, frame.scaling) if stored is None else stored_priors(stored)
    job = Job(frame.problem(in_time_order(written_out(data, specification)), priors), frame).beside(
        posterior.frame.background
    )
    with Driver(job, schedule) as driver:
        return driver.extend(Run.of(posterior))


def prepare(data: Observations, specification: Specification) -> Job:
    data = in_time_order(written_out(data, specification))
    keeps = specification.keep or any(each.is_kept for each in specification.blocks)
    frame = Frame.of(data, specification, Kept.of(data, specification, _best_model) if keeps else None)
    return Job(frame.problem(data, default_priors(specification, frame.scaling)), frame)


def _for_the_mean(job: Job, data: Observations, search: Callable[[Job], Choice]) -> tuple[Job, Choice]:
    """Searches again: tempered, if the likelihood is too sure; by least squares, if learned noise hides effects."""
    if job.family.may_be_tempered:
        return _with_fair_power(job, data, search)
    chosen = search(job)
    if not (job.family.learns_noise and hides_effects(_posterior(job, chosen, chosen.found.model), data)):
        return job, chosen
    job = replace(job, frame=replace(job.frame, family=job.family.by_least_squares()))
    return job, search(job)


def _with_fair_power(whole: Job, data: Observations, search: Callable[[Job], Choice]) -> tuple[Job, Choice]:
    bare = IndexPosterior(unsearched(whole), whole.frame, chains=1, max_dim=0, rows=whole.rows)
    power = fair_power(bare, data)
    for _ in range(_TEMPERINGS):
        job = tempered(whole, power)
        chosen = search(job)
        power = fair_power(_posterior(job, chosen, chosen.found.model), data)
        if 1 / _CLOSE < power / job.family.temper < _CLOSE:
            break
    return job, chosen


def _for_the_spread(job: Job, chosen: Choice, data: Observations, search: Callable[..., Choice]) -> tuple[Job, Choice]:
    """Searches again, if learned noise would change more than it may.

    That search has no background. One is chosen under noise that follows no columns, and may only have stood in for
    that; and chains mix badly where both are so free.
    """
    if (family := job.family.widened()) is None:
        return job, chosen
    if not is_cramped(usual := _posterior(job, chosen, chosen.found.model), data):
        return job, chosen
    wide = replace(job, frame=replace(job.frame, family=family))
    other = search(wide, is_alone=True)
    return (wide, other) if is_better(_posterior(wide, other, other.found.model), usual) else (job, chosen)


def _best_model(data: Observations, specification: Specification) -> Posterior:
    job = prepare(data, specification)
    chosen = _choose(job, _may_have_background(job, specification), np.random.SeedSequence(_FIXED_SEED), 0, False)
    return _posterior(job, chosen, chosen.found.model)


def _posterior(job: Job, chosen: Choice, draws: Draws, mode: IndexPosterior | None = None) -> IndexPosterior:
    most = job.problem.priors.max_dim if chosen.background is None else chosen.background.plug_in.dim
    return IndexPosterior(draws, job.frame.beside(chosen.background), chains=1, max_dim=most, rows=job.rows, mode=mode)


def _may_have_background(job: Job, specification: Specification) -> bool:
    return specification.background and job.problem.priors.max_dim > 0


def _choose(
    job: Job,
    may_have_background: bool,
    seed: np.random.SeedSequence,
    draws: int,
    shows_progress: bool,
    is_for_chains: bool = False,
) -> Choice:
    from joblib import parallel_config

    # One task is not worth sending to a cluster.
    with parallel_config("sequential"), progress(shows_progress, "steps") as bar:
        return run_tasks(choose, [(job, may_have_background, seed, draws, is_for_chains, bar)], 1)[0]
