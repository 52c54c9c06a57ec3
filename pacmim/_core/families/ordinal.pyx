"""Ordered classes, with P(y <= k) = logistic(cut k - predictor).

The parameters are the cuts. One of them, the anchor, stays at 0, and the gaps between them have exponential priors.
"""

from libc.math cimport INFINITY, exp, expm1, log, sqrt

from ..numerics.vectors cimport fill
from ..sizes cimport MAX_NOISE
from .links cimport log_between, log_logistic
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
        cdef double distance, rest
        cdef Py_ssize_t i
        cdef int k, side
        for k in range(self.width):
            steps[k], gains[k] = self.step(k), 0
        for i in range(self.rows.n):
            for side in range(2):
                k = <int> self.rows.y[i] - side
                if 0 <= k < self.width:
                    distance = (1 - 2 * side) * (self.value[k] - self.rows.fitted[i])
                    gains[k] += self.rows.weight[i] * (
                        log_logistic(distance + (1 - 2 * side) * steps[k], &rest) - log_logistic(distance, &rest)
                    )
        for k in range(self.width):
            self.try_step(k, steps[k], gains[k])
        self.restore_anchor()

    cdef double step(self, int k) noexcept nogil:
        cdef double information = 1
        cdef int side
        for side in range(2):
            information += self.sizes[k + side] * (0.2 + self.first_gaps[k + side] ** -2)
        return self.jitter(3 / sqrt(information))

    cdef void try_step(self, int k, double step, double gain) noexcept nogil:
        cdef double log_ratio = gain - self.log_gaps(k), before = self.value[k]
        self.value[k] += step
        log_ratio += self.log_gaps(k)
        if not (log_ratio > 0 if self.climbs else self.rng.accepts(log_ratio)):
            self.value[k] = before

    cdef void restore_anchor(self) noexcept nogil:
        cdef double rest = self.value[self.anchor]
        cdef int k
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


cdef class LinkedOrdinal(Ordinal):
    """With the probit's or the cloglog's distribution function in place of the logistic."""

    cdef int link

    def __init__(self, int anchor, cuts, int link):
        super().__init__(anchor, cuts)
        self.link = link

    cdef double log_chance(
        self, const double* cuts, int k, double predictor, double* slope, double* bend
    ) noexcept nogil:
        cdef double low = cuts[k - 1] - predictor if k else -INFINITY
        return log_between(self.link, low, cuts[k] - predictor if k < self.width else INFINITY, slope, bend)

    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil:
        cdef double result = self.log_chance(self.cuts, <int> self.rows.y[i], predictor[0], slope, bend)
        slope[0] *= -self.rows.weight[i]
        bend[0] *= self.rows.weight[i]
        return self.rows.weight[i] * result

    cdef void move_cuts(self) noexcept nogil:
        """The even cuts and then the odd ones, since a row lies between one of each."""
        cdef double moved[MAX_NOISE]
        cdef double gains[MAX_NOISE]
        cdef double slope, bend
        cdef Py_ssize_t i
        cdef int k, parity, y
        for parity in range(min(2, self.width)):
            for k in range(self.width):
                moved[k], gains[k] = self.value[k] + (0.7 * self.step(k) if k % 2 == parity else 0), 0
            for i in range(self.rows.n):
                y = <int> self.rows.y[i]
                k = y - (y % 2 != parity)
                if 0 <= k < self.width:
                    gains[k] += self.rows.weight[i] * (
                        self.log_chance(moved, y, self.rows.fitted[i], &slope, &bend)
                        - self.log_chance(self.value, y, self.rows.fitted[i], &slope, &bend)
                    )
            for k in range(parity, self.width, 2):
                self.try_step(k, moved[k] - self.value[k], gains[k])
        self.restore_anchor()

    cdef double log_gaps(self, int k) noexcept nogil:
        if self.gap(self.value, k) <= 0 or self.gap(self.value, k + 1) <= 0:
            return -INFINITY
        return self.log_prior(self.value) + self.log_intercept_prior(-self.value[self.anchor])
