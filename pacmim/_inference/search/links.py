"""Chooses the link for given indices: each part's shapes, and which indices interact."""

from collections.abc import Collection
from itertools import combinations

import numpy as np

from ..._core.bases.shapes import catalogue
from .editing import Draft, Members
from .moments import hermite, largest, standardise


def choose_shapes(draft: Draft, among: Collection[int], breadth: int = 3) -> None:
    """For the parts of these indices."""
    for members in draft.parts():
        if any(k in among for k in members):
            for place in range(len(members)):
                _climb(draft, members, place, breadth)
            draft.rescale()


def _climb(draft: Draft, members: Members, place: int, breadth: int) -> None:
    """Among its series and shapes of about the same resolution, twice it and half it, until none is better."""
    shapes = draft.parts()[members]
    tried = {shapes[place]}
    while True:
        start, resolution = shapes, catalogue()[shapes[place]].resolution
        wanted = ((2 * resolution, 1), (resolution / 2, 1), (resolution, breadth + 1))
        nearby = [shape for target, count in wanted for shape in draft.shapes_near(target, len(members), count)]
        for shape in draft.next_in_series(shapes[place], len(members)) + nearby:
            other = (*shapes[:place], shape, *shapes[place + 1 :])
            if shape not in tried and draft.try_part(members, other):
                shapes = other
            tried.add(shape)
        if shapes == start:
            return


def add_interactions(draft: Draft, r: np.ndarray, Z: np.ndarray, tries: int) -> set[int]:
    """Tries the sets of indices whose products best match the residuals. Returns the indices that gained a part."""
    dim, present, changed = len(Z), draft.parts(), set[int]()
    if dim < 2 or draft.priors.max_order < 2:
        return changed
    curves = standardise(hermite(Z)).reshape(-1, len(r))
    strength = (((curves * r) @ curves.T) ** 2).reshape(3, dim, 3, dim).sum(axis=(0, 2))
    pairs = [pair for pair in combinations(range(dim), 2) if pair not in present]
    chosen: list[Members] = [pairs[i] for i in largest(np.array([strength[pair] for pair in pairs]), tries)]
    triples = [triple for triple in combinations(range(dim), 3) if triple not in present]
    if triples and draft.priors.max_order > 2:
        third = np.array([(Z * (r * z)) @ Z.T for z in Z])
        chosen += [triples[i] for i in largest(np.abs(third[tuple(np.transpose(triples))]), 1 + tries // 3)]
    for members in chosen:
        options = [(draft.shape(resolution, 2),) * len(members) for resolution in (1, 3 if len(members) == 2 else 2)]
        if sum(draft.try_part(members, shapes) for shapes in options):
            changed.update(members)
    return changed


def drop_interactions(draft: Draft) -> None:
    for members in draft.parts():
        if len(members) > 1:
            draft.try_part(members, None)
