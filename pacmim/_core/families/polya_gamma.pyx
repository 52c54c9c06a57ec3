"""Polya-Gamma variables of any shape (Polson, Scott and Windle, 2013), from their series of gamma variables."""

from libc.math cimport M_PI, fabs, tanh

import numpy as np


cdef double polya_gamma(Rng rng, double shape, double tilt) noexcept nogil:
    """The first terms are drawn. The rest, with under 0.1% of the variance, are one gamma with their two moments."""
    cdef double c = min(fabs(tilt), 1e4), t = tanh(c / 2), result = 0, share
    cdef double mean = t / (2 * c) if c > 0.01 else 0.25 - c * c / 48
    cdef double variance = (2 * t - c * (1 - t * t)) / (4 * c**3) if c > 0.01 else 1.0 / 24 - c * c / 120
    cdef int k
    for k in range(4 + <int> min(1.2 * c, 40)):
        share = 1 / (2 * (M_PI * (k + 0.5)) ** 2 + c * c / 2)
        result += share * rng.gamma(shape)
        mean, variance = mean - share, variance - share * share
    return result + variance / mean * rng.gamma(shape * mean * mean / variance)


def sample(generator, double shape, double tilt, int size):
    cdef Rng rng = Rng(generator)
    return np.array([polya_gamma(rng, shape, tilt) for _ in range(size)])
