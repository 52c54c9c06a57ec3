from ..numerics.memory cimport Owner
from ..numerics.rng cimport Rng
from .rows cimport Rows


cdef class Background(Owner):
    cdef Rows rows
    cdef public double prior_power  # 1; the tests plant errors here
    cdef int functions, leading  # the first `leading` of the functions are integrated out
    cdef int usual, most  # the two values that `leading` takes
    cdef double* deviation  # of those ones' coefficients, a priori
    cdef int size  # so many deviations are not 0,
    cdef int* active  # and these are they
    cdef const double* values
    cdef double* coefficients
    cdef double* white  # a block of rows at a time
    cdef double* whitened_by
    cdef bint has_gram
    cdef bint is_reweighed  # in most sweeps; work is counted by this, so that it does not depend on a chain's segments
    cdef double* gram
    cdef const double* restraint  # what `Priors.restraints` add to the precision of the first coefficients,
    cdef int restrained  # which are so many
    cdef double* factor  # L L' = variance I + D gram D among the active functions, where D has their deviations
    cdef double log_determinant  # of L / sqrt(variance)
    cdef double* residual
    cdef double* rest  # the sum of the functions that are not integrated out
    cdef bint has_rest
    cdef double* cross  # of the vectors in a pass over the rows, with the leading functions
    cdef bint crosses_all  # and not only the active ones
    cdef double* shadows  # of the same vectors

    cdef double integrate(self, int count) noexcept nogil
    cdef double gram_work(self) noexcept nogil
    cdef void read_gram(self, int a, double* row) noexcept nogil
    cdef double redraw(self, Rng rng, bint backwards) noexcept nogil
    cdef void add_known(self) noexcept nogil
    cdef double prepare(self) noexcept nogil
    cdef double factorise(self) noexcept nogil
    cdef void begin_pass(self, int count) noexcept nogil
    cdef void pass_over(self, const double* block, int count, Py_ssize_t start, int rows) noexcept nogil
    cdef double end_pass(self, int count) noexcept nogil
    cdef void cast(self, const double* cross, int count, double* shadows) noexcept nogil
    cdef void complete(self, const double* shadows, int terms, const double* others, Rng rng,
                       double* out) noexcept nogil
    cdef void add_fit(self, const double* coefficients, Py_ssize_t start, int rows, double* out) noexcept nogil
