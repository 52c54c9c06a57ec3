"""Takes back the signal that groups' effects have absorbed.

Until a column is in the model, its random slopes hold its mean slope, and intercepts hold the effect of a column that
is constant within groups. Their spread grows to suit, and given that spread the column gains little or nothing. So
a column that follows a grouping's effects is judged with those integrated out, and their spread fitted again.
"""

import numpy as np

from ..._core.model.problem import Problem
from ..._model.groups import GroupScaling, read_groups
from .editing import Draft
from .grow import Grower

_SUSPECT = 2.5  # a squared correlation times the levels, which by chance is about 1 at most
_REFITS = 3


def reclaim(grower: Grower, problem: Problem) -> None:
    draft = grower.draft
    for number in range(len(problem.response.groupings)):
        while (direction := _suspect(draft, problem, number)) is not None:
            usual = draft.integrate(number)
            is_added = _try(draft, direction)
            draft.fit()
            draft.integrate(usual)
            grower.reweigh(is_fitted=True)
            if not is_added:
                break
            grower.grow(most_effort=1)


def _suspect(draft: Draft, problem: Problem, number: int) -> np.ndarray | None:
    """Within the block, of those in no index, that best follows what one term of this grouping adds to an output."""
    if draft.dim >= draft.priors.max_dim or not (openings := draft.openings()):
        return None
    groupings, X = problem.response.groupings, problem.columns.on_scale(False)[: len(draft.block_of)]
    plain = [GroupScaling(codes.max() + 1, np.eye(terms.shape[1])) for codes, terms in groupings]
    effects = read_groups(plain, draft.draw().groups, len(draft.space.rows), False)[number].effects[0]
    codes, terms = groupings[number]
    added = (effects[codes] * terms[..., None]).reshape(len(codes), -1)
    sizes = np.outer(np.sqrt(np.einsum("jn,jn->j", X, X)), np.linalg.norm(added, axis=0))
    is_free = np.any(openings, axis=0) & ~draft.directions().any(axis=0)
    correlations = X @ added / (sizes + 1e-300) * is_free[:, None]
    starts = draft.priors.block_start
    scores = len(effects) * np.add.reduceat(correlations**2, starts[:-1]) - np.diff(starts)[:, None] + 1
    block, term = np.unravel_index(scores.argmax(), scores.shape)
    return correlations[:, term] * (draft.block_of == block) if scores.max() > _SUSPECT else None


def _try(draft: Draft, direction: np.ndarray) -> bool:
    """Adds a straight line along it, if that is the better model when each has its own spread."""
    _refit(draft)
    before, k = draft.snapshot(), draft.dim
    draft.begin()
    draft.set_direction(k, direction, False)
    draft.set_part((k,), (draft.shape(1),))
    if not draft.commit():
        return False
    draft.refine([k], 2, -1)
    _refit(draft)
    draft.rescale(True)
    if draft.score > before.score + 1:
        return True
    draft.restore(before)
    _refit(draft)
    return False


def _refit(draft: Draft) -> None:
    draft.reweigh()
    for _ in range(_REFITS):
        draft.fit()
        draft.reweigh()
        draft.rescale()
