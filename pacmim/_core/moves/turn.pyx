"""Turns one index a little, at random. It needs no linearisation, so it suits indices of hundreds of columns."""

from libc.math cimport exp, sqrt

from ..model.structure cimport Index, set_weights
from ..sizes cimport MAX_ENTRIES
from ..workspace cimport Workspace
from .move cimport Move


cdef class Turn(Move):
    cdef double weights[MAX_ENTRIES]

    cdef void step(self, Workspace space) noexcept nogil:
        if not space.current.dim:
            return
        cdef int k = space.rng.below(space.current.dim), a
        cdef const Index* index = &space.current.index[k]
        cdef double stride = exp(-3 * space.rng.uniform()) / sqrt(index.size)
        if index.size == 1:
            return
        for a in range(index.size):
            self.weights[a] = space.current.weight[index.first + a] + stride * space.rng.normal()
        set_weights(space.propose(), k, space.current.column + index.first, self.weights, index.size)
        if space.design.standardise(space.proposal, k):
            self.decide(space, self.gain(space), 0)  # the proposal's density depends on the angle alone
