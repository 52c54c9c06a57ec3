"""Adds or drops a part in which two or three indices meet."""

from libc.math cimport log

from ..model.structure cimport Part, add_part, count_parts, find_part, remove_part
from ..sizes cimport MAX_ORDER
from ..workspace cimport Workspace
from .move cimport Move


cdef class Interaction(Move):
    cdef int order
    cdef double add_share
    cdef const double* shape_probs

    def __init__(self, int order, double add_share, shape_probs):
        self.order, self.add_share = order, add_share
        self.shape_probs = <double*> self.hold(shape_probs, float)

    cdef void step(self, Workspace space) noexcept nogil:
        if self.order > min(space.current.dim, space.prior.max_order):
            return
        if space.rng.uniform() < self.add_share:
            self.add(space)
        else:
            self.drop(space)

    cdef void add(self, Workspace space) noexcept nogil:
        cdef int members[MAX_ORDER]
        cdef int dim = space.current.dim, count = 0, k
        for k in range(dim):  # a uniform subset, in rising order
            if space.rng.below(dim - k) < self.order - count:
                members[count] = k
                count += 1
        if find_part(space.current, members, self.order) >= 0:
            return
        cdef Part* part = add_part(space.propose(), members, self.order)
        if part == NULL:
            return
        for k in range(self.order):
            part.shape[k] = space.rng.choose(self.shape_probs, space.prior.shapes)
        self.decide_on_birth(space, -log(count_parts(space.proposal, self.order) * self.chance(part, dim)))

    cdef void drop(self, Workspace space) noexcept nogil:
        cdef int count = count_parts(space.current, self.order), left = space.rng.below(count), position = -1
        if not count:
            return
        while left >= 0:
            position += 1
            left -= space.current.part[position].order == self.order
        remove_part(space.propose(), position)
        self.decide_on_death(
            space, position, log(count * self.chance(&space.current.part[position], space.current.dim))
        )

    cdef double chance(self, const Part* part, int dim) noexcept nogil:
        """That `add` proposes these members and shapes, against that of attempting a drop."""
        cdef double result = self.add_share / (1 - self.add_share)
        cdef int place
        for place in range(self.order):
            result *= self.shape_probs[part.shape[place]] * (place + 1) / (dim - place)
        return result
