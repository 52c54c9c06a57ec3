"""Responses with many zeros. The first output is a log mean and the second a log odds, and weights are powers.

The parameter is the negative binomial's size, or the gamma's shape. The search's bends are Fisher's. The chains' are
nearer each row's own, but never negative.
"""

from libc.math cimport exp, expm1, lgamma, log, log1p, sqrt

from .links cimport log_logistic
from .smooth cimport Smooth

cdef enum:
    TABLED = 32  # counts

cdef double LOG_SIZE_MEAN = 1.5, LOG_SIZE_SD = 1.5, LOG_SHAPE_SD = 2


cdef class TwoPart(Smooth):
    cdef double size, prior_sd

    def __init__(self, double prior_sd=LOG_SIZE_SD):
        super().__init__([1])
        self.prior_sd = prior_sd

    cdef void prepare(self, const double* value) noexcept nogil:
        self.size = value[0]

    cdef double log_constants(self, double size) noexcept nogil:
        """The terms that `row` leaves out, which do not depend on the predictor."""
        cdef double counts[TABLED]
        cdef double result = 0, first = lgamma(size), log_size = log(size), y
        cdef Py_ssize_t i
        counts[0] = 0
        for i in range(1, TABLED):
            counts[i] = counts[i - 1] + log1p((i - 1) / size)
        for i in range(self.rows.n):
            y = self.rows.y[i]
            result += self.rows.weight[i] * (counts[<int> y] if y < TABLED else lgamma(y + size) - first - y * log_size)
        return result

    cdef double log_likelihood(self, const double* value) noexcept nogil:
        return self.log_constants(value[0]) + Smooth.log_likelihood(self, value)

    cdef double log_prior(self, const double* value) noexcept nogil:
        return -0.5 * ((log(value[0]) - LOG_SIZE_MEAN) / self.prior_sd) ** 2

    cdef void update(self) noexcept nogil:
        cdef double positives = 1
        cdef Py_ssize_t i
        cdef int turn
        for i in range(self.rows.n):
            positives += self.rows.weight[i] * (self.rows.y[i] > 0)
        self.begin()
        for turn in range(1, 3):
            self.trial[0] *= exp(self.jitter(min(2, 3 * turn * turn / sqrt(positives))))
            self.decide(0)

    cdef double weighted(self, Py_ssize_t i, double result, double* slope, double* bend) noexcept nogil:
        cdef int a
        for a in range(4):
            bend[a] *= self.rows.weight[i]
        for a in range(2):
            slope[a] *= self.rows.weight[i]
        return self.rows.weight[i] * result

    cdef double hurdle(self, Py_ssize_t i, double logit, double* slope, double* bend) noexcept nogil:
        """The part that says whether the response is positive."""
        cdef double sign = 1 if self.rows.y[i] > 0 else -1, other
        cdef double result = log_logistic(sign * logit, &other)
        slope[0], slope[1] = 0, sign * other
        bend[0], bend[1], bend[2], bend[3] = 0, 0, 0, other * (1 - other)
        return result


cdef class CountHurdle(TwoPart):
    """The log mean is that of the negative binomial before truncation, and the odds are of a positive count."""

    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil:
        cdef double y = self.rows.y[i], result = self.hurdle(i, predictor[1], slope, bend)
        cdef double log_mean = min(max(predictor[0], -300), 300), mean, growth, positive, rest, truncated
        if y > 0:
            mean = exp(log_mean)
            growth, rest = log1p(mean / self.size), self.size / (self.size + mean)
            positive = -expm1(-self.size * growth)
            truncated = mean / positive
            result += y * log_mean - (y + self.size) * growth - log(positive)
            slope[0] = (y - truncated) * rest
            bend[0] = truncated * rest * rest * (1 + mean + mean / self.size - truncated)
            bend[0] = max(bend[0] + (0 if self.climbs else slope[0] * (1 - rest)), 0)
        return self.weighted(i, result, slope, bend)


cdef class GammaHurdle(TwoPart):
    """The log mean is that of the positive amounts; or, if `is_overall`, that of all, zeros included."""

    cdef bint is_overall

    def __init__(self, bint is_overall):
        super().__init__(LOG_SHAPE_SD)
        self.is_overall = is_overall

    cdef double log_constants(self, double size) noexcept nogil:
        cdef double positives = 0
        cdef Py_ssize_t i
        for i in range(self.rows.n):
            positives += self.rows.weight[i] * (self.rows.y[i] > 0)
        return positives * (size * log(size) - lgamma(size))

    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil:
        cdef double result = self.hurdle(i, predictor[1], slope, bend), log_ratio, ratio, lean
        if self.rows.y[i] > 0:
            log_ratio, lean = log(self.rows.y[i]) - predictor[0] + self.is_overall * result, self.is_overall * slope[1]
            ratio = exp(min(log_ratio, 300))
            result += self.size * (log_ratio - ratio)
            slope[0], bend[0] = self.size * (ratio - 1), self.size * (1 if self.climbs else ratio)
            slope[1] -= lean * slope[0]
            bend[1] = bend[2] = -lean * bend[0]
            bend[3] += lean * lean * bend[0]
        return self.weighted(i, result, slope, bend)


cdef class ZeroInflated(TwoPart):
    """The log mean is the negative binomial's, and the odds are of an extra zero."""

    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil:
        cdef double y = self.rows.y[i], mean = exp(min(predictor[0], 300)), growth = log1p(mean / self.size), extra
        cdef double log_counted = log_logistic(-predictor[1], &extra), rest = self.size / (self.size + mean)
        cdef double pull = mean * rest, counted_zero = (1 - extra) * exp(-self.size * growth)
        cdef double zero = extra + counted_zero + 1e-300, unsure = extra * counted_zero / zero
        bend[0], bend[3] = max((1 - extra - unsure * pull) * pull, 0), max(extra * (1 - extra) - unsure, 0)
        bend[1] = bend[2] = -unsure * pull
        if y > 0:
            slope[0], slope[1] = (y - mean) * rest, -extra
            if not self.climbs:
                bend[0] = (y + self.size) * rest * (1 - rest)
            return self.weighted(i, log_counted + y * predictor[0] - (y + self.size) * growth, slope, bend)
        slope[0], slope[1] = -pull * counted_zero / zero, extra / zero - extra
        if not self.climbs:
            bend[0] = max(-slope[0] * (rest - pull * extra / zero), 0)
        return self.weighted(i, log(zero), slope, bend)
