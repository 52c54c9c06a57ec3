cimport cython

from .links cimport Links


@cython.final
cdef class Target:
    cdef const double[:, ::1] columns  # (p, n)
    cdef const double[::1] y
    cdef int n, p, max_dim, max_size, max_terms, norm
    cdef double radius
    cdef Links links
    cdef const unsigned char[:, ::1] open
    cdef const double[:, ::1] log_support, log_level, log_volume, entry_density

    cdef bint allows(self, int dim, int level) noexcept nogil


@cython.final
cdef class Point:
    cdef Target target
    cdef readonly int dim, level
    cdef readonly double risk
    cdef int size, terms  # non-zero entries of W; coefficients
    cdef double[:, ::1] W, Z
    cdef double[::1] beta, weights, residual
    cdef bint summarised  # whether the next three belong to this W and level
    cdef int touched  # basis functions whose support holds a row
    cdef int[::1] touching  # their numbers
    cdef double[::1] gram  # of those functions and then y: (touched + 1) squared
    cdef int[::1] ids, slots
    cdef double[::1] values, block

    cdef void branch(self, Point source) noexcept nogil
    cdef void adopt(self, Point source) noexcept nogil
    cdef void reshape(self, int dim, int level) noexcept nogil
    cdef void project(self, int row) noexcept nogil
    cdef int terms_at(self, int i) noexcept nogil
    cdef void measure(self) noexcept nogil
    cdef void find_touching(self) noexcept nogil
    cdef void summarise(self) noexcept nogil
    cdef double log_mass(self) noexcept nogil
