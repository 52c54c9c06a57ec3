from .linearise cimport Linearisation
from ..numerics.memory cimport Owner
from ..numerics.rng cimport Rng
from ..sizes cimport MAX_DIM, MAX_OPEN


cdef class Tangent(Owner):
    cdef Linearisation linear
    cdef int size, planes
    cdef int chosen[MAX_OPEN]
    cdef int plane_start[MAX_DIM + 1]
    cdef double log_height[MAX_DIM]  # by plane: its share of the log density at the mode, apart from 2 pi
    cdef double* factor
    cdef double* normals
    cdef double mode[MAX_OPEN]
    cdef double present[MAX_OPEN]

    cdef bint prepare(self, const bint* is_in, const double* ridge) noexcept nogil
    cdef void confine(self) noexcept nogil
    cdef void whiten(self, const double* weights, double* out) noexcept nogil
    cdef void draw(self, Rng rng, double boldness, double* weights) noexcept nogil
    cdef double log_density(self, const double* weights, double boldness) noexcept nogil
    cdef double distance_to_mode(self) noexcept nogil
