"""Looks for a smaller model that spans the same directions."""

from functools import partial
from itertools import combinations

import numpy as np
from scipy.linalg import qr
from scipy.sparse.csgraph import connected_components

from .editing import Draft
from .links import choose_shapes, drop_interactions

_LARGEST_GROUP = 6


def drop_indices(draft: Draft) -> None:
    """Each index that adds little, or whose work those that share its columns might take over."""
    for k in reversed(range(draft.dim)):
        if draft.dim > draft.priors.min_dim:
            draft.attempt(partial(_drop, draft, k))


def _drop(draft: Draft, k: int) -> None:
    is_used, shapes = draft.directions() != 0, draft.parts()
    is_straight_line = {j: shapes[(j,)] == (0,) for j in range(draft.dim)}
    heirs = [
        j - (j > k)
        for j in range(draft.dim)
        if j != k and ((is_used[j] & is_used[k]).any() or (is_straight_line[j] and is_straight_line[k]))
    ]
    draft.begin()
    draft.drop_index(k)
    if draft.commit(np.inf if 0 < len(heirs) <= 3 else 15):
        draft.refine(heirs or range(draft.dim), 3, max(4, int(is_used[k].sum())))


def unmix(draft: Draft) -> None:
    """Under an interacting link any basis of the indices' span will do, so each group tries its sparsest."""
    W = draft.directions()
    if len(W) < 2 or draft.priors.max_order < 2 or len(draft.priors.allowed) > 1:
        return
    is_used = (W != 0).astype(float)
    count, labels = connected_components(is_used @ is_used.T)
    for label in range(count):
        group = np.flatnonzero(labels == label)
        if not 2 <= len(group) <= _LARGEST_GROUP or draft.role(group[0]):
            continue
        rows = _sparsest_basis(W[group])
        is_allowed = draft.dim - len(group) + len(rows) >= draft.priors.min_dim
        is_smaller = np.count_nonzero(rows) < is_used[group].sum() or len(rows) < len(group)
        is_new = is_smaller or (len(group) == 2 and tuple(group) not in draft.parts())
        if is_allowed and is_new and draft.attempt(partial(_replace, draft, group.tolist(), rows)):
            unmix(draft)
            return


def _sparsest_basis(W: np.ndarray) -> np.ndarray:
    """Row echelon form on the best-conditioned columns, without weak directions and small entries."""
    _, strength, axes = np.linalg.svd(W / np.linalg.norm(W, axis=1, keepdims=True), full_matrices=False)
    axes = axes[strength > 0.15]
    pivots = qr(axes, mode="r", pivoting=True)[1][: len(axes)]
    rows = np.linalg.solve(axes[:, pivots], axes)
    is_dense = np.count_nonzero(W) > 10 * len(W)
    return W[: len(rows)] if is_dense else np.where(np.abs(rows) > 0.1, rows, 0)


def _replace(draft: Draft, group: list[int], rows: np.ndarray) -> None:
    is_transformed, outside = draft.index(group[0])[2], draft.dim - len(group)
    partners = {k for members in draft.parts() if set(members) & set(group) for k in members} - set(group)
    partners = {k - sum(j < k for j in group) for k in partners}
    new = range(outside, outside + len(rows))
    draft.begin()
    for k in reversed(group):
        draft.drop_index(k)
    for k, row in zip(new, rows, strict=True):
        draft.set_direction(k, row, is_transformed)
    for k in new:
        draft.set_part((k,), (draft.shape(6),))
    for pair in [*combinations(new, 2), *((partner, k) for partner in sorted(partners) for k in new)]:
        draft.set_part(pair, (draft.shape(3, 2),) * 2)
    if draft.commit():
        draft.refine(new, 2)
        drop_interactions(draft)
        choose_shapes(draft, new, 1)
        draft.refine(new, 3)
        drop_interactions(draft)
