"""Proportional hazards, with a baseline that is constant between knots. A censored time is negative.

The log baseline is a random walk with mean 0 over the pieces. The parameters are its roughness, which has an
exponential prior, and then its steps in units of that, which are standard normal. If there is a `trend`, a last
standard normal one multiplies it. No span has a knot inside it.
"""

from libc.math cimport exp, log, sqrt

import numpy as np

from ..numerics.vectors cimport fill
from ..sizes cimport MAX_NOISE
from .timed cimport Timed, log_share

cdef double MEAN_ROUGHNESS = 0.2

cdef struct Span:
    int piece
    double weight, exposure


cdef class Cox(Timed):
    cdef const double* starts  # of the pieces, from 0
    cdef const double* trend  # by piece
    cdef int pieces
    cdef int* piece
    cdef bint is_summed  # the likelihood is read from `events`, `exposure` and `span`, not from the rows
    cdef Span* span  # of each event that has one
    cdef Py_ssize_t spanning
    cdef double all_events
    cdef double events[MAX_NOISE]
    cdef double exposure[MAX_NOISE]
    cdef double log_hazard[MAX_NOISE]
    cdef double hazard[MAX_NOISE]
    cdef double before[MAX_NOISE]  # the cumulative hazard at each start

    def __init__(self, starts, spans, trend):
        super().__init__([MEAN_ROUGHNESS] + [0] * (len(starts) - 1 + (len(trend) > 0)), spans)
        self.starts, self.pieces = <double*> self.hold(starts, float), len(starts)
        self.trend = <double*> self.hold(np.append(trend, 0), float)

    def allocate_rows(self):
        super().allocate_rows()
        self.piece, self.span = self.integers(self.rows.n), <Span*> self.allocate(self.rows.n * sizeof(Span))

    cdef void read_rows(self) noexcept nogil:
        cdef Py_ssize_t i
        cdef int j
        self.find_spans()
        fill(self.events, 0, self.pieces)
        self.all_events = 0
        for i in range(self.rows.n):
            j = 0
            while j + 1 < self.pieces and self.starts[j + 1] < (self.low[i] + self.high[i]) / 2:
                j += 1
            self.piece[i] = j
            self.events[j] += self.rows.weight[i] * (self.rows.y[i] > 0)
            self.all_events += self.rows.weight[i] * (self.rows.y[i] > 0)

    cdef void prepare(self, const double* value) noexcept nogil:
        cdef double mean = 0
        cdef int j
        for j in range(self.pieces):
            self.log_hazard[j] = self.log_hazard[j - 1] + value[0] * value[j] if j else 0
            mean += self.log_hazard[j] / self.pieces
        for j in range(self.pieces):
            self.log_hazard[j] -= mean
            if self.width > self.pieces:
                self.log_hazard[j] += value[self.pieces] * self.trend[j]
            self.hazard[j] = exp(self.log_hazard[j])
            self.before[j] = self.before[j - 1] + self.hazard[j - 1] * (self.starts[j] - self.starts[j - 1]) if j else 0

    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil:
        cdef int j = self.piece[i]
        cdef double events = self.rows.weight[i] * (self.rows.y[i] > 0)
        cdef double cumulative = self.before[j] + self.hazard[j] * (self.low[i] - self.starts[j])
        cdef double risk = exp(min(predictor[0], 300)), result
        if self.low[i] < self.high[i]:
            result = log_share(risk * self.hazard[j] * (self.high[i] - self.low[i]), slope, bend)
            cumulative *= risk
            slope[0], bend[0] = events * (slope[0] - cumulative), events * (bend[0] + cumulative)
            return events * (predictor[0] + self.log_hazard[j] + result - cumulative)
        bend[0] = self.rows.weight[i] * risk * cumulative
        slope[0] = events - bend[0]
        return events * (predictor[0] + self.log_hazard[j]) - bend[0]

    cdef double log_likelihood(self, const double* value) noexcept nogil:
        cdef double result = 0, slope, bend
        cdef const Span* span
        cdef Py_ssize_t i
        cdef int j
        if not self.is_summed:
            return Timed.log_likelihood(self, value)
        self.prepare(value)
        for j in range(self.pieces):
            result += self.events[j] * self.log_hazard[j] - self.exposure[j] * self.hazard[j]
        for i in range(self.spanning):
            span = &self.span[i]
            result += span.weight * log_share(span.exposure * self.hazard[span.piece], &slope, &bend)
        return result

    cdef double log_prior(self, const double* value) noexcept nogil:
        cdef double result = log(value[0]) - value[0] / MEAN_ROUGHNESS
        cdef int j
        for j in range(1, self.width):
            result -= 0.5 * value[j] * value[j]
        return result

    cdef void sum_exposure(self) noexcept nogil:
        cdef double at_risk[MAX_NOISE]
        cdef double risk
        cdef Py_ssize_t i
        cdef int j
        self.spanning = 0
        fill(at_risk, 0, self.pieces)
        fill(self.exposure, 0, self.pieces)
        for i in range(self.rows.n):
            j, risk = self.piece[i], self.rows.weight[i] * exp(min(self.rows.fitted[i], 300))
            at_risk[j] += risk
            self.exposure[j] += risk * (self.low[i] - self.starts[j])
            if self.low[i] < self.high[i]:
                self.span[self.spanning] = Span(j, self.rows.weight[i], risk / self.rows.weight[i])
                self.span[self.spanning].exposure *= self.high[i] - self.low[i]
                self.spanning += 1
        for j in reversed(range(self.pieces - 1)):
            self.exposure[j] += at_risk[j + 1] * (self.starts[j + 1] - self.starts[j])
            at_risk[j] += at_risk[j + 1]

    cdef void update(self) noexcept nogil:
        cdef double information = self.value[0] ** 2 * self.all_events, step
        cdef int j, _
        self.sum_exposure()
        self.is_summed = True
        self.begin()
        for j in range(1, self.pieces):
            self.trial[j] += self.jitter(2 / sqrt(1 + information * j * (self.pieces - j) / self.pieces**2))
            self.decide(0)
            if j + 1 < self.pieces:  # one piece alone
                step = self.jitter(2 / sqrt(2 + information / self.pieces))
                self.trial[j], self.trial[j + 1] = self.trial[j] + step, self.trial[j + 1] - step
                self.decide(0)
        if self.width > self.pieces:
            for _ in range(2):
                self.trial[self.pieces] += self.jitter(4 / sqrt(4 + self.all_events))
                self.decide(0)
        if not self.climbs:
            self.trial[0] *= exp(0.5 * self.rng.normal())
            self.decide(0)
            step = 1.5 * self.rng.normal() / sqrt(self.pieces)  # under the same baseline
            for j in range(self.pieces):
                self.trial[j] *= exp(-step if j else step)
            self.decide((1 - self.pieces) * step)
        self.is_summed = False
