from numpy.random cimport bitgen_t


cdef class Rng:
    cdef readonly object generator
    cdef bitgen_t* bits
    cdef double uniform(self) noexcept nogil
    cdef double normal(self) noexcept nogil
    cdef double exponential(self) noexcept nogil
    cdef double gamma(self, double shape) noexcept nogil
    cdef double wald(self, double mean, double shape) noexcept nogil
    cdef int below(self, int count) noexcept nogil
    cdef int choose(self, const double* weights, int count) noexcept nogil
    cdef bint accepts(self, double log_ratio) noexcept nogil
