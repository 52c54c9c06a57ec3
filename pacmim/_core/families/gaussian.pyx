"""Gaussian noise. The parameters are each output's standard deviation, which a Gibbs posterior's temperature fixes."""

from libc.math cimport log
from libc.string cimport memcpy

from ..model.rows cimport Rows
from .family cimport Family


cdef class Gaussian(Family):
    def __init__(self, sd=None, int outputs=1):
        super().__init__([sd or 1] * outputs, sd is None)

    cdef double log_likelihood(self, const double* value) noexcept nogil:
        cdef double result = 0
        cdef int c
        for c in range(self.outputs):
            result -= self.rows.count * log(value[c]) + 0.5 * weighted_squares(<Rows> self.output[c]) / value[c] ** 2
        return result

    cdef void update(self) noexcept nogil:
        cdef int c
        for c in range(self.outputs * self.has_free_scale):
            self.value[c] = self.draw_sd(weighted_squares(<Rows> self.output[c]))

    cdef void weigh(self) noexcept nogil:
        cdef int c
        for c in range(self.outputs):
            memcpy((<Rows> self.output[c]).target, (<Rows> self.output[c]).y, self.rows.n * sizeof(double))
            memcpy((<Rows> self.output[c]).precision, self.rows.weight, self.rows.n * sizeof(double))
            (<Rows> self.output[c]).variance = self.value[c] ** 2

    cdef bint is_gaussian(self) noexcept nogil:
        return True

    cdef double noise_sd(self) noexcept nogil:
        return self.value[0]


cdef double weighted_squares(Rows rows) noexcept nogil:
    cdef double squares = 0
    cdef Py_ssize_t i
    for i in range(rows.n):
        squares += rows.weight[i] * (rows.y[i] - rows.fitted[i]) ** 2
    return squares
