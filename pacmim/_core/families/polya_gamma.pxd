from ..numerics.rng cimport Rng


cdef double polya_gamma(Rng rng, double shape, double tilt) noexcept nogil
