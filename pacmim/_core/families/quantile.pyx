"""The Gibbs posterior exp(-pinball loss / scale), as a normal mixture (Kozumi and Kobayashi, 2011).

The one parameter is the scale. The search sets it to q (1 - q) / f, where f is the noise's density at its q-th
quantile, for then the posterior's variance is the estimator's. The sampler leaves it alone.
"""

from libc.math cimport erfc, fabs, log, sqrt

import numpy as np
from scipy.special import ndtri

from ..numerics.vectors cimport sum_of_logs
from .family cimport Family


cdef class Quantile(Family):
    cdef readonly double q
    cdef double bandwidth

    def __init__(self, double q):
        self.q = q
        super().__init__([1])

    def climb(self):
        """Siddiqui's difference quotient for 1 / f."""
        copies = np.asarray(<double[:self.rows.n]> <double*> self.rows.copies)
        residuals = (self.rows.y_array - self.rows.fitted_array) * np.sqrt(self.rows.weight_array / copies)
        levels = self._levels()
        gap = max(np.ptp(np.quantile(residuals, levels)), 1e-2 * residuals.std(), 1e-4)
        self.value[0] = self.q * (1 - self.q) * gap / np.ptp(levels)

    def settle(self):
        self.bandwidth = self.value[0] * np.ptp(self._levels()) / (self.q * (1 - self.q)) / 4
        super().settle()

    def _levels(self):
        """Around q, by the bandwidth of Hall and Sheather (1988)."""
        z = ndtri(self.q)
        width = (1.96**2 * 1.5 * np.exp(-z * z) / (2 * np.pi) / (2 * z * z + 1) / self.rows.n) ** (1.0 / 3)
        return max(self.q - width, 0), min(self.q + width, 1)

    cdef double log_likelihood(self, const double* value) noexcept nogil:
        cdef double loss = 0, residual
        cdef Py_ssize_t i, n = self.rows.n
        for i in range(n):
            residual = self.rows.y[i] - self.rows.fitted[i]
            loss += sqrt(self.rows.weight[i] * self.rows.copies[i]) * residual * (self.q - (residual < 0))
        loss = loss / value[0] - 0.5 * sum_of_logs(self.rows.weight, n)
        return self.rows.count * log(self.q * (1 - self.q) / value[0]) - loss

    cdef void weigh(self) noexcept nogil:
        cdef double odds = self.q * (1 - self.q), scale, residual, inverse, copies
        cdef Py_ssize_t i
        self.rows.variance = 1
        for i in range(self.rows.n):
            copies, residual = self.rows.copies[i], self.rows.y[i] - self.rows.fitted[i]
            scale = self.value[0] / sqrt(self.rows.weight[i] * copies)
            if self.climbs:  # Fisher scoring on a smoothed loss
                residual = self.q - 0.5 * erfc(residual * sqrt(self.rows.weight[i] / copies / 2) / self.bandwidth)
                self.rows.target[i] = self.rows.fitted[i] + copies * scale * residual / odds
                self.rows.precision[i] = odds / (copies * scale * scale)
            else:
                inverse = self.rng.wald(1 / (odds * max(fabs(residual), 1e-7 * scale)), 0.5 / (odds * scale))
                self.rows.target[i] = self.rows.y[i] - (1 - 2 * self.q) / (odds * inverse)
                self.rows.precision[i] = 0.5 * odds * inverse / scale

    cdef double noise_sd(self) noexcept nogil:
        return sqrt(self.squared_error() / self.rows.n)
