"""Times with cumulative hazard exp(predictor) time^shape. A censored time is negative. The parameter is the shape."""

from libc.math cimport exp, expm1, log, sqrt

from .timed cimport Timed, log_share


cdef class Weibull(Timed):
    cdef double power, log_power, events
    cdef double* log_time
    cdef double* log_start  # of the span, as a share of its end

    def __init__(self, double shape, spans):
        super().__init__([shape], spans)

    def allocate_rows(self):
        super().allocate_rows()
        self.log_time, self.log_start = self.doubles(self.rows.n), self.doubles(self.rows.n)

    cdef void read_rows(self) noexcept nogil:
        cdef Py_ssize_t i
        self.find_spans()
        self.events = 0
        for i in range(self.rows.n):
            self.log_time[i], self.log_start[i] = log(self.high[i]), log(self.low[i] / self.high[i])
            self.events += self.rows.weight[i] * (self.rows.y[i] > 0)

    cdef void prepare(self, const double* value) noexcept nogil:
        self.power, self.log_power = value[0], log(value[0])

    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil:
        cdef double log_cumulative = predictor[0] + self.power * self.log_time[i]
        cdef double events = self.rows.weight[i] * (self.rows.y[i] > 0)
        cdef double cumulative = exp(min(log_cumulative, 300)), share, result
        if self.log_start[i] < 0:
            share = -expm1(self.power * self.log_start[i])
            result = log_cumulative + log(share) + log_share(share * cumulative, slope, bend)
            cumulative *= 1 - share
            slope[0], bend[0] = events * (slope[0] - cumulative), events * (bend[0] + cumulative)
            return events * (result - cumulative)
        bend[0] = self.rows.weight[i] * cumulative
        slope[0] = events - bend[0]
        return events * (log_cumulative + self.log_power) - bend[0]

    cdef double log_prior(self, const double* value) noexcept nogil:
        return -0.5 * log(value[0]) ** 2

    cdef void update(self) noexcept nogil:
        cdef int _
        self.begin()
        for _ in range(3):
            self.trial[0] *= exp(self.jitter(1.5 / sqrt(1 + self.events)))
            self.decide(0)
