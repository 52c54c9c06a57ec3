"""Changes the basis or the resolution of one member of one part, with the part's scale summed out."""

from libc.math cimport INFINITY, log

from ..model.structure cimport Part
from ..sizes cimport STEPS
from ..workspace cimport Workspace
from .move cimport Move


cdef class Shape(Move):
    cdef const double* neighbours

    def __init__(self, neighbours):
        """neighbours[order > 1, a, b] is the probability of proposing shape b from shape a."""
        self.neighbours = <double*> self.hold(neighbours, float)

    cdef void step(self, Workspace space) noexcept nogil:
        if not space.current.parts:
            return
        cdef int position = space.rng.below(space.current.parts), shapes = space.prior.shapes
        cdef Part* part = &space.propose().part[position]
        cdef const double* table = self.neighbours + (part.order > 1) * shapes * shapes
        cdef int place = space.rng.below(part.order), old = part.shape[place]
        cdef int new = space.rng.choose(table + old * shapes, shapes)
        part.shape[place], part.origin = new, -1
        if not space.update_proposal():
            return
        cdef double before = space.evidence.sum_out_scale(space.current, position)
        cdef double after = space.evidence.sum_out_scale(space.proposal, position)
        if before > -INFINITY:
            space.evidence.set_step(space.proposal, position, space.rng.choose(space.evidence.scale_weights, STEPS))
            self.decide(space, after - before, log(table[new * shapes + old] / table[old * shapes + new]))
