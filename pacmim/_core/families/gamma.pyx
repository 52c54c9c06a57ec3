"""Positive amounts with the log link and variance mean^2 / (shape * weight). The parameter is the shape."""

from libc.math cimport exp, lgamma, log, sqrt

from .smooth cimport Smooth

cdef double LOG_SHAPE_MEAN = 1.5, LOG_SHAPE_SD = 2


cdef class Gamma(Smooth):
    cdef double concentration
    cdef double* log_y

    def __init__(self):
        super().__init__([1])

    def allocate_rows(self):
        super().allocate_rows()
        self.log_y = self.doubles(self.rows.n)

    cdef void read_rows(self) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.rows.n):
            self.log_y[i] = log(self.rows.y[i])

    cdef void prepare(self, const double* value) noexcept nogil:
        self.concentration = value[0]

    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil:
        """Without the terms in the shape alone."""
        cdef double shape = self.concentration * self.rows.weight[i], log_ratio = self.log_y[i] - predictor[0]
        cdef double ratio = exp(min(log_ratio, 300))
        slope[0], bend[0] = shape * (ratio - 1), shape * (1 if self.climbs else ratio)
        return shape * (log_ratio - ratio)

    cdef double log_likelihood(self, const double* value) noexcept nogil:
        cdef double result = 0, shape, last = 0, constant = 0
        cdef Py_ssize_t i
        for i in range(self.rows.n):
            shape = value[0] * self.rows.weight[i] / self.rows.copies[i]
            if shape != last:
                last, constant = shape, shape * log(shape) - lgamma(shape)
            result += self.rows.copies[i] * constant
        return result + Smooth.log_likelihood(self, value)

    cdef double log_prior(self, const double* value) noexcept nogil:
        return -0.5 * ((log(value[0]) - LOG_SHAPE_MEAN) / LOG_SHAPE_SD) ** 2

    cdef void update(self) noexcept nogil:
        cdef int _
        self.begin()
        for _ in range(3):
            self.trial[0] *= exp(self.jitter(3 / sqrt(self.rows.count)))
            self.decide(0)

    cdef double noise_sd(self) noexcept nogil:
        return 1 / sqrt(self.value[0])
