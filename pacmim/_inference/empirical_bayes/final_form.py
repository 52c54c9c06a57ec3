"""From the candidate that won to the background of a fit: what is held, and what is left to the chains."""

from dataclasses import replace

import numpy as np

from ..._core.bases.shapes import catalogue
from ..._core.families.learned import Learned
from ..._model.background import Background
from ..._model.own_terms import OwnTerms
from ..search.stages import Search
from . import strong
from .candidate import Candidate
from .learning import CERTAIN
from .selection import IDLE, MANY, SURE, in_crowd, needed_as_a_whole

_GROSS = 5.0  # standard deviations, past which learned noise holds a row to be an outlier
_JOINT_GAIN = 30  # in log evidence over lines and curves, up to which the own terms' products predict as well
_JOINS = 0.5  # the chance that an index has a variable that is in


def finish(best: Candidate, is_for_chains: bool) -> tuple[Background, Search]:
    """After its `fit`. The search is under the fit's own family."""
    plain, job = best.search, best.job
    background = (_without_kernel(best) if is_for_chains else None) or _with_kernel(best, is_for_chains)
    # Otherwise the Hamiltonian move is needed, whose mass is of one form.
    if is_for_chains and (job.family.is_continuous or not background.has_kernel):
        most = max(catalogue()[shape].basis.terms for shape in np.flatnonzero(best.shape_probs[0]))
        cost = None if background.join_probs is None else strong.index_cost(plain.draft)
        background = replace(background, most_terms=most, index_cost=cost)
    search = _start(best, background)
    search.use_own_family()
    if isinstance(search.family, Learned):
        search.family.start_from(np.sqrt(plain.space.rows[0].variance), best.noise_growth)
    search.draft.fit()
    search.settle_weights(2)
    return background, search


def _start(best: Candidate, background: Background) -> Search:
    """The kernel may have taken the link's place. If it then goes, chains would be slow to undo that."""
    job = best.job.beside(background)
    found = best.search.followed_by(job, best.precision)
    if background.has_kernel:
        return found
    standard = best.standard.followed_by(job, best.precision)
    standard.draft.refine(range(standard.draft.dim), 3)
    return standard if standard.draft.score > found.draft.score + CERTAIN else found


def _without_kernel(best: Candidate) -> Background | None:
    """Own terms for all variables, unless the rows need more than those can give."""
    job, learner = best.job, best.learner
    # Nearly separated responses mix only by Hamiltonian moves, which need the sizes held.
    may_be_separated = job.has_classes or (not job.family.is_continuous and strong.is_short(best.search))
    interacts = any(len(members) > 1 for members in best.standard.draft.parts())  # which hides the joint gain
    if may_be_separated or interacts or best.steps or job.has_slopes or in_crowd(learner).any():
        return None
    columns, none = job.problem.columns, np.zeros(learner.blocks, dtype=bool)
    own = OwnTerms.of(columns, best.rows, best.doubts(none, 0))
    if learner.gain_over_curves(own.is_curved(learner.blocks)[best.search.draft.block_of]) > _JOINT_GAIN:
        return None
    background = Background.without_kernel(best.plug_in, columns, best.rows, best.row_precision(), own)
    return replace(background, join_probs=np.full(learner.blocks, _JOINS))


def _with_kernel(best: Candidate, is_for_chains: bool) -> Background:
    """Without the idle blocks, and with stand-ins in the indices."""
    job, learner, draft = best.job, best.learner, best.search.draft
    (need, needed), sample = best.selection, job.problem.columns.take(best.rows).transformed
    strong.add_stand_ins(draft, sample, learner.is_in)
    best.search.settle_weights(2)
    in_kernel, doubts, join_probs = learner.is_in, None, None
    if not is_for_chains:
        need = np.where(strong.in_indices(draft), np.maximum(need, IDLE), need)
    elif job.has_classes:  # their working regression is too sure to let a variable go
        in_kernel = np.ones(len(need), dtype=bool)
    else:
        in_kernel, is_crowd = _staying(best, need)
        if is_crowd or (in_kernel.all() and job.family.is_continuous):  # the columns are held, so all that may act
            strong.open_indices(draft, sample, learner.is_in)
            in_kernel |= strong.in_indices(draft)
        if not in_kernel.all():
            doubts = best.doubts(in_kernel, int(np.sum(need > SURE)))
            join_probs = None if is_crowd else np.full(len(need), _JOINS)
    learner.keep(learner.is_in | in_kernel)
    block_of, built = draft.block_of, best.background
    is_built = doubts is None and np.array_equal(np.flatnonzero(in_kernel[block_of]), built.kernel.columns)
    background = replace(built if is_built else best.build(in_kernel, doubts), outliers=_outliers(best))
    return replace(background, need=need[block_of], needed=needed[:, block_of], join_probs=join_probs)


def _staying(best: Candidate, need: np.ndarray) -> tuple[np.ndarray, bool]:
    """The blocks that stay in the kernel, and whether they are a crowd among which no index could choose."""
    together = needed_as_a_whole(best.learner, need, strong.in_indices(best.search.draft))
    is_crowd = together.sum() >= MANY
    in_kernel = (need > SURE) | together | (in_crowd(best.learner) & is_crowd)
    if terms := best.cross_level:  # own terms could not stand for those
        blocks = best.search.draft.block_of[np.append(terms.column, terms.sloped)]
        in_kernel[blocks] |= need[blocks] >= IDLE
    return in_kernel | ~in_kernel.any(), is_crowd


def _outliers(best: Candidate) -> np.ndarray | None:
    family, rows = best.job.family, best.search.space.rows[0]
    if not (family.learns_noise and family.resists_outliers):
        return None
    best.search.draft.fit()
    size = np.abs(rows.y_array - rows.fitted_array) * np.sqrt(best.precision / rows.variance)
    return np.flatnonzero(size > _GROSS)
