from .linearise cimport Linearisation
from ..numerics.memory cimport Owner
from ..sizes cimport MAX_DIM, MAX_OPEN


cdef class SupportOdds(Owner):
    cdef Linearisation linear
    cdef const double* ridge
    cdef double* table
    cdef double* corner
    cdef bint is_in[MAX_OPEN]
    cdef int blocks[MAX_DIM]

    cdef void prepare(self, const double* ridge) noexcept nogil
    cdef double log_odds(self, int i) noexcept nogil
    cdef void flip(self, int i) noexcept nogil
    cdef double determined(self, int k) noexcept nogil
