"""Switches one index between the raw and the log scale of its skewed columns."""

from ..model.structure cimport touch
from ..workspace cimport Workspace
from .move cimport Move


cdef class Transform(Move):
    cdef void step(self, Workspace space) noexcept nogil:
        if not (space.current.dim and space.prior.can_transform):
            return
        cdef int k = space.rng.below(space.current.dim)
        space.propose().index[k].is_transformed = not space.current.index[k].is_transformed
        touch(space.proposal, k)
        if space.design.standardise(space.proposal, k):
            self.decide(space, self.gain(space), 0)
