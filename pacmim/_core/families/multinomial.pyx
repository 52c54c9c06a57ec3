"""Unordered classes, whose log probabilities are orthonormal contrasts times the predictor. It has no parameters."""

from libc.math cimport INFINITY, exp, log

from ..sizes cimport MAX_OUTPUTS
from .smooth cimport Smooth


cdef class Multinomial(Smooth):
    cdef const double* contrasts  # classes by outputs

    def __init__(self, contrasts):
        super().__init__([])
        self.contrasts = <double*> self.hold(contrasts, float)

    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil:
        cdef double chances[MAX_OUTPUTS + 1]
        cdef double means[MAX_OUTPUTS]
        cdef double weight = self.rows.weight[i], largest = -INFINITY, total = 0, own, share
        cdef int size = self.outputs, y = <int> self.rows.y[i], k, a, b
        for k in range(size + 1):
            chances[k] = 0
            for a in range(size):
                chances[k] += self.contrasts[k * size + a] * predictor[a]
            largest = max(largest, chances[k])
        own = chances[y] - largest
        for k in range(size + 1):
            chances[k] = exp(chances[k] - largest)
            total += chances[k]
        for a in range(size):
            means[a] = 0
            for k in range(size + 1):
                means[a] += chances[k] / total * self.contrasts[k * size + a]
            slope[a] = weight * (self.contrasts[y * size + a] - means[a])
        for a in range(size * size):
            bend[a] = 0
        for k in range(size + 1):
            for a in range(size):
                share = weight * chances[k] / total * (self.contrasts[k * size + a] - means[a])
                for b in range(size):
                    bend[a * size + b] += share * (self.contrasts[k * size + b] - means[b])
        return weight * (own - log(total))
