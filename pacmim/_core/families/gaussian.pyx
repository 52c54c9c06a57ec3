"""Gaussian noise. Its one parameter is the standard deviation, which a Gibbs posterior's temperature fixes."""

from libc.string cimport memcpy

import numpy as np

from .family cimport Family


cdef class Gaussian(Family):
    def __init__(self, sd=None):
        super().__init__([sd or 1], sd is None)

    def log_density(self, y, predictor, weight, parameters, features):
        variance = parameters**2 / weight
        return -0.5 * (np.log(2 * np.pi * variance) + (y - predictor) ** 2 / variance)

    def simulate(self, predictor, weight, parameters, features, generator, size):
        return predictor + parameters / np.sqrt(weight) * generator.standard_normal(size)

    cdef void update(self) noexcept nogil:
        cdef double squares = 0
        cdef Py_ssize_t i
        if self.has_free_scale:
            for i in range(self.rows.n):
                squares += self.rows.weight[i] * (self.rows.y[i] - self.rows.fitted[i]) ** 2
            self.value[0] = self.draw_sd(squares)

    cdef void weigh(self) noexcept nogil:
        memcpy(self.rows.target, self.rows.y, self.rows.n * sizeof(double))
        memcpy(self.rows.precision, self.rows.weight, self.rows.n * sizeof(double))
        self.rows.variance = self.value[0] ** 2

    cdef bint is_gaussian(self) noexcept nogil:
        return True

    cdef double noise_sd(self) noexcept nogil:
        return self.value[0]
