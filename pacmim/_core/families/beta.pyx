"""The ordered beta (Kubinec, 2023): an ordinal logit for 0, between and 1; and between, a beta with the logit link.

The parameters are the beta's precision, which a weight multiplies, and the two cuts. The cut of an end that the
response never reaches is not used.
"""

from libc.math cimport INFINITY, M_PI, exp, expm1, log, log1p, sqrt

from .links cimport log_logistic
from .smooth cimport Smooth

cdef double LOG_PRECISION_MEAN = 2, LOG_PRECISION_SD = 2, CUT_MEAN = 2, CUT_SD = 3


cdef class Beta(Smooth):
    cdef bint reaches[2]
    cdef const double* present
    cdef double log_share
    cdef double* logs  # by row: of y and of 1 - y

    def __init__(self, bint has_zeros, bint has_ones, parameters):
        super().__init__(parameters)
        self.reaches[0], self.reaches[1] = has_zeros, has_ones

    def allocate_rows(self):
        super().allocate_rows()
        self.logs = self.doubles(2 * self.rows.n)

    cdef void read_rows(self) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.rows.n):
            self.logs[2 * i], self.logs[2 * i + 1] = log(self.rows.y[i]), log1p(-self.rows.y[i])

    cdef void prepare(self, const double* value) noexcept nogil:
        self.present = value
        self.log_share = log(-expm1(value[1] - value[2])) if self.reaches[0] and self.reaches[1] else 0

    cdef double ends(self, Py_ssize_t i, double logit, double* slope, double* bend) noexcept nogil:
        """The ordinal part, for one copy."""
        cdef double y = self.rows.y[i], above = 0, below = 0, result = self.log_share if 0 < y < 1 else 0
        if y == 0 or (y < 1 and self.reaches[1]):
            result += log_logistic(self.present[1 + (y > 0)] - logit, &above)
        if y == 1 or (y > 0 and self.reaches[0]):
            result += log_logistic(logit - self.present[1 + (y == 1)], &below)
        slope[0], bend[0] = below - above, above * (1 - above) + below * (1 - below)
        return result

    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil:
        """The beta's bend is Fisher's, so never negative."""
        cdef double copies = self.rows.copies[i], precision = self.present[0] * self.rows.weight[i] / copies
        cdef double result = self.ends(i, predictor[0], slope, bend), odds, rise, first, second
        cdef double shapes[2]
        cdef int side
        if 0 < self.rows.y[i] < 1:
            odds = exp(min(max(predictor[0], -200), 200))
            shapes[0], shapes[1] = precision * odds / (1 + odds), precision / (1 + odds)
            rise, result = shapes[0] / (1 + odds), result + log_gamma(precision, &first, &second)
            for side in range(2):
                result += shapes[side] * self.logs[2 * i + side] - log_gamma(shapes[side], &first, &second)
                slope[0] += (1 - 2 * side) * rise * (self.logs[2 * i + side] - first)
                bend[0] += rise * rise * second
        slope[0] *= copies
        bend[0] *= copies
        return copies * result

    cdef double log_prior(self, const double* value) noexcept nogil:
        cdef double result = ((log(value[0]) - LOG_PRECISION_MEAN) / LOG_PRECISION_SD) ** 2
        if self.reaches[0] and self.reaches[1] and value[1] >= value[2]:
            return -INFINITY
        return -0.5 * (result + ((value[1] + CUT_MEAN) / CUT_SD) ** 2 + ((value[2] - CUT_MEAN) / CUT_SD) ** 2)

    cdef void update(self) noexcept nogil:
        cdef double counts[3]  # of zeros, of the rest, and of ones
        cdef Py_ssize_t i
        cdef int side
        counts[0] = counts[1] = counts[2] = 1
        for i in range(self.rows.n):
            counts[(self.rows.y[i] > 0) + (self.rows.y[i] == 1)] += self.rows.copies[i]
        self.begin()
        self.trial[0] *= exp(self.jitter(3 / sqrt(counts[1])))
        self.decide(0)
        for side in range(2):
            if self.reaches[side]:
                self.trial[1 + side] += self.jitter(2.4 * sqrt(1 / counts[2 * side] + 1 / counts[1]))
                self.decide(0)


cdef inline double log_gamma(double x, double* first, double* second) noexcept nogil:
    """With its two derivatives: Stirling's series, after steps up to where that is exact to ten digits."""
    cdef double product = 1, r, square, log_x
    first[0] = second[0] = 0
    while x < 7:
        r = 1 / x
        product *= x
        first[0] -= r
        second[0] += r * r
        x += 1
    r, log_x = 1 / x, log(x)
    square = r * r
    first[0] += log_x - r / 2 - square * (1 / 12.0 - square * (1 / 120.0 - square / 252))
    second[0] += r + square / 2 + r * square * (1 / 6.0 - square / 30)
    r *= 1 / 12.0 - square * (1 / 360.0 - square * (1 / 1260.0 - square / 1680))
    return (x - 0.5) * log_x - x + 0.5 * log(2 * M_PI) + r - (log(product) if product != 1 else 0)
