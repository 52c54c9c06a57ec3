from ..numerics.memory cimport Owner
from ..numerics.rng cimport Rng


cdef class Factor(Owner):
    cdef Py_ssize_t n, levels
    cdef int k, width
    cdef const int* code
    cdef const int* slot  # of the row's level in `carried`
    cdef const char* is_first  # of its level's rows
    cdef const double* terms
    cdef public double prior_power  # 1; the tests plant errors here
    cdef double* settings  # k standard deviations, then partial correlations
    cdef double* effects  # levels by k
    cdef double* information  # of the rows on each level's effects
    cdef double* pull
    cdef double* unknown
    cdef double* root
    cdef double* gain
    cdef double* carried

    cdef void fill_root(self, const double* settings, double* out) noexcept nogil
    cdef void filter(self, const double* precision, double variance) noexcept nogil
    cdef void whiten(self, double* block, int count, Py_ssize_t start, int rows) noexcept nogil
    cdef void gather(
        self, const double* target, const double* fitted, const double* precision, double variance, Factor child
    ) noexcept nogil
    cdef double condition(self, Py_ssize_t level, const double* root, double* factor, double* mean) noexcept nogil
    cdef double log_posterior(self, const double* settings) noexcept nogil
    cdef void update_settings(self, Rng rng) noexcept nogil
    cdef void draw_effects(self, Rng rng) noexcept nogil
    cdef void add_effects(self, double sign, double* out) noexcept nogil
