"""Cosines of a bounded angle: cos(k theta), where cos(theta) = t = z / sqrt(width^2 + z^2).

They are Chebyshev's polynomials in t, so they need no trigonometry, and they level off in the tails of z.
"""

import numpy as np

from ..sizes cimport BLOCK
from ..numerics.vectors cimport affine, inverse_hypot, product, recur
from .basis cimport Basis


cdef class Fourier(Basis):
    cdef readonly double width

    def __init__(self, int terms, double width, double decay):
        """Variances fall as 1 / k, and by a further exp(-decay) at the last function."""
        self.width = width
        k = np.arange(1, terms + 1)
        super().__init__(np.exp(-decay * (k / terms) ** 2) / k)

    cdef void values(self, const double* z, int rows, double* out) noexcept nogil:
        """T_k = 2 t T_(k-1) - T_(k-2)"""
        cdef double ones[BLOCK]
        cdef const double* before = ones
        cdef int k
        affine(ones, 0, z, 1, rows)
        inverse_hypot(out, z, self.width, rows)
        product(out, 1, out, z, rows)
        for k in range(1, self.terms):
            recur(out + k * BLOCK, 2, out, out + (k - 1) * BLOCK, 1, before, rows)
            before = out + (k - 1) * BLOCK

    cdef void slopes(self, const double* z, int rows, double* out) noexcept nogil:
        """k U_(k-1)(t) t', where U has the recurrence of T, from U_(-1) = 0 and U_0 = 1."""
        cdef double t[BLOCK]
        cdef int k
        inverse_hypot(t, z, self.width, rows)
        product(out, self.width * self.width, t, t, rows)
        product(out, 1, out, t, rows)
        product(t, 1, t, z, rows)
        if self.terms > 1:
            product(out + BLOCK, 4, t, out, rows)
        for k in range(2, self.terms):
            recur(
                out + k * BLOCK, 2 * (k + 1.0) / k, t, out + (k - 1) * BLOCK, (k + 1.0) / (k - 1),
                out + (k - 2) * BLOCK, rows,
            )
