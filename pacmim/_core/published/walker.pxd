from ..numerics.rng cimport Rng
from .point cimport Point, Target


cdef class Walker:
    cdef Target target
    cdef readonly Point current
    cdef Point proposal
    cdef public double lam
    cdef Rng rng

    cdef double rotate(self, int row, double step) noexcept nogil
    cdef double add_entry(self, int row, int column, double t) noexcept nogil
    cdef double drop_entry(self, int row, int column) noexcept nogil
    cdef int entries(self, int row) noexcept nogil
    cdef double log_entry_density(self, int others, double t) noexcept nogil
    cdef double normalise(self, int row, double length) noexcept nogil
