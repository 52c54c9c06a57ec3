"""Chains' starts beside own terms."""

from dataclasses import replace

import numpy as np

from ..job import Job
from ..search.stages import Found


def different_starts(job: Job, found: Found, chains: int) -> list[Found]:
    """Each with its own choice of the variables that matter little, if the background has own terms."""
    if job.background is None or (own := job.background.own) is None:
        return [found] * chains
    model, rng = found.model, np.random.default_rng(0)
    coefficients = model.background.reshape(model.coefficients.shape[1], -1)
    used = np.searchsorted(job.problem.priors.block_start, model.entries[:, 0], "right") - 1
    tables = (own.thinned(coefficients, used, rng).reshape(1, -1) for _ in range(chains))
    return [found._replace(model=replace(model, background=table)) for table in tables]
