"""Counts with the log link and variance mean + mean^2 / size. The parameter is the size."""

from libc.math cimport exp, lgamma, log, sqrt

from .smooth cimport Smooth

cdef double LOG_SIZE_MEAN = 1.5, LOG_SIZE_SD = 1.5


cdef class NegativeBinomial(Smooth):
    cdef double size

    def __init__(self):
        super().__init__([1])

    cdef void prepare(self, const double* value) noexcept nogil:
        self.size = value[0]

    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil:
        """Without the terms in the size and the count alone."""
        cdef double count = self.rows.y[i], mean = exp(min(predictor[0], 300)), share = mean / (self.size + mean)
        slope[0] = self.rows.weight[i] * (count - (count + self.size) * share)
        bend[0] = self.rows.weight[i] * ((mean if self.climbs else count) + self.size) * share * (1 - share)
        return self.rows.weight[i] * (count * predictor[0] - (count + self.size) * log(self.size + mean))

    cdef double log_likelihood(self, const double* value) noexcept nogil:
        cdef double size = value[0], constant = size * log(size) - lgamma(size), result = 0
        cdef Py_ssize_t i
        for i in range(self.rows.n):
            result += self.rows.weight[i] * (constant + lgamma(self.rows.y[i] + size))
        return result + Smooth.log_likelihood(self, value)

    cdef double log_prior(self, const double* value) noexcept nogil:
        return -0.5 * ((log(value[0]) - LOG_SIZE_MEAN) / LOG_SIZE_SD) ** 2

    cdef void update(self) noexcept nogil:
        cdef int turn
        self.begin()
        for turn in range(1, 4):
            self.trial[0] *= exp(self.jitter(min(2, 2 * turn * turn / sqrt(self.rows.count))))
            self.decide(0)

    cdef double squared_error(self) noexcept nogil:
        cdef double result = 0
        cdef Py_ssize_t i
        for i in range(self.rows.n):
            result += (self.rows.y[i] - exp(min(self.rows.fitted[i], 300))) ** 2
        return result

    cdef double noise_sd(self) noexcept nogil:
        cdef double total = 0, mean
        cdef Py_ssize_t i
        for i in range(self.rows.n):
            mean = exp(min(self.rows.fitted[i], 300))
            total += mean + mean * mean / self.value[0]
        return sqrt(total / self.rows.n)
