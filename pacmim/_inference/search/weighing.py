"""How a search sets its working regression, and the family's parameters, from the present fit."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..job import Job
from .editing import Draft

_CLIP = 4.0  # residuals count in full up to this many robust standard deviations
_TURNS = 16


def own(job: Job) -> Callable[[Draft], None]:
    """Under the job's family."""
    return _settle_at_a_draw if job.background is not None and job.family.has_dispersion else _settle


def plain(job: Job, precision: np.ndarray | None) -> Callable[[Draft], None]:
    """Under squared loss, for a continuous response."""
    if job.family.is_gaussian:
        return _settle
    return partial(_clip, precision=precision, width=_CLIP if job.family.resists_outliers else np.inf)


def _clip(draft: Draft, precision: np.ndarray | None, width: float) -> None:
    """Gives the rows these precisions, by default their weights, but less where a residual is far out."""
    [rows] = draft.space.rows
    precision = rows.weight_array if precision is None else precision
    size = np.abs(rows.y_array - rows.fitted_array) * np.sqrt(precision)
    limit = width * max(float(np.quantile(size, 0.85)) / 1.44, 1e-4)  # 85% of a Gaussian is within 1.44
    rows.precision_array[:] = precision / np.maximum(size / limit, 1) ** 2


def _settle(draft: Draft) -> None:
    _climb(draft)
    draft.space.family.settle()


def _settle_at_a_draw(draft: Draft) -> None:
    """A background's best fit passes through the rows that weigh most, so a dispersion fitted to it would fall to 0."""
    draft.fit(draft.space.rng)
    _climb(draft)
    draft.fit()
    draft.space.family.settle()


def _climb(draft: Draft) -> None:
    family = draft.space.family
    for turn in range(_TURNS):
        draft.check_for_stop()
        family.climb()
        while turn == _TURNS // 2 and family.explore():
            draft.check_for_stop()
