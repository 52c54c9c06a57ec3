"""Proportional hazards, with a baseline that is constant between knots. A censored time is negative.

The log baseline is a random walk with mean 0 over the pieces. The parameters are its roughness, which has an
exponential prior, and then its steps in units of that, which are standard normal.
"""

from libc.math cimport exp, fabs, log, sqrt

from ..numerics.vectors cimport fill
from ..sizes cimport MAX_NOISE
from .smooth cimport Smooth

cdef double MEAN_ROUGHNESS = 0.2


cdef class Cox(Smooth):
    cdef const double* starts  # of the pieces, from 0
    cdef int* piece
    cdef bint is_summed  # the likelihood is read from `events` and `exposure`, not from the rows
    cdef double all_events
    cdef double events[MAX_NOISE]
    cdef double exposure[MAX_NOISE]
    cdef double log_hazard[MAX_NOISE]
    cdef double hazard[MAX_NOISE]
    cdef double before[MAX_NOISE]  # the cumulative hazard at each start

    def __init__(self, starts):
        super().__init__([MEAN_ROUGHNESS] + [0] * (len(starts) - 1))
        self.starts = <double*> self.hold(starts, float)

    def allocate_rows(self):
        super().allocate_rows()
        self.piece = self.integers(self.rows.n)

    cdef void read_rows(self) noexcept nogil:
        cdef Py_ssize_t i
        cdef int j
        fill(self.events, 0, self.width)
        self.all_events = 0
        for i in range(self.rows.n):
            j = 0
            while j + 1 < self.width and self.starts[j + 1] < fabs(self.rows.y[i]):
                j += 1
            self.piece[i] = j
            self.events[j] += self.rows.weight[i] * (self.rows.y[i] > 0)
            self.all_events += self.rows.weight[i] * (self.rows.y[i] > 0)

    cdef void prepare(self, const double* value) noexcept nogil:
        cdef double mean = 0
        cdef int j
        for j in range(self.width):
            self.log_hazard[j] = self.log_hazard[j - 1] + value[0] * value[j] if j else 0
            mean += self.log_hazard[j] / self.width
        for j in range(self.width):
            self.log_hazard[j] -= mean
            self.hazard[j] = exp(self.log_hazard[j])
            self.before[j] = self.before[j - 1] + self.hazard[j - 1] * (self.starts[j] - self.starts[j - 1]) if j else 0

    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil:
        cdef int j = self.piece[i]
        cdef double events = self.rows.weight[i] * (self.rows.y[i] > 0)
        cdef double cumulative = self.before[j] + self.hazard[j] * (fabs(self.rows.y[i]) - self.starts[j])
        bend[0] = self.rows.weight[i] * exp(min(predictor[0], 300)) * cumulative
        slope[0] = events - bend[0]
        return events * (predictor[0] + self.log_hazard[j]) - bend[0]

    cdef double log_likelihood(self, const double* value) noexcept nogil:
        cdef double result = 0
        cdef int j
        if not self.is_summed:
            return Smooth.log_likelihood(self, value)
        self.prepare(value)
        for j in range(self.width):
            result += self.events[j] * self.log_hazard[j] - self.exposure[j] * self.hazard[j]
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
        fill(at_risk, 0, self.width)
        fill(self.exposure, 0, self.width)
        for i in range(self.rows.n):
            j, risk = self.piece[i], self.rows.weight[i] * exp(min(self.rows.fitted[i], 300))
            at_risk[j] += risk
            self.exposure[j] += risk * (fabs(self.rows.y[i]) - self.starts[j])
        for j in reversed(range(self.width - 1)):
            self.exposure[j] += at_risk[j + 1] * (self.starts[j + 1] - self.starts[j])
            at_risk[j] += at_risk[j + 1]

    cdef void update(self) noexcept nogil:
        cdef double information = self.value[0] ** 2 * self.all_events, step
        cdef int j
        self.sum_exposure()
        self.is_summed = True
        self.begin()
        for j in range(1, self.width):
            self.trial[j] += self.jitter(2 / sqrt(1 + information * j * (self.width - j) / self.width**2))
            self.decide(0)
            if j + 1 < self.width:  # one piece alone
                step = self.jitter(2 / sqrt(2 + information / self.width))
                self.trial[j], self.trial[j + 1] = self.trial[j] + step, self.trial[j + 1] - step
                self.decide(0)
        if not self.climbs:
            self.trial[0] *= exp(0.5 * self.rng.normal())
            self.decide(0)
            step = 1.5 * self.rng.normal() / sqrt(self.width)  # under the same baseline
            for j in range(self.width):
                self.trial[j] *= exp(-step if j else step)
            self.decide((1 - self.width) * step)
        self.is_summed = False
