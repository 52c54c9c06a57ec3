"""Whether a likelihood claims far more than the rows know.

If it is right, the squares of the rows' scores add up to their information. A few huge amounts can make them many times
that, and the fit would then take those rows for structure. So the likelihood is raised to the ratio of the two.
A fit that follows those rows hides them, so the ratio is first taken before any index is sought.
"""

from dataclasses import replace

import numpy as np

from .._contract.inputs import Observations
from .._contract.posterior import Posterior
from .job import Job

_ROWS, _STEP = 50_000, 1e-3
_TOLERATED = 1.5  # times the information
_ONLY = np.zeros(1, dtype=int)


def fair_power(best: Posterior, data: Observations) -> float:
    """1 unless the squared scores are far too large. For a predictor of one column."""
    some = slice(None, None, -(-len(data.y) // _ROWS))
    X, weights = data.X[some], None if data.weights is None else data.weights[some]
    fitted = best.predictor(X, data.linear[some], _ONLY) + (0 if data.offset is None else data.offset[some])
    for (codes, terms), own in zip(data.groupings, best.groups, strict=True):
        fitted += (own.effects[0, codes[some]] * terms[some]).sum(axis=1)
    low, middle, high = (
        best.log_likelihood(data.y[some], fitted + by, X, weights, _ONLY)[0] for by in (-_STEP, 0, _STEP)
    )
    copies = np.ones(len(X)) if data.copies is None else data.copies[some]
    ratio = copies @ ((high - low) / 2) ** 2 / (copies @ (2 * middle - low - high))
    return float(1 / ratio) if ratio > _TOLERATED else 1.0


def tempered(job: Job, power: float) -> Job:
    if power == 1:
        return job
    response = job.problem.response
    copies = power * (np.ones(job.rows) if response.copies is None else response.copies)
    problem = replace(job.problem, response=replace(response, weight=power * response.weight, copies=copies))
    return Job(problem, replace(job.frame, family=replace(job.family, temper=power)))
