"""Proportional hazards, with baselines that are constant between knots.

Each log baseline is a random walk with mean 0 over the pieces. A cause's own parameters are the walks' roughness, which
has an exponential prior, and then each stratum's steps in units of that, which are standard normal. If there is a
`trend`, a last standard normal one multiplies it. No span has a knot inside it.
"""

from libc.math cimport exp, log, sqrt

import numpy as np

from ..numerics.vectors cimport fill, total
from ..sizes cimport MAX_NOISE
from .timed cimport Timed, log_share

cdef double MEAN_ROUGHNESS = 0.2


cdef class Cox(Timed):
    def __init__(self, starts, spans, trend, shares, levels, int more=0):
        """`more` parameters, a subclass's, follow the steps."""
        self.pieces, self.steps = len(starts), len(starts) - 1 + (len(trend) > 0)
        super().__init__([MEAN_ROUGHNESS] + [0] * (self.steps * len(shares[0]) + more), spans, shares, levels)
        self.starts, self.trend = <double*> self.hold(starts, float), <double*> self.hold(np.append(trend, 0), float)

    def allocate_rows(self):
        super().allocate_rows()
        cdef Py_ssize_t n = self.rows.n, cells = self.strata * self.pieces
        self.log_hazard, self.hazard = self.doubles(self.outputs * cells), self.doubles(self.outputs * cells)
        self.piece, self.entered, self.log_width = self.integers(n), self.integers(n), self.doubles(n)
        self.change = <double*> self.hold(np.zeros(self.outputs * n), float)
        self.events, self.exposure = self.doubles(cells), self.doubles(cells)
        self.span, self.first_span = <Span*> self.allocate(n * sizeof(Span)), self.integers(self.strata + 1)
        self.first_span[0] = 0

    cdef void read_rows(self) noexcept nogil:
        cdef Py_ssize_t p
        cdef int j
        Timed.read_rows(self)
        for p in range(self.rows.n):
            j = self.entered[p] = 0
            while j + 1 < self.pieces and self.starts[j + 1] < (self.low[p] + self.high[p]) / 2:
                j += 1
                self.entered[p] += self.starts[j] < self.entry[p]
            self.piece[p], self.log_width[p] = j, log(self.high[p] - self.low[p]) if self.low[p] < self.high[p] else 0

    cdef void build(self, int c, int s) noexcept nogil:
        """One baseline, from the state."""
        cdef const double* steps = self.state + c * self.each + 1 + s * self.steps
        cdef double* log_hazard = self.log_hazard + (c * self.strata + s) * self.pieces
        cdef double mean = 0
        cdef int j
        for j in range(self.pieces):
            log_hazard[j] = log_hazard[j - 1] + self.state[c * self.each] * steps[j - 1] if j else 0
            mean += log_hazard[j] / self.pieces
        for j in range(self.pieces):
            log_hazard[j] -= mean
            if self.steps == self.pieces:
                log_hazard[j] += steps[self.pieces - 1] * self.trend[j]
            self.hazard[(c * self.strata + s) * self.pieces + j] = exp(log_hazard[j])

    cdef void accumulate(self, int c, int s) noexcept nogil:
        """Sets `survived`."""
        cdef const double* hazard = self.hazard + (c * self.strata + s) * self.pieces
        cdef double before[MAX_NOISE]
        cdef Py_ssize_t p
        cdef int j, k
        for j in range(self.pieces):
            before[j] = before[j - 1] + hazard[j - 1] * (self.starts[j] - self.starts[j - 1]) if j else 0
        for p in range(self.first[s], self.first[s + 1]):
            j, k = self.piece[p], self.entered[p]
            self.survived[c * self.rows.n + p] = max(
                before[j] - before[k]
                + hazard[j] * (self.low[p] - self.starts[j]) - hazard[k] * (self.entry[p] - self.starts[k]),
                0,
            )

    cdef void tabulate(self, int c) noexcept nogil:
        cdef Py_ssize_t start = c * self.rows.n, p, cell
        cdef int s
        for s in range(self.strata):
            self.build(c, s)
            self.accumulate(c, s)
        for p in range(self.rows.n):
            cell = (c * self.strata + self.stratum[p]) * self.pieces + self.piece[p]
            self.added[start + p] = self.hazard[cell] * (self.high[p] - self.low[p])
            if self.change[start + p] and self.added[start + p]:
                self.added[start + p] *= exp(self.change[start + p])
            if self.cause[p] == c:
                self.log_rate[p] = self.log_hazard[cell] + self.change[start + p] + self.log_width[p]

    cdef void refresh(self, int c) noexcept nogil:
        self.tabulate(c)

    cdef void sum_exposure(self, int c, int s) noexcept nogil:
        cdef double* exposure = self.exposure + s * self.pieces
        cdef double at_risk[MAX_NOISE]
        cdef double risk
        cdef Py_ssize_t p
        cdef int j, k
        fill(at_risk, 0, self.pieces)
        fill(exposure, 0, self.pieces)
        for p in range(self.first[s], self.first[s + 1]):
            j, k, risk = self.piece[p], self.entered[p], self.weight[p] * self.risk[c * self.rows.n + p]
            at_risk[j] += risk
            at_risk[k] -= risk
            exposure[j] += risk * (self.low[p] - self.starts[j])
            exposure[k] -= risk * (self.entry[p] - self.starts[k])
        for j in reversed(range(self.pieces - 1)):
            exposure[j] = max(exposure[j] + at_risk[j + 1] * (self.starts[j + 1] - self.starts[j]), 0)
            at_risk[j] += at_risk[j + 1]

    cdef void sum_events(self, int c, int s) noexcept nogil:
        cdef Py_ssize_t start = c * self.rows.n, p
        cdef int count = self.first_span[s]
        cdef double exposure
        fill(self.events + s * self.pieces, 0, self.pieces)
        for p in range(self.first[s], self.first[s + 1]):
            self.events[s * self.pieces + self.piece[p]] += self.weight[p] * (self.cause[p] == c)
            if self.low[p] < self.high[p]:
                exposure = self.risk[start + p] * (self.high[p] - self.low[p])
                if self.change[start + p]:
                    exposure *= exp(self.change[start + p])
                self.span[count] = Span(self.piece[p], self.weight[p], exposure, self.others(c, p))
                count += 1
        self.first_span[s + 1] = count

    cdef double summed(self, int c, int s) noexcept nogil:
        """The terms of the log posterior that change with one stratum's steps."""
        cdef const double* steps = self.state + c * self.each + 1 + s * self.steps
        cdef const double* log_hazard = self.log_hazard + (c * self.strata + s) * self.pieces
        cdef const double* hazard = self.hazard + (c * self.strata + s) * self.pieces
        cdef double result = 0, slope, bend
        cdef const Span* span
        cdef int j
        self.build(c, s)
        for j in range(self.steps):
            result -= 0.5 * steps[j] * steps[j]
        for j in range(self.pieces):
            result += self.events[s * self.pieces + j] * log_hazard[j] - self.exposure[s * self.pieces + j] * hazard[j]
        for j in range(self.first_span[s], self.first_span[s + 1]):
            span = &self.span[j]
            result += span.weight * log_share(span.exposure * hazard[span.piece] + span.others, &slope, &bend)
        return result

    cdef double move(self, int c, int s, int j, double step, bint is_alone, double now) noexcept nogil:
        """Tries a change in one step, which the next undoes if one piece is to move alone. Returns `summed`."""
        cdef double* steps = self.state + c * self.each + 1 + s * self.steps + j
        cdef double own = steps[0], following = steps[is_alone], proposed
        steps[0] += step
        steps[is_alone] -= step * is_alone
        proposed = self.summed(c, s)
        if self.takes(proposed - now):
            return proposed
        steps[0], steps[is_alone] = own, following
        return now

    cdef void update_baseline(self, int c) noexcept nogil:
        cdef double overall = 0, events, information, now, stride
        cdef int last = self.pieces - 1, s, j, _
        for s in range(self.strata):
            self.sum_exposure(c, s)
            self.sum_events(c, s)
            events, now = total(self.events + s * self.pieces, self.pieces), self.summed(c, s)
            information = self.state[c * self.each] ** 2 * events
            for j in range(last):
                stride = 2 / sqrt(1 + information * (j + 1) * (last - j) / self.pieces**2)
                now = self.move(c, s, j, self.jitter(stride), False, now)
                if j + 1 < last:
                    now = self.move(c, s, j, self.jitter(2 / sqrt(2 + information / self.pieces)), True, now)
            for _ in range(2 * (self.steps == self.pieces)):
                now = self.move(c, s, last, self.jitter(4 / sqrt(4 + events)), False, now)
            overall += now
        if not self.climbs:
            self.update_roughness(c, overall)
        self.tabulate(c)

    cdef void update_roughness(self, int c, double now) noexcept nogil:
        """With the steps as they are, and then with the baselines as they are."""
        cdef double* own = self.state + c * self.each
        cdef double before = own[0], step = 0.5 * self.rng.normal(), squares = 0, gain
        cdef int count = self.strata * (self.pieces - 1), s, j
        own[0] *= exp(step)
        gain = step - (own[0] - before) / MEAN_ROUGHNESS - now
        for s in range(self.strata):
            gain += self.summed(c, s)
        if not self.rng.accepts(gain):
            own[0] = before
        for s in range(self.strata):
            for j in range(self.pieces - 1):
                squares += own[1 + s * self.steps + j] ** 2
        step = 1.5 * self.rng.normal() / sqrt(1 + count)
        gain = step - own[0] * (exp(step) - 1) / MEAN_ROUGHNESS - 0.5 * squares * (exp(-2 * step) - 1)
        if self.rng.accepts(gain - self.proposal_power * count * step):
            own[0] *= exp(step)
            for s in range(self.strata):
                for j in range(self.pieces - 1):
                    own[1 + s * self.steps + j] *= exp(-step)
