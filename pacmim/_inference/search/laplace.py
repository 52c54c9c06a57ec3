"""Draws from Laplace's approximation, for a long table on which even a short chain would be dear.

It is linear in the weights. Those that the data barely settle would stray so far that the link's coefficients no longer
make up for them, and the draws would fit far worse than a posterior's do. So they are stiffened until they do not.
"""

import numpy as np

from ..._core import predict
from ..._core.draws import SCALARS, Draws
from ..._core.model.problem import Columns
from ..._core.search.editor import Editor
from ..._core.search.laplace import draws_around_mode
from ..._core.trace import Trace
from ..._core.workspace import Workspace
from ..job import Job

_TRIALS, _ROWS = 16, 1000
_SLACK = 2  # times the misfit of a Gaussian posterior, which is the number of its parameters
_STIFFNESSES = 0, *(4.0 ** np.arange(1, 12))
_RANGE, _UNBOUNDED = [SCALARS.index("curve_low"), SCALARS.index("curve_high")], 1e30


def suits_laplace(job: Job) -> bool:
    """Whether the weights and coefficients are all that is uncertain, apart from noise that so many rows settle."""
    if any(each.weights != "free" for each in job.problem.priors.declared):
        return False
    return job.is_long and (job.family.is_continuous or not (job.is_coupled or len(job.family.core().parameters)))


def laplace_draws(job: Job, space: Workspace, mode: Draws, count: int) -> Draws:
    if not count:
        return mode.take(np.zeros(0, int))
    if (share := share_of_information(job, space)) == 1:
        return _stiffened(job, space, mode, count)
    precision = space.rows[0].precision_array
    before = precision.copy()
    precision *= share
    Editor(space).reweigh()
    draws = _stiffened(job, space, mode, count)
    precision[:] = before  # the search may go on
    Editor(space).reweigh()
    return draws


def _stiffened(job: Job, space: Workspace, mode: Draws, count: int) -> Draws:
    some = slice(None, None, -(-job.rows // _ROWS))
    columns = job.problem.columns.take(some)
    precision = np.array([rows.precision_array[some] / rows.variance for rows in space.rows]) * some.step

    def misfit(stiffness: float) -> float:
        distance = _unbounded_fit(draws_around_mode(space, _TRIALS, stiffness), columns) - _unbounded_fit(mode, columns)
        return float((precision * distance**2).sum() / _TRIALS)

    allowed = _SLACK * (misfit(_STIFFNESSES[-1]) + len(mode.entries))
    stiffness = next((each for each in _STIFFNESSES if misfit(each) <= allowed), _STIFFNESSES[-1])
    return with_own_ranges(draws_around_mode(space, count, stiffness), mode, job)


def share_of_information(job: Job, space: Workspace) -> float:
    """Under noise that is not Gaussian the search's precisions overstate it. It is the sum of the squared scores."""
    if job.family.is_gaussian or not (job.family.is_continuous and job.family.has_noise_model) or job.cells > job.rows:
        return 1
    [rows], copies = space.rows, job.problem.response.copies
    scores = rows.precision_array * (rows.target_array - rows.fitted_array)
    information = np.sum(scores**2 / (1 if copies is None else copies)) / rows.variance
    return min(float(information / rows.precision_array.sum()), 1)  # more is misfit, in rows that it has not yet seen


def with_own_ranges(draws: Draws, mode: Draws, job: Job) -> Draws:
    """A draw's curves and intercept are clipped to their range in training. The best model's would leave no spread."""
    columns = job.problem.columns.take(slice(None, None, -(-job.rows // _ROWS)))
    distance = _unbounded_fit(draws, columns, False) - _unbounded_fit(mode, columns, False)
    draws.scalars[:, _RANGE] = mode.scalars[:, _RANGE] + np.abs(distance).max(axis=(1, 2))[:, None] * [-1, 1]
    return draws


def _unbounded_fit(draws: Draws, columns: Columns, has_background: bool = True) -> np.ndarray:
    draws = draws.take(np.arange(len(draws)))
    draws.scalars[:, _RANGE] = -_UNBOUNDED, _UNBOUNDED
    fitted = predict.predictor(Trace.of(draws), columns, np.arange(len(draws)))
    if has_background:
        fitted += draws.background.reshape(*fitted.shape[:2], len(columns.background)) @ columns.background
    return fitted
