from ..numerics.memory cimport Owner
from ..numerics.rng cimport Rng
from .factor cimport Factor


cdef class Rows(Owner):
    cdef Py_ssize_t n
    cdef double count  # the sum of the copies
    cdef const double* y
    cdef const double* weight
    cdef const double* root_weight
    cdef const double* copies
    cdef const double* offset
    cdef const double* is_outlier
    cdef double* known  # the offset, and the background and groups' effects that are not integrated out
    cdef double* fitted  # with the offset and the groups' effects
    cdef double* intercept  # the coefficient, which a family may move with its own parameters
    cdef double intercept_variance
    cdef readonly object y_array, weight_array, fitted_array, target_array, precision_array

    # A family stands for its likelihood by: target[i] ~ N(fitted[i], variance / precision[i]).
    cdef double* target
    cdef double* precision
    cdef public double variance

    cdef readonly list factors
    cdef int groupings, integrated  # how many there are, and which one the evidence integrates out
    cdef void** factor
    cdef const int* is_nested  # [a, b]: each level of b lies within one of a

    cdef bint is_plain
    cdef double log_root
    cdef double* root

    cdef void prepare(self) noexcept nogil
    cdef void rescale(self, double variance) noexcept nogil
    cdef void whiten(self, double* block, int count, Py_ssize_t start, int rows) noexcept nogil
    cdef void fill_target(self, Py_ssize_t start, int rows, double* out) noexcept nogil
    cdef double log_constant(self) noexcept nogil
    cdef double log_working_density(self) noexcept nogil
    cdef void set_known(self) noexcept nogil
    cdef void complete(self, Rng rng) noexcept nogil
    cdef double update_factor(self, int number, Rng rng) noexcept nogil
