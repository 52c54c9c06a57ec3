"""The Matern correlation of smoothness 5/2: (1 + r + r^2 / 3) exp(-r), where r^2 is 5 times the squared distance."""

from libc.math cimport sqrt

from ..sizes cimport BLOCK
from .vectors cimport affine, exponential


def correlate(double[:, ::1] products, const double[::1] left, const double[::1] right, double[:, ::1] slopes=None):
    """Overwrites the inner products of points with these squared lengths. `slopes` are in the squared distance."""
    cdef double r[BLOCK]
    cdef double decay[BLOCK]
    cdef double* out
    cdef Py_ssize_t row, start
    cdef int count, i
    with nogil:
        for row in range(products.shape[0]):
            for start from 0 <= start < products.shape[1] by BLOCK:
                count, out = min(BLOCK, products.shape[1] - start), &products[row, start]
                for i in range(count):
                    r[i] = sqrt(5 * max(left[row] + right[start + i] - 2 * out[i], 0))
                affine(decay, -1, r, 0, count)
                exponential(decay, decay, count)
                for i in range(count):
                    out[i] = (1 + r[i] * (1 + r[i] * (1.0 / 3))) * decay[i]
                if slopes is not None:
                    for i in range(count):
                        slopes[row, start + i] = -5.0 / 6 * (1 + r[i]) * decay[i]
