from ..numerics.memory cimport Owner


cdef class Basis(Owner):
    cdef readonly int terms
    cdef const double* variance  # of each function's coefficient, at scale 1
    cdef void values(self, const double* z, int rows, double* out) noexcept nogil
    cdef void slopes(self, const double* z, int rows, double* out) noexcept nogil
