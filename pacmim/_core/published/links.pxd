cpdef enum:
    MAX_AXES = 8  # indices in one link
    MAX_WIDTH = 64  # functions of one index that are non-zero at a point


cdef class Links:
    cdef int count(self, int dim, int level) noexcept nogil
    cdef void fill_weights(self, int dim, int level, double* weights) noexcept nogil
    cdef int terms(self, const double* z, int dim, int level, int* ids, double* values) noexcept nogil
