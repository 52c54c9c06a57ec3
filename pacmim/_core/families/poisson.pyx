"""Counts with the log link. It has no parameters."""

from libc.math cimport exp

from .smooth cimport Smooth


cdef class Poisson(Smooth):
    def __init__(self):
        super().__init__([])

    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil:
        bend[0] = self.rows.weight[i] * exp(min(predictor[0], 300))
        slope[0] = self.rows.weight[i] * self.rows.y[i] - bend[0]
        return self.rows.weight[i] * self.rows.y[i] * predictor[0] - bend[0]
