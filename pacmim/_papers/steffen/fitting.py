"""Fits with a SteffenPrior: chains until the diagnostics pass, more draws, and the MAP."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from ..._base.messages import Message, Term
from ..._base.progress import progress
from ..._base.workers import run_tasks, sharing
from ..._contract.inputs import Observations, Schedule, Specification
from ..._contract.posterior import Posterior, Shortfall
from .chains import Chain, Draw, run, run_in_shape, warm_up
from .posterior import SteffenPosterior
from .prior import NAME
from .problem import Problem

WARMUP = 200
CHECKS = (250, 500, 1000)  # draws in each chain at which a run of no set length may stop
MAX_COEFFICIENTS = 250_000_000  # in all draws together: 2 GB
_ROUND = 50  # draws between updates of the progress bar
_MAP_STARTS = 4
_MAP_DRAWS = 100


def sample(
    data: Observations,
    specification: Specification,
    schedule: Schedule,
    seed: np.random.SeedSequence,
    shortfall: Callable[[Posterior], Shortfall],
) -> SteffenPosterior:
    if schedule.checkpoint is not None:
        raise ValueError(
            Message(
                NAME,
                " has no ",
                Term("checkpoint="),
                "; fit in stages with ",
                Term("save()", "saveRDS()"),
                " and extend()",
            )
        )
    problem = Problem.of(data, specification)
    problem.warn_of_units()
    lengths = CHECKS if schedule.draws is None else (schedule.draws,)
    _check_memory(problem, schedule.chains * lengths[-1])
    warmup = WARMUP if schedule.warmup is None else schedule.warmup
    chains = run_tasks(warm_up, [(problem, child, warmup) for child in seed.spawn(schedule.chains)], schedule.n_jobs)
    for length in lengths:
        chains = _lengthen(problem, chains, length + 1, schedule)
        posterior = SteffenPosterior.of(problem, [chain._replace(draws=chain.draws[1:]) for chain in chains])
        if length < lengths[-1] and max(shortfall(posterior)) <= 1:
            break
    return posterior


def extend(
    posterior: SteffenPosterior, data: Observations, specification: Specification, schedule: Schedule
) -> SteffenPosterior:
    assert schedule.draws is not None
    problem, chains = Problem.of(data, specification), posterior.to_chains()
    length = len(chains[0].draws) + schedule.draws
    _check_memory(problem, len(chains) * length)
    return SteffenPosterior.of(problem, _lengthen(problem, chains, length, schedule))


def find_mode(
    data: Observations, specification: Specification, seed: np.random.SeedSequence, shows_progress: bool = False
) -> SteffenPosterior:
    """The least R_n in the (d, I, M) that the best of a few chains visits most, with draws of that shape about it."""
    problem, seeds = Problem.of(data, specification), seed.spawn(_MAP_STARTS + 1)
    problem.warn_of_units()
    starts = run_tasks(warm_up, [(problem, child, WARMUP) for child in seeds[1:]], 1)
    best = max(starts, key=lambda chain: chain.draws[0].log_density(problem))
    draws = _lengthen(problem, [best], _MAP_DRAWS, Schedule(n_jobs=1, progress=shows_progress))[0].draws
    shape = Counter(draw.shape for draw in draws).most_common(1)[0][0]
    start, rng = _least_risk([draw for draw in draws if draw.shape == shape]), np.random.default_rng(seeds[0])
    cooling = np.geomspace(problem.lam, max(problem.lam, 1e8 / max(start.risk, 1e-12)), _MAP_DRAWS)
    schedules = (np.full(_MAP_DRAWS, problem.lam), cooling)
    around, cooled = run_tasks(run_in_shape, [(problem, start, rng, lams) for lams in schedules], 1)
    posterior = SteffenPosterior.of(problem, [around])
    posterior.mode = SteffenPosterior.of(problem, [cooled._replace(draws=[_least_risk(cooled.draws)])])
    return posterior


def _least_risk(draws: list[Draw]) -> Draw:
    return min(draws, key=lambda draw: draw.risk)


def _check_memory(problem: Problem, draws: int) -> None:
    if draws > (most := MAX_COEFFICIENTS // problem.tables.max_terms):
        raise ValueError(
            f"links of up to {problem.tables.max_terms} coefficients allow {most:,} draws in all chains together, "
            f"not {draws:,}; ask for fewer, or lower max_terms"
        )


def _lengthen(problem: Problem, chains: list[Chain], length: int, schedule: Schedule) -> list[Chain]:
    with progress(schedule.progress) as bar, sharing(problem, schedule.n_jobs) as run_all:
        while left := length - len(chains[0].draws):
            count = min(left, _ROUND) if schedule.progress else left
            rounds = run_all(run, [(chain.draws[-1], chain.generator, count) for chain in chains])
            chains = [Chain(old.draws + new.draws, new.generator) for old, new in zip(chains, rounds, strict=True)]
            bar.advance("Sampling", count, left - count)
    return chains
