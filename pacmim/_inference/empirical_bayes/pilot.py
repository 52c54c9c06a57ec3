"""Chains' starts beside own terms, and a short run from them that finds the variables of which there is no doubt."""

from dataclasses import replace

import numpy as np

from ..._core.draws import Draws
from ..job import Job
from ..sampler import warmup
from ..sampler.chain import advance
from ..search.stages import Found

_CHAINS, _WARMUP, _DRAWS = 2, 56, 100


def different_starts(job: Job, found: Found, chains: int) -> list[Found]:
    """Each with its own choice of the variables that matter little, if the background has own terms."""
    if job.background is None or (own := job.background.own) is None:
        return [found] * chains
    model, rng = found.model, np.random.default_rng(0)
    coefficients = model.background.reshape(model.coefficients.shape[1], -1)
    used = np.searchsorted(job.problem.priors.block_start, model.entries[:, 0], "right") - 1
    tables = (own.thinned(coefficients, used, rng).reshape(1, -1) for _ in range(chains))
    return [found._replace(model=replace(model, background=table)) for table in tables]


def pilot_inclusion(job: Job, found: Found, stop: np.ndarray) -> np.ndarray:
    """By block: the share of draws in which it has own terms."""
    assert job.background is not None and job.background.own is not None
    run = warmup.start(job, different_starts(job, found, _CHAINS), np.random.SeedSequence(0).spawn(_CHAINS), _WARMUP)
    while not run.is_warm:
        run.add([advance(job, run.tuning, state, run.goal, 1, stop) for state in run.states])
        warmup.end_stage(job, run, _WARMUP, np.inf)
    draws = Draws.join([advance(job, run.tuning, state, _DRAWS, 1, stop).draws for state in run.states])
    starts, coefficients = job.problem.priors.block_start, draws.background[:, None]
    return job.background.own.acting(coefficients, starts[-1]).mean(axis=0)[starts[:-1]]
