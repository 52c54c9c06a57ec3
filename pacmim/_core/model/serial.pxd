from .factor cimport Factor


cdef class Serial(Factor):
    cdef const double* gap  # since the row before, in steps; infinite where a series begins
    cdef double longest  # of the time scale
    cdef double noise_variance  # of the working regression that was gathered
    cdef void* family  # NULL unless its scale is free
    cdef void* rows
    cdef double* decay

    cdef void set_decay(self, double time_scale, double* out) noexcept nogil
    cdef double log_target(self, const double* point) noexcept nogil
    cdef double propose(self, const double* point, double* trial, int kind, double step) noexcept nogil
    cdef void update_family(self) noexcept nogil
