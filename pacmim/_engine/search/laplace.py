"""Draws from Laplace's approximation, held to where it is good.

It is linear in the weights. Those that the data barely settle would stray so far that the link's coefficients no longer
make up for them, and the draws would fit far worse than a posterior's do. So they are stiffened until they do not.
"""

import numpy as np

from ..._core import predict
from ..._core.draws import Draws
from ..._core.search.laplace import draws_around_mode
from ..._core.tape import Tape
from ..._core.workspace import Workspace
from ..target.job import Job

_TRIALS, _ROWS = 16, 1000
_SLACK = 2  # times the misfit of a Gaussian posterior, which is the number of its parameters
_STIFFNESSES = 0, *(4.0 ** np.arange(1, 12))


def laplace_draws(job: Job, space: Workspace, mode: Draws, count: int) -> Draws:
    if not count or len(mode.entries) == len(mode.indices):
        return draws_around_mode(space, count)
    some = slice(None, None, -(-job.rows // _ROWS))
    columns = job.problem.columns.take(some)
    precision = np.array([rows.precision_array[some] / rows.variance for rows in space.rows]) * some.step

    def fitted(draws: Draws) -> np.ndarray:
        smooth = draws.background.reshape(len(draws), len(precision), len(columns.background)) @ columns.background
        return predict.predictor(Tape.of(draws), columns, np.arange(len(draws))) + smooth

    def misfit(stiffness: float) -> float:
        distance = fitted(draws_around_mode(space, _TRIALS, stiffness)) - fitted(mode)
        return float((precision * distance**2).sum() / _TRIALS)

    allowed = _SLACK * (misfit(_STIFFNESSES[-1]) + len(mode.entries))
    return draws_around_mode(
        space, count, next((each for each in _STIFFNESSES if misfit(each) <= allowed), _STIFFNESSES[-1])
    )
