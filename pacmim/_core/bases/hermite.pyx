"""Orthonormal Hermite polynomials of degree 1 and up."""

from libc.math cimport sqrt

import numpy as np

from ..sizes cimport BLOCK
from ..numerics.vectors cimport affine, fill, recur
from .basis cimport Basis


cdef class Hermite(Basis):
    def __init__(self, int degree):
        super().__init__(0.5 ** np.arange(degree))

    cdef void values(self, const double* z, int rows, double* out) noexcept nogil:
        _polynomials(z, rows, self.terms, out)

    cdef void slopes(self, const double* z, int rows, double* out) noexcept nogil:
        """H_k' = sqrt(k) H_(k-1)"""
        cdef int k
        fill(out, 1, rows)
        _polynomials(z, rows, self.terms - 1, out + BLOCK)
        for k in range(1, self.terms):
            affine(out + k * BLOCK, sqrt(k + 1), out + k * BLOCK, 0, rows)


cdef void _polynomials(const double* z, int rows, int degree, double* out) noexcept nogil:
    """sqrt(k) H_k = z H_(k-1) - sqrt(k - 1) H_(k-2)"""
    cdef double ones[BLOCK]
    cdef const double* before = ones
    cdef int k
    if degree > 0:
        affine(out, 1, z, 0, rows)
    if degree > 1:
        affine(ones, 0, z, 1, rows)
    for k in range(2, degree + 1):
        recur(out + BLOCK, 1 / sqrt(k), z, out, sqrt((k - 1.0) / k), before, rows)
        before, out = out, out + BLOCK
