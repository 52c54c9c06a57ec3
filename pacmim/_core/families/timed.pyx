"""Times to an event, of which a censored one is negative. An event inside a *span* is only known to lie in it.

Each output is the log relative hazard of one cause, and has its own run of the parameters. With several strata a run
ends with their log levels, which are normal a priori, given that their sum weighted by `shares` stays as it began.
"""

from libc.math cimport exp, fabs, sqrt
from libc.string cimport memcmp, memcpy

import numpy as np

from ..model.rows cimport Rows
from ..numerics.vectors cimport affine
from ..sizes cimport MAX_OUTPUTS

cdef double LEVEL_VARIANCE = 4


cdef class Timed(Smooth):
    def __init__(self, own, spans, shares, levels):
        """`own` begins each cause's parameters. The spans are in order, and do not overlap. The others are causes by
        strata: about how many events there are, and the first log levels."""
        self.strata = len(shares[0])
        runs = [[*own, *(row if self.strata > 1 else ())] for row in levels]
        super().__init__(np.ravel(runs))
        self.each, self.shares, self.state = len(runs[0]), <double*> self.hold(shares, float), self.doubles(self.width)
        self.spans, self.count = <double*> self.hold(np.append(spans, 0), float), len(spans)

    def carry(self, carried):
        """Before it is bound. A column for each row: its entry, its stratum, its cause if it has an event, and more."""
        self.carried = carried

    def allocate_rows(self):
        super().allocate_rows()
        cdef Py_ssize_t n = self.rows.n
        if self.carried is None:
            self.carried = np.zeros((3, n))
        self.entries = <double*> self.hold(self.carried[0], float)
        self.causes = <double*> self.hold(self.carried[2], float)
        self.order = np.argsort(self.carried[1], kind="stable")
        strata = self.carried[1][self.order]
        self.place, self.stratum = <int*> self.hold(np.argsort(self.order), np.intc), <int*> self.hold(strata, np.intc)
        self.first = <int*> self.hold(np.searchsorted(strata, np.arange(self.strata + 1)), np.intc)
        self.weight, self.cause = <double*> self.hold(self.rows.weight_array[self.order], float), self.integers(n)
        self.entry, self.low, self.high = self.doubles(n), self.doubles(n), self.doubles(n)
        self.log_rate, self.risk = self.doubles(n), self.doubles(self.outputs * n)
        self.survived, self.added = self.doubles(self.outputs * n), self.doubles(self.outputs * n)

    cdef void read_rows(self) noexcept nogil:
        """A row that is censored, or whose time is exact, has both ends at that time."""
        cdef Py_ssize_t i, p
        cdef int first, last, middle
        self.is_prepared = False
        for i in range(self.rows.n):
            p, first, last = self.place[i], 0, self.count
            while first < last:
                middle = (first + last) // 2
                if self.spans[2 * middle + 1] < self.rows.y[i]:
                    first = middle + 1
                else:
                    last = middle
            if first < self.count and self.spans[2 * first] < self.rows.y[i]:
                self.low[p], self.high[p] = self.spans[2 * first], self.spans[2 * first + 1]
            else:
                self.low[p] = self.high[p] = fabs(self.rows.y[i])
            self.entry[p] = min(self.entries[i], self.low[p])
            self.cause[p] = <int> self.causes[i] if self.rows.y[i] > 0 else -1

    cdef void refresh(self, int c) noexcept nogil:
        """Sets `survived`, `added` and `log_rate` from the state."""

    cdef void update_baseline(self, int c) noexcept nogil:
        """Moves the state given `risk`, and leaves the tables as `refresh` would."""

    cdef void prepare(self, const double* value) noexcept nogil:
        cdef int c
        if not self.is_prepared or memcmp(self.state, value, self.width * sizeof(double)):
            memcpy(self.state, value, self.width * sizeof(double))
            self.is_prepared = True
            for c in range(self.outputs):
                self.refresh(c)

    cdef double* level(self, int c) noexcept nogil:
        return self.state + (c + 1) * self.each - self.strata

    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil:
        cdef double share[MAX_OUTPUTS]
        cdef Py_ssize_t n = self.rows.n, p = self.place[i]
        cdef double weight = self.weight[p], result = 0, total = 0, log_risk, risk, first, second
        cdef int size = self.outputs, a, b
        for a in range(size * size):
            bend[a] = 0
        for a in range(size):
            log_risk = predictor[a] + (self.level(a)[self.stratum[p]] if self.strata > 1 else 0)
            risk = exp(min(log_risk, 300))
            bend[a * size + a] = weight * risk * self.survived[a * n + p]
            slope[a], share[a] = -bend[a * size + a], risk * self.added[a * n + p]
            result, total = result + slope[a], total + share[a]
            if a == self.cause[p]:
                slope[a] += weight
                result += weight * (log_risk + self.log_rate[p])
        if total > 0:
            result += weight * log_share(total, &first, &second)
            for a in range(size):
                slope[a] -= weight * (1 - first) * share[a] / total
                bend[a * size + a] += weight * (1 - first) * share[a] / total
                for b in range(size):
                    bend[a * size + b] += weight * (second + first - 1) * (share[a] / total) * (share[b] / total)
        return result

    cdef double others(self, int c, Py_ssize_t p) noexcept nogil:
        """The other causes' cumulative hazard in a row's span."""
        cdef double result = 0
        cdef int a
        for a in range(self.outputs):
            if a != c:
                result += self.risk[a * self.rows.n + p] * self.added[a * self.rows.n + p]
        return result

    cdef double of_stratum(self, int c, int s, double shift) noexcept nogil:
        """The terms of the log likelihood that change with one baseline, were its log level shifted."""
        cdef double result = 0, factor = exp(shift), risk, slope, bend
        cdef Py_ssize_t start = c * self.rows.n, p
        for p in range(self.first[s], self.first[s + 1]):
            risk = factor * self.risk[start + p]
            result -= self.weight[p] * risk * self.survived[start + p]
            if self.cause[p] == c:
                result += self.weight[p] * (shift + self.log_rate[p])
            if self.low[p] < self.high[p]:
                result += self.weight[p] * log_share(risk * self.added[start + p] + self.others(c, p), &slope, &bend)
        return result

    cdef bint takes(self, double log_ratio) noexcept nogil:
        return log_ratio > 0 if self.climbs else self.rng.accepts(log_ratio)

    cdef void update_levels(self, int c) noexcept nogil:
        """Two at a time, so that the intercept need not follow."""
        cdef const double* shares = self.shares + c * self.strata
        cdef double* level = self.level(c)
        cdef double* risk
        cdef double shift[2]
        cdef int pair[2]
        cdef double step, gain
        cdef int turn, k, s
        for turn in range(2 * self.strata):
            pair[0] = turn % self.strata
            pair[1] = (pair[0] + 1 + self.rng.below(self.strata - 1)) % self.strata
            step, gain = 2.4 * self.rng.normal() / sqrt(1 / shares[pair[0]] + 1 / shares[pair[1]]), 0
            for k in range(2):
                s, shift[k] = pair[k], (step if k else -step) / shares[pair[k]]
                gain += self.of_stratum(c, s, shift[k]) - self.of_stratum(c, s, 0)
                gain -= shift[k] * (level[s] + shift[k] / 2) / LEVEL_VARIANCE
            if self.takes(gain):
                for k in range(2):
                    s, risk = pair[k], self.risk + c * self.rows.n + self.first[pair[k]]
                    level[s] += shift[k]
                    affine(risk, exp(shift[k]), risk, 0, self.first[s + 1] - self.first[s])

    cdef void update(self) noexcept nogil:
        cdef Py_ssize_t i, p
        cdef double level
        cdef int c
        self.prepare(self.value)
        for c in range(self.outputs):
            for i in range(self.rows.n):
                p = self.place[i]
                level = self.level(c)[self.stratum[p]] if self.strata > 1 else 0
                self.risk[c * self.rows.n + p] = exp(min((<Rows> self.output[c]).fitted[i] + level, 300))
        for c in range(self.outputs):
            if self.strata > 1:
                self.update_levels(c)
            self.update_baseline(c)
        memcpy(self.value, self.state, self.width * sizeof(double))
