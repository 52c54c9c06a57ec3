"""The search among declared blocks. It treats all weights as free, and then makes positive those that must be."""

from dataclasses import replace

import numpy as np

from ..._core.model.problem import Priors
from . import links
from .editing import Draft

_CLEAR = 3  # in log evidence, at the link's best scale: about three standard errors


def with_free_weights(priors: Priors) -> Priors:
    return replace(priors, declared=tuple(replace(each, weights="free") for each in priors.declared))


def add_kept(draft: Draft) -> bool:
    """A straight line in the sum of each kept block's columns, since no model lacks them. False if there is none."""
    kept = [role for role, each in enumerate(draft.priors.declared, 1) if each.log_count[0] == -np.inf]
    if not kept:
        return False
    draft.begin()
    for k, role in enumerate(kept):
        draft.set_direction(k, 1.0 * (draft.role_of == role), draft.priors.can_transform)
    for k in range(len(kept)):
        draft.set_part((k,), (draft.shape(1),))
    if not draft.commit():
        raise ValueError("the columns of a kept block cancel each other, so it has no overall effect")
    draft.refine(range(draft.dim), 4, 6)
    links.choose_shapes(draft, range(draft.dim))
    return True


def add_mixtures(draft: Draft) -> None:
    """Each positive block that is left out, if the sum of its columns clearly matters.

    Among correlated columns most sets of shares fit about as well. So the block can be sure while no one set is likely.
    """
    for role, each in enumerate(draft.priors.declared, 1):
        if each.weights != "positive" or role in map(draft.role, range(draft.dim)):
            continue
        without, before, k = _log_evidence(draft), draft.snapshot(), draft.dim
        draft.begin()
        draft.set_direction(k, 1.0 * (draft.role_of == role), draft.priors.can_transform)
        draft.set_part((k,), (draft.shape(1),))
        if draft.commit() and _log_evidence(draft) > without + _CLEAR:
            draft.refine(range(draft.dim), 4, 6)
        else:
            draft.restore(before)
            draft.reweigh()


def _log_evidence(draft: Draft) -> float:
    return float(draft.draw().scalar("log_evidence")[0])


def make_positive(draft: Draft) -> None:
    """Drops the columns of the wrong sign, and refits the others, until none is left."""
    roles = [role for role, each in enumerate(draft.priors.declared, 1) if each.weights == "positive"]
    while wrong := [k for k in range(draft.dim) if draft.role(k) in roles and draft.index(k)[1].min() <= 0]:
        for k in wrong:
            direction = draft.directions()[k]
            draft.begin()
            draft.set_direction(k, np.maximum(direction * np.copysign(1, direction.sum()), 0), draft.index(k)[2])
            if not draft.commit():
                raise ValueError("the columns of a block with positive weights cancel each other")
        draft.refine(wrong, 3, -1)
