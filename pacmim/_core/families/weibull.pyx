"""Times with cumulative hazard exp(predictor) time^shape. A cause's own parameters are the shapes of the strata."""

from libc.math cimport exp, expm1, log, sqrt

from .timed cimport Timed


cdef class Weibull(Timed):
    cdef double* log_entry
    cdef double* log_low
    cdef double* log_high

    def __init__(self, double shape, spans, shares, levels):
        super().__init__([shape] * len(shares[0]), spans, shares, levels)

    def allocate_rows(self):
        super().allocate_rows()
        self.log_entry, self.log_low = self.doubles(self.rows.n), self.doubles(self.rows.n)
        self.log_high = self.doubles(self.rows.n)

    cdef void read_rows(self) noexcept nogil:
        cdef Py_ssize_t p
        Timed.read_rows(self)
        for p in range(self.rows.n):
            self.log_entry[p] = log(self.entry[p]) if self.entry[p] else 0
            self.log_low[p], self.log_high[p] = log(self.low[p]), log(self.high[p])

    cdef void tabulate(self, int c, int s) noexcept nogil:
        cdef double shape = self.state[c * self.each + s], log_factor = log(shape), log_rate, share
        cdef Py_ssize_t start = c * self.rows.n, p
        for p in range(self.first[s], self.first[s + 1]):
            self.survived[start + p], self.added[start + p] = exp(min(shape * self.log_low[p], 300)), 0
            if self.entry[p]:
                self.survived[start + p] *= -expm1(shape * (self.log_entry[p] - self.log_low[p]))
            log_rate = shape * self.log_high[p] + log_factor
            if self.low[p] < self.high[p]:
                share = -expm1(shape * (self.log_low[p] - self.log_high[p]))
                log_rate = shape * self.log_high[p] + log(share)
                self.added[start + p] = exp(min(log_rate, 300))
            if self.cause[p] == c:
                self.log_rate[p] = log_rate

    cdef void refresh(self, int c) noexcept nogil:
        cdef int s
        for s in range(self.strata):
            self.tabulate(c, s)

    cdef void update_baseline(self, int c) noexcept nogil:
        cdef double* shapes = self.state + c * self.each
        cdef double now, proposed, before, events
        cdef Py_ssize_t p
        cdef bint is_taken = True
        cdef int s, _
        for s in range(self.strata):
            now, events = self.of_stratum(c, s, 0) - 0.5 * log(shapes[s]) ** 2, 0
            for p in range(self.first[s], self.first[s + 1]):
                events += self.weight[p] * (self.cause[p] == c)
            for _ in range(3):
                before = shapes[s]
                shapes[s] *= exp(self.jitter(1.5 / sqrt(1 + events)))
                self.tabulate(c, s)
                proposed = self.of_stratum(c, s, 0) - 0.5 * log(shapes[s]) ** 2
                is_taken = self.takes(proposed - now)
                now, shapes[s] = proposed if is_taken else now, shapes[s] if is_taken else before
            if not is_taken:
                self.tabulate(c, s)
