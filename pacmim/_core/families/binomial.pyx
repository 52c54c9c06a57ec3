"""A proportion of successes, with the trials as weights and the logit link. It has no parameters."""

from libc.math cimport exp, fabs, log1p

import numpy as np
from scipy.special import expit, gammaln

from .family cimport Family
from .polya_gamma cimport polya_gamma


cdef class Binomial(Family):
    def __init__(self):
        super().__init__([])

    def response(self, predictor):
        return expit(predictor)

    def log_density(self, y, predictor, weight, parameters, features):
        ways = gammaln(weight + 1) - gammaln(y * weight + 1) - gammaln((1 - y) * weight + 1)
        return ways + weight * (y * predictor - np.logaddexp(0, predictor))

    def simulate(self, predictor, weight, parameters, features, generator, size):
        from scipy.stats import binom  # slow to import

        return binom.ppf(1 - generator.random(size), np.round(weight), expit(predictor)) / weight

    cdef double log_likelihood(self, const double* value) noexcept nogil:
        cdef double result = 0, logit
        cdef Py_ssize_t i
        for i in range(self.rows.n):
            logit = self.rows.fitted[i]
            result += self.rows.weight[i] * (self.rows.y[i] * logit - max(logit, 0) - log1p(exp(-fabs(logit))))
        return result

    cdef void weigh(self) noexcept nogil:
        cdef double chance, information
        cdef Py_ssize_t i
        self.rows.variance = 1
        for i in range(self.rows.n):
            if self.climbs:  # Newton's step, kept short where the fit is nearly certain
                chance = self.mean(self.rows.fitted[i])
                information = max(chance * (1 - chance), 0.1 * fabs(self.rows.y[i] - chance), 1e-4)
                self.rows.precision[i] = self.rows.weight[i] * information
                self.rows.target[i] = self.rows.fitted[i] + (self.rows.y[i] - chance) / information
            else:
                self.rows.precision[i] = polya_gamma(self.rng, self.rows.weight[i], self.rows.fitted[i])
                self.rows.target[i] = self.rows.weight[i] * (self.rows.y[i] - 0.5) / self.rows.precision[i]

    cdef double mean(self, double predictor) noexcept nogil:
        return 1 / (1 + exp(-predictor))
