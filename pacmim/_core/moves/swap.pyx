"""Hands one entry's weight to a column that is correlated with it."""

from libc.math cimport copysign, log

from ..model.structure cimport Index, set_weights
from ..sizes cimport MAX_ENTRIES
from ..numerics.vectors cimport dot, total
from ..workspace cimport Workspace
from .move cimport Move


cdef class Swap(Move):
    cdef const double* sketch
    cdef int p, rows
    cdef double* likeness
    cdef int columns[MAX_ENTRIES]
    cdef double weights[MAX_ENTRIES]

    def __init__(self, sketch):
        """`sketch` has a few rows of each column, as a unit vector."""
        self.sketch = <double*> self.hold(sketch, float)
        self.p, self.rows = sketch.shape
        self.likeness = self.doubles(self.p)

    cdef void step(self, Workspace space) noexcept nogil:
        if not space.current.dim:
            return
        cdef int k = space.rng.below(space.current.dim), a, size = 0
        cdef const Index* index = &space.current.index[k]
        cdef const int* present = space.current.column + index.first
        cdef int leaving = space.rng.below(index.size), old = present[leaving]
        cdef double forward = self.compare(space, k, old)
        if space.prior.width(space.prior.block_of[old]) > 1 or not forward > 0:
            return
        cdef int new = space.rng.choose(self.likeness, self.p), arrival = 0
        for a in range(index.size):
            if present[a] == new:
                return
            arrival += a != leaving and present[a] < new
        for a in range(index.size):
            if a != leaving:
                size += size == arrival
                self.columns[size], self.weights[size] = present[a], space.current.weight[index.first + a]
                size += 1
        self.columns[arrival] = new
        self.weights[arrival] = space.current.weight[index.first + leaving] * copysign(1, self.correlation(old, new))
        set_weights(space.propose(), k, self.columns, self.weights, index.size)
        if space.design.standardise(space.proposal, k):
            self.decide(space, self.gain(space), log(forward / self.compare(space, k, new)))  # likeness is mutual

    cdef double correlation(self, int a, int b) noexcept nogil:
        return dot(self.sketch + a * self.rows, self.sketch + b * self.rows, self.rows)

    cdef double compare(self, Workspace space, int k, int column) noexcept nogil:
        """Sets each column's weight as a replacement for this one, and returns their sum."""
        cdef int other, block
        for other in range(self.p):
            block, self.likeness[other] = space.prior.block_of[other], 0
            if other != column and space.prior.width(block) == 1 and space.prior.is_allowed(space.current, k, block):
                self.likeness[other] = 1 / (1.0001 - self.correlation(column, other) ** 2) - 0.999
        space.evidence.work += 0.2 * self.p * self.rows
        return total(self.likeness, self.p)
