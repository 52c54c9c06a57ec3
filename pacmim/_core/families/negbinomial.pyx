"""Counts with the log link and variance mean + mean^2 / size. The parameter is the size; weights count as copies."""

from libc.math cimport exp, fabs, lgamma, log, sqrt

import numpy as np
from scipy.special import gammaln

from .family cimport Family
from .polya_gamma cimport polya_gamma

cdef double LOG_SIZE_MEAN = 1.5, LOG_SIZE_SD = 1.5
cdef double LARGEST_LOG_MEAN = 30


cdef class NegativeBinomial(Family):
    def __init__(self):
        super().__init__([1])

    def response(self, predictor):
        return np.exp(np.minimum(predictor, LARGEST_LOG_MEAN))

    def traces(self, parameters):
        return {"dispersion": 1 / parameters[:, 0]}

    def log_density(self, y, predictor, weight, parameters, features):
        logit = predictor - np.log(parameters)
        ways = gammaln(y + parameters) - gammaln(parameters) - gammaln(y + 1)
        return weight * (ways + y * logit - (y + parameters) * np.logaddexp(0, logit))

    def simulate(self, predictor, weight, parameters, features, generator, size):
        from scipy.stats import nbinom  # slow to import

        return nbinom.ppf(1 - generator.random(size), parameters, parameters / (parameters + self.response(predictor)))

    cdef double log_likelihood(self, const double* value) noexcept nogil:
        cdef double size = value[0], constant = size * log(size) - lgamma(size), result = 0, count
        cdef Py_ssize_t i
        for i in range(self.rows.n):
            count = self.rows.y[i]
            result += self.rows.weight[i] * (
                constant + lgamma(count + size) + count * self.rows.fitted[i]
                - (count + size) * log(size + self.mean(self.rows.fitted[i]))
            )
        return result

    cdef double log_prior(self, const double* value) noexcept nogil:
        return -0.5 * ((log(value[0]) - LOG_SIZE_MEAN) / LOG_SIZE_SD) ** 2

    cdef void update(self) noexcept nogil:
        cdef int turn
        self.begin()
        for turn in range(1, 4):
            self.trial[0] *= exp(self.jitter(min(2, 2 * turn * turn / sqrt(self.rows.n))))
            self.decide(0)

    cdef void weigh(self) noexcept nogil:
        cdef double size = self.value[0], count, mean, weight, residual
        cdef Py_ssize_t i
        self.rows.variance = 1
        for i in range(self.rows.n):
            count, weight = self.rows.y[i], self.rows.weight[i]
            if self.climbs:  # Fisher scoring, with steps of at most 10
                mean = max(self.mean(self.rows.fitted[i]), 1e-6)
                residual = count / mean - 1
                self.rows.precision[i] = weight * mean * size / (mean + size) * max(1, 0.1 * fabs(residual))
                self.rows.target[i] = self.rows.fitted[i] + min(residual, 10)
            else:
                self.rows.precision[i] = polya_gamma(self.rng, weight * (count + size), self.rows.fitted[i] - log(size))
                self.rows.target[i] = log(size) + 0.5 * weight * (count - size) / self.rows.precision[i]

    cdef double mean(self, double predictor) noexcept nogil:
        return exp(min(predictor, LARGEST_LOG_MEAN))

    cdef double noise_sd(self) noexcept nogil:
        cdef double total = 0, mean
        cdef Py_ssize_t i
        for i in range(self.rows.n):
            mean = self.mean(self.rows.fitted[i])
            total += mean + mean * mean / self.value[0]
        return sqrt(total / self.rows.n)
