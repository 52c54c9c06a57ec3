"""Periodised Daubechies wavelets of u = (1 + t) / 2, where t = z / sqrt(WIDTH^2 + z^2).

The first function is t itself, so that a link need not take one value at both ends. Function 2^j + k is
psi(2^j u - k), wrapped around [0, 1).
"""

import numpy as np

from .daubechies import STEPS_PER_UNIT, daubechies

from ..sizes cimport BLOCK
from ..numerics.vectors cimport affine, inverse_hypot, product
from .basis cimport Basis

cdef double WIDTH = 1.5  # makes u nearly uniform for a Gaussian index


cdef class Wavelet(Basis):
    cdef readonly int order, levels
    cdef int steps
    cdef const double* psi
    cdef const double* psi_slope

    def __init__(self, int order, int levels):
        self.order, self.levels, self.steps = order, levels, STEPS_PER_UNIT
        table = daubechies(order)
        self.psi, self.psi_slope = <double*> self.hold(table.psi, float), <double*> self.hold(table.psi_slope, float)
        level = np.floor(np.log2(np.arange(1, 2**levels)))
        super().__init__(np.append(2, 3.0**-level))

    cdef void values(self, const double* z, int rows, double* out) noexcept nogil:
        inverse_hypot(out, z, WIDTH, rows)
        product(out, 1, out, z, rows)
        self.scatter(self.psi, out, rows, out)

    cdef void slopes(self, const double* z, int rows, double* out) noexcept nogil:
        cdef double t[BLOCK]
        cdef int level, term
        inverse_hypot(t, z, WIDTH, rows)
        product(out, WIDTH * WIDTH, t, t, rows)
        product(out, 1, out, t, rows)
        product(t, 1, t, z, rows)
        self.scatter(self.psi_slope, t, rows, out)
        for level in range(self.levels):
            for term in range(1 << level, 2 << level):
                product(out + term * BLOCK, 0.5 * (1 << level), out + term * BLOCK, out, rows)

    cdef void scatter(self, const double* table, const double* t, int rows, double* out) noexcept nogil:
        """Functions 1 and up. At each level, only 2 order - 1 translates are not 0 at a point."""
        cdef int term, level, count, i, shift, whole, tick
        cdef double position, between
        cdef const double* entry
        for term in range(1, self.terms):
            affine(out + term * BLOCK, 0, t, 0, rows)
        for level in range(self.levels):
            count = 1 << level
            for i in range(rows):
                position = 0.5 * (1 + t[i]) * count * self.steps if -1 < t[i] < 1 else 0
                tick = <int> position
                between, whole = position - tick, tick // self.steps
                entry = table + tick - whole * self.steps
                for shift in range(2 * self.order - 1):
                    term = count + ((whole - shift) & (count - 1))
                    out[term * BLOCK + i] += entry[0] + between * (entry[1] - entry[0])
                    entry += self.steps
