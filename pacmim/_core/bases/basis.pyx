"""What a basis must provide: a few functions of a standardised index, their slopes and their prior variances."""

import numpy as np

from ..sizes cimport BLOCK, MAX_SHAPE


cdef class Basis(Owner):
    """`values` and `slopes` write function j, for at most BLOCK rows, from out[j * BLOCK]."""

    def __init__(self, spectrum):
        """`spectrum` gives the variances up to a factor, set so that a link has variance 1 on a Gaussian index."""
        if not 1 <= len(spectrum) <= MAX_SHAPE:
            raise ValueError(f"a basis has 1 to {MAX_SHAPE} functions")
        self.terms = len(spectrum)
        z = np.linspace(-6, 6, BLOCK)
        density = np.exp(-z * z / 2) / np.exp(-z * z / 2).sum()
        values = self.evaluate(z)
        spread = values**2 @ density - (values @ density) ** 2
        self.variance = <double*> self.hold(spectrum / (spectrum @ spread), float)

    def evaluate(self, z, bint slope=False):
        """Functions by rows."""
        cdef Owner scratch = Owner()
        cdef double* points = <double*> scratch.hold(z, float)
        out = np.empty((self.terms, BLOCK))
        if len(z) > BLOCK:
            raise ValueError(f"at most {BLOCK} rows at a time")
        if slope:
            self.slopes(points, len(z), <double*> scratch.hold(out, float))
        else:
            self.values(points, len(z), <double*> scratch.hold(out, float))
        return out[:, :len(z)]

    @property
    def variances(self):
        return np.array([self.variance[j] for j in range(self.terms)])

    cdef void values(self, const double* z, int rows, double* out) noexcept nogil:
        pass

    cdef void slopes(self, const double* z, int rows, double* out) noexcept nogil:
        pass
