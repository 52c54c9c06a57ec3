from ..numerics.memory cimport Owner
from ..numerics.rng cimport Rng


cdef class Rows(Owner):
    cdef Py_ssize_t n
    cdef const double* y
    cdef const double* weight
    cdef const double* root_weight
    cdef const double* offset
    cdef const double* is_outlier
    cdef double* known  # the offset, and the part of the background that is not integrated out
    cdef double* fitted  # with the offset and the groups' intercepts
    cdef double* intercept  # the coefficient, which a family may move with its own parameters
    cdef double intercept_variance
    cdef readonly object y_array, weight_array, fitted_array, target_array, precision_array, effects_array

    # A family stands for its likelihood by: target[i] ~ N(fitted[i], variance / precision[i]).
    cdef double* target
    cdef double* precision
    cdef public double variance

    cdef int groups
    cdef const int* group
    cdef public double group_sd
    cdef double* effects
    cdef double* group_sums

    cdef bint is_plain
    cdef double log_root
    cdef double* root
    cdef double* gain
    cdef double* carried

    cdef void prepare(self) noexcept nogil
    cdef void whiten(self, double* block, int count, Py_ssize_t start, int rows) noexcept nogil
    cdef void fill_target(self, Py_ssize_t start, int rows, double* out) noexcept nogil
    cdef double log_constant(self) noexcept nogil
    cdef double log_working_density(self) noexcept nogil
    cdef void update_groups(self, Rng rng) noexcept nogil
    cdef double log_group_posterior(self, double sd) noexcept nogil
    cdef void add_effects(self) noexcept nogil
