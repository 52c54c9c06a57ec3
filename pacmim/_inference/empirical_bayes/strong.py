"""Which of a search's indices stand beside a background, and with which columns."""

from itertools import product

import numpy as np

from ..._core.bases.shapes import catalogue
from ..._core.model.problem import Priors
from ..._model.priors import limit_shapes
from ..search.editing import Draft
from ..search.grow import Grower
from ..search.links import choose_shapes
from ..search.moments import standardise
from ..search.stages import Search

_STRONG = 0.15  # the share of the explained variance that is lost without an index
_SMOOTH_TERMS, _ROUGH = 8, 0.1  # a link stays longer than this only if it would otherwise lose such a share
ALIKE = 0.45  # the correlation at which a column can stand in for another
_APART = 0.1  # the least of a stand-in's spread that the index's other columns must leave unexplained
_ROWS_PER_WEIGHT, _ROWS_PER_BLOCK = 12, 2.5
_STANDARD_RESOLUTIONS = 1, 5.6  # of a straight line, and of eight wide cosines
_LEAST_SHARE = 0.05  # of the signal, which a further index must bring to pay for itself


def drop_weak_indices(grower: Grower, strong: float = _STRONG) -> float:
    """The weakest first, while the others take over its work. Returns the share of the fit that is left."""
    share = grower.explained_by_indices()
    draft, whole = grower.draft, share()
    while draft.dim:
        before, explained, without = draft.snapshot(), share(), []
        for k in range(draft.dim):
            _drop(draft, k)
            without.append(share())
            draft.restore(before)
        _drop(draft, int(np.argmax(without)))
        draft.refine(range(draft.dim), 3)
        if explained - share() > strong * whole:
            draft.restore(before)
            break
    return share() / whole if draft.dim else 0.0


def _drop(draft: Draft, k: int) -> None:
    draft.begin()
    draft.drop_index(k)
    draft.commit()


def smooth_links(grower: Grower) -> Priors:
    """A rough link is mostly a table of what the background can fit. Returns priors that allow no rougher one."""
    draft, priors = grower.draft, grower.draft.priors
    draft.follow(limit_shapes(priors, _SMOOTH_TERMS))
    for members, shapes in draft.parts().items():
        if len(members) == 1 and catalogue()[shapes[0]].basis.terms > _SMOOTH_TERMS:
            before, explained = draft.snapshot(), grower.explained()
            draft.begin()
            draft.set_part(members, (draft.shape(_SMOOTH_TERMS / 2),))
            draft.commit()
            draft.refine(members, 5)
            choose_shapes(draft, members)
            if grower.explained() < (1 - _ROUGH) * explained:
                draft.restore(before)
    most = max([_SMOOTH_TERMS, *(catalogue()[draft.parts()[k,][0]].basis.terms for k in range(draft.dim))])
    return limit_shapes(priors, most)


def in_standard_form(grower: Grower, sample: np.ndarray) -> None:
    """With all the columns that they might have, and each with the better of two links and of two scales.

    A search's choice among forms that fit about equally changes with any row. This fit changes smoothly.
    """
    draft, priors = grower.draft, grower.draft.priors
    if not draft.dim:
        return
    open_indices(draft, sample, priors.allowed[0])
    for k in range(draft.dim):
        direction, [shape] = draft.directions()[k], draft.parts()[k,]
        is_smooth, found = catalogue()[shape].basis.terms <= _SMOOTH_TERMS, []
        shapes = map(draft.shape, _STANDARD_RESOLUTIONS) if is_smooth else [shape]
        for shape, is_transformed in product(shapes, (False, True)[: 1 + priors.can_transform]):
            draft.begin()
            draft.set_direction(k, direction, is_transformed)
            draft.set_part((k,), (shape,))
            for _ in range(2 * draft.commit()):
                draft.refine([k], 6, -1)
                draft.rescale(True)
            found.append(draft.snapshot())
        draft.restore(max(found, key=lambda each: each.score))
    for _ in range(2):
        grower.reweigh()
        draft.refine(range(draft.dim), 4, -1)


def likeness(draft: Draft, sample: np.ndarray) -> np.ndarray:
    """Indices by blocks: the largest correlation with another block's column in the index; 0 if that is slight."""
    unit, starts = standardise(sample) / np.sqrt(sample.shape[1]), draft.priors.block_start[:-1]
    alike = np.zeros((draft.dim, len(starts)))
    for row, (own, _, _) in zip(alike, draft.indices(), strict=True):
        squares = (unit @ unit[own].T) ** 2 * (draft.block_of[:, None] != draft.block_of[own])
        row[:] = np.sqrt(np.add.reduceat(squares, starts).max(axis=1))
    return alike * (alike > ALIKE)


def own_blocks(draft: Draft) -> np.ndarray:
    return draft.directions()[:, draft.priors.block_start[:-1]] != 0


def in_indices(draft: Draft) -> np.ndarray:
    """By block."""
    return np.asarray(own_blocks(draft).any(axis=0))


def add_stand_ins(draft: Draft, sample: np.ndarray, is_open: np.ndarray) -> None:
    """Opens each index to the blocks that are correlated with its own in a sample of the columns, the closest first.

    The data often cannot say which of these belongs there, and the weights' intervals should show that.
    """
    unit, directions, indices = standardise(sample) / np.sqrt(sample.shape[1]), draft.directions(), draft.indices()
    room = unit.shape[1] / (_ROWS_PER_WEIGHT * max(draft.dim, 1))
    draft.begin()
    for k, (alike, (_, _, is_transformed)) in enumerate(zip(likeness(draft, sample) * is_open, indices, strict=True)):
        is_in = directions[k] != 0
        for block in np.argsort(-alike, kind="stable")[: np.count_nonzero(alike)]:
            is_new = (draft.block_of == block) & ~is_in
            if is_new.any() and is_in.sum() + is_new.sum() <= room:
                apart = np.diag(np.linalg.qr(np.vstack([unit[is_in], unit[is_new]]).T).R)[is_in.sum() :]
                is_in |= is_new & (np.abs(apart).min(initial=1) > _APART)
        draft.set_direction(k, directions[k] + 1e-6 * is_in, is_transformed)
    draft.commit()


def open_indices(draft: Draft, sample: np.ndarray, is_open: np.ndarray) -> None:
    """To the single columns among these blocks: all if there are rows enough, or those correlated with their own."""
    has_room = sample.shape[1] >= _ROWS_PER_WEIGHT * draft.dim * len(sample)
    joins = is_open & (np.diff(draft.priors.block_start) == 1) & ((likeness(draft, sample) > 0) | has_room)
    draft.begin()
    for k, direction in enumerate(draft.directions()):
        draft.set_direction(k, direction + 1e-6 * joins[k, draft.block_of], draft.index(k)[2])
    draft.commit()


def index_cost(draft: Draft) -> float:
    """The log likelihood that a small share of this fit's signal is worth. Weaker structure is the background's."""
    draft.fit()
    signal, rows = 0.0, len(draft.space.rows[0].fitted_array)
    for own in draft.space.rows:
        fitted, precision = own.fitted_array, own.precision_array / own.variance
        signal += precision @ (fitted - np.average(fitted, weights=precision)) ** 2
    return float(rows / 2 * np.log1p(_LEAST_SHARE * signal / rows))


def is_short(search: Search) -> bool:
    """Of rows, for so many blocks. Rows without noise count by their information."""
    job = search.job
    information = job.rows
    if not job.family.is_continuous:
        information = sum(rows.precision_array.sum() for rows in search.space.rows)
    return bool(information < _ROWS_PER_BLOCK * (len(job.problem.priors.block_start) - 1))
