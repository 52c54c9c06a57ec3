"""Ordered classes, with P(y <= k) = logistic(cut k - predictor).

The parameters are the cuts. One of them, the anchor, stays at 0, and the gaps between them have exponential priors.
"""

from libc.math cimport INFINITY, exp, expm1, fabs, log, sqrt

from ..numerics.vectors cimport fill
from ..sizes cimport MAX_NOISE
from .smooth cimport Smooth

cdef double MEAN_GAP = 2


cdef class Ordinal(Smooth):
    cdef int anchor
    cdef const double* cuts
    cdef double first_gaps[MAX_NOISE + 1]  # by class
    cdef double sizes[MAX_NOISE + 1]
    cdef double log_shares[MAX_NOISE + 1]

    def __init__(self, int anchor, cuts):
        super().__init__(cuts)
        self.anchor = anchor
        for k in range(self.width + 1):
            self.first_gaps[k] = self.gap(self.value, k)

    cdef double gap(self, const double* cuts, int k) noexcept nogil:
        return cuts[k] - cuts[k - 1] if 0 < k < self.width else INFINITY

    cdef void read_rows(self) noexcept nogil:
        cdef Py_ssize_t i
        fill(self.sizes, 0, self.width + 1)
        for i in range(self.rows.n):
            self.sizes[<int> self.rows.y[i]] += self.rows.weight[i]

    cdef void prepare(self, const double* value) noexcept nogil:
        cdef int k
        self.cuts = value
        for k in range(self.width + 1):
            self.log_shares[k] = log(-expm1(-self.gap(value, k)))

    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil:
        """F(a) - F(b) = F(a) F(-b) (1 - exp(b - a)), so each cut has a factor of its own."""
        cdef int k = <int> self.rows.y[i]
        cdef double above = 0, below = 0, result = self.log_shares[k]
        if k < self.width:
            result += log_logistic(self.cuts[k] - predictor[0], &above)
        if k > 0:
            result += log_logistic(predictor[0] - self.cuts[k - 1], &below)
        slope[0] = self.rows.weight[i] * (below - above)
        bend[0] = self.rows.weight[i] * (above * (1 - above) + below * (1 - below))
        return self.rows.weight[i] * result

    cdef double log_prior(self, const double* value) noexcept nogil:
        return (value[0] - value[self.width - 1]) / MEAN_GAP

    cdef void update(self) noexcept nogil:
        cdef double stretch = self.jitter(2.5 / sqrt(self.rows.count))
        cdef int k
        self.move_cuts()
        if self.width == 1 or self.rng.uniform() < 0.5:
            return
        self.begin()
        for k in range(self.width):
            self.trial[k] *= exp(stretch)
        self.decide(0 if self.climbs else (self.width - 1) * stretch)

    cdef void move_cuts(self) noexcept nogil:
        """A step of each, from one pass over the rows. The anchor's is then taken off all cuts and the intercept."""
        cdef double steps[MAX_NOISE]
        cdef double gains[MAX_NOISE]
        cdef double log_ratio, distance, rest, information
        cdef Py_ssize_t i
        cdef int k, side
        for k in range(self.width):
            information, gains[k] = 1, 0
            for side in range(2):
                information += self.sizes[k + side] * (0.2 + self.first_gaps[k + side] ** -2)
            steps[k] = self.jitter(3 / sqrt(information))
        for i in range(self.rows.n):
            for side in range(2):
                k = <int> self.rows.y[i] - side
                if 0 <= k < self.width:
                    distance = (1 - 2 * side) * (self.value[k] - self.rows.fitted[i])
                    gains[k] += self.rows.weight[i] * (
                        log_logistic(distance + (1 - 2 * side) * steps[k], &rest) - log_logistic(distance, &rest)
                    )
        for k in range(self.width):
            log_ratio = gains[k] - self.log_gaps(k)
            rest, self.value[k] = self.value[k], self.value[k] + steps[k]
            log_ratio += self.log_gaps(k)
            if not (log_ratio > 0 if self.climbs else self.rng.accepts(log_ratio)):
                self.value[k] = rest
        rest = self.value[self.anchor]
        self.shift_intercept(-rest)
        for k in range(self.width):
            self.value[k] -= rest

    cdef double log_gaps(self, int k) noexcept nogil:
        """All else that depends on cut k. NaN if the cuts are out of order."""
        cdef double result = self.log_prior(self.value) + self.log_intercept_prior(-self.value[self.anchor])
        cdef int own
        for own in range(k, k + 2):
            result += self.sizes[own] * log(-expm1(-self.gap(self.value, own)))
        return result


cdef inline double log_logistic(double x, double* complement) noexcept nogil:
    cdef double odds = exp(-fabs(x))
    complement[0] = (odds if x > 0 else 1) / (1 + odds)
    return min(x, 0) - log(1 + odds)
