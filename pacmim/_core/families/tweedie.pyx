"""A Poisson number of gamma amounts, with the log link and variance dispersion mean^power / weight.

The parameters are the mean amount where the mean is 1, which is dispersion (2 - power), and the power.
"""

from libc.math cimport INFINITY, exp, floor, lgamma, log, sqrt

import numpy as np

from .smooth cimport Smooth

cdef enum:
    TABLED = 64  # terms of the series

cdef double LOG_AMOUNT_SD = 2.5, LEAST_POWER = 1.05, MOST_POWER = 1.95
cdef double NEGLIGIBLE = 23  # in the logarithm of a term, below the largest

cdef struct Series:
    double amount, power, shape, log_unit
    double denominators[TABLED]


cdef void start_series(Series* series, double amount, double power) noexcept nogil:
    cdef int j
    series.amount, series.power, series.shape = amount, power, (2 - power) / (power - 1)
    series.log_unit = -log(amount) - series.shape * log(amount / series.shape)
    for j in range(TABLED):
        series.denominators[j] = INFINITY  # until it is needed


cdef inline double log_term(Series* series, double log_base, double j) noexcept nogil:
    if j >= TABLED:
        return j * log_base - lgamma(j + 1) - lgamma(j * series.shape)
    if series.denominators[<int> j] == INFINITY:
        series.denominators[<int> j] = lgamma(j + 1) + lgamma(j * series.shape)
    return j * log_base - series.denominators[<int> j]


cdef double log_sum(Series* series, double log_y, double log_weight) noexcept nogil:
    """Over the number of amounts, outward from the likeliest (Dunn and Smyth, 2005). A wide peak takes strides."""
    cdef double log_base = series.log_unit + series.shape * log_y + (1 + series.shape) * log_weight
    cdef double peak = max(floor(exp(min((2 - series.power) * log_y + log_weight, 25)) / series.amount + 0.5), 1)
    cdef double stride = max(floor(0.7 * sqrt(peak * (series.power - 1))), 1)
    cdef double first = log_term(series, log_base, peak), total = 1, j, term
    cdef int side, count
    for side in range(-1, 2, 2):
        for count in range(1, 200):
            j = peak + side * count * stride
            term = log_term(series, log_base, j) - first if j >= 1 else -INFINITY
            if term < -NEGLIGIBLE:
                break
            total += exp(term)
    return first + log(total * stride)


def log_series(const double[:, :] parameters, const double[:] y, const double[:] weights):
    """Draws by rows: the part of the log density of log y that is free of the mean. It is 0 where y is."""
    cdef Series series
    cdef Py_ssize_t draw, i
    cdef const double[:] log_y = np.log(np.where(np.asarray(y) > 0, y, 1)), log_weights = np.log(weights)
    result = np.zeros((len(parameters), len(y)))
    cdef double[:, ::1] out = result
    with nogil:
        for draw in range(out.shape[0]):
            start_series(&series, parameters[draw, 0], parameters[draw, 1])
            for i in range(out.shape[1]):
                if y[i] > 0:
                    out[draw, i] = log_sum(&series, log_y[i], log_weights[i])
    return result


cdef class Tweedie(Smooth):
    cdef double power, precision
    cdef double known[2][3]  # the parameters and their series' total: the present ones, then the last that were tried

    def __init__(self, double amount, double power):
        super().__init__([amount, power])

    cdef void read_rows(self) noexcept nogil:
        self.known[0][0] = self.known[1][0] = 0

    cdef void prepare(self, const double* value) noexcept nogil:
        self.power, self.precision = value[1], (2 - value[1]) / value[0]

    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil:
        """Without the series."""
        cdef double log_mean = min(max(predictor[0], -300), 300), weight = self.precision * self.rows.weight[i]
        cdef double rise = weight * exp((2 - self.power) * log_mean)
        cdef double fall = weight * self.rows.y[i] * exp((1 - self.power) * log_mean) if self.rows.y[i] else 0
        slope[0] = fall - rise
        bend[0] = rise if self.climbs else (2 - self.power) * rise + (self.power - 1) * fall
        return fall / (1 - self.power) - rise / (2 - self.power)

    cdef double series_total(self, const double* value) noexcept nogil:
        cdef Series series
        cdef Py_ssize_t i
        cdef int slot, k
        cdef double total = 0
        for slot in range(2):
            if self.known[slot][0] == value[0] and self.known[slot][1] == value[1]:
                total = self.known[slot][2]
                break
        else:
            start_series(&series, value[0], value[1])
            for i in range(self.rows.n):
                if self.rows.y[i] > 0:
                    total += self.rows.copies[i] * log_sum(
                        &series, log(self.rows.y[i]), log(self.rows.weight[i] / self.rows.copies[i])
                    )
        slot = value != self.value
        for k in range(3):
            self.known[slot][k] = value[k] if k < 2 else total
        return total

    cdef double log_likelihood(self, const double* value) noexcept nogil:
        if not LEAST_POWER < value[1] < MOST_POWER:
            return -INFINITY
        return self.series_total(value) + Smooth.log_likelihood(self, value)

    cdef double log_prior(self, const double* value) noexcept nogil:
        return -0.5 * (log(value[0]) / LOG_AMOUNT_SD) ** 2

    cdef void update(self) noexcept nogil:
        """The power moves with the share of zeros held, or else with the variance."""
        cdef double positives = 1
        cdef Py_ssize_t i
        for i in range(self.rows.n):
            positives += self.rows.copies[i] * (self.rows.y[i] > 0)
        self.begin()
        self.trial[0] *= exp(self.jitter(2.5 / sqrt(positives)))
        self.decide(0)
        self.trial[1] += self.jitter((0.6 if self.rng.uniform() < 0.7 else 2.5) / sqrt(positives))
        if self.trial[1] < MOST_POWER and self.rng.uniform() < (positives - 1) / self.rows.count:
            self.trial[0] *= (2 - self.trial[1]) / (2 - self.value[1])
        self.decide(0)
