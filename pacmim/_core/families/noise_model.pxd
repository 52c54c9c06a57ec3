from ..sizes cimport BLOCK
from .family cimport Family

# The parameters: the scale, positions on the grids of `mixture`, then the variance model.
cdef enum:
    SCALE, TAIL, SKEW, OUTLIER, VARIANCE
    COMPONENTS = 5

cdef class NoiseModel(Family):
    cdef readonly double outlier_sd
    cdef bint is_wide  # as `variance` says
    cdef int skews
    cdef double shift  # that the trial adds to the intercept
    cdef const double* shares
    cdef const double* means
    cdef const double* sds
    cdef const double* variances
    cdef const double* outlier_shares
    cdef double residual[BLOCK]
    cdef double inverse_sd[BLOCK]
    cdef double standard[BLOCK]
    cdef double density[(COMPONENTS + 1) * BLOCK]

    cdef int cell(self, const double* value) noexcept nogil
    cdef int load(self, const double* value, Py_ssize_t start) noexcept nogil
    cdef int fill_densities(self, const double* value, Py_ssize_t start, int rows) noexcept nogil
