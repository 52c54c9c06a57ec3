"""Serial correlation: a stationary AR(1) path in the predictor, which the rows' regression treats as a grouping.

Rows are in time order, series after series. Two that are t steps apart have correlation exp(-t / time scale), and the
time scale is log-uniform from one step. Beside noise of a free scale, the SD of a step's innovation is half-normal
with twice that scale. This keeps the noise from vanishing, which would pin all that is drawn given the path.
Otherwise the path's own SD is half-normal with scale 1.
"""

from libc.math cimport INFINITY, exp, expm1, log, sqrt

import numpy as np

from ..families.family cimport Family
from ..numerics.rng cimport Rng
from ..sizes cimport BLOCK, MAX_OPEN, MAX_TERMS
from ..numerics.vectors cimport add, sum_of_logs
from .rows cimport Rows

cdef enum:
    SD, TIME_SCALE, NOISE, WIDTH  # of a point: the settings, then the noise's SD
cdef enum:
    TILE = 8  # filters that run side by side, since each waits on its own last row
    STEPS_EACH = 10
    CLIMBS = 12

SETTINGS = 2
cdef double INNOVATION_SCALE = 2


def first_path(gaps):
    """The settings, then the path."""
    return np.concatenate([[0.3, 3], np.zeros(len(gaps))])


def longest_time_scale(gaps):
    """The longest series' span, past which a path is as good as constant."""
    return max(np.add.reduceat(np.where(np.isinf(gaps), 0, gaps), np.flatnonzero(np.isinf(gaps))).max(), 100)


cdef inline double innovation(const double* point) noexcept nogil:
    return point[<int> SD] * sqrt(-expm1(-2 / point[<int> TIME_SCALE]))


cdef class Serial(Factor):
    def __init__(self, gaps, state):
        """It keeps its settings and its path in `state`."""
        self.n, self.levels, self.k, self.width, self.prior_power = len(gaps), len(gaps), 1, SETTINGS, 1
        self.gap, self.longest = <double*> self.hold(gaps, float), longest_time_scale(gaps)
        self.settings = <double*> self.hold(state, float)
        self.effects = self.settings + self.width
        self.carried, self.decay = self.doubles(MAX_TERMS + MAX_OPEN + 1), self.doubles(2 * self.n)
        self.root, self.gain, self.unknown = self.doubles(self.n), self.doubles(self.n), self.doubles(self.n)
        self.information, self.pull = self.doubles(self.n), self.doubles(self.n)

    def beside(self, Family family, Rows rows):
        """Both outlive their use here, in a workspace."""
        self.family, self.rows = <void*> family if family.has_free_scale else NULL, <void*> rows

    cdef void set_decay(self, double time_scale, double* out) noexcept nogil:
        cdef double usual = exp(-1 / time_scale)
        cdef Py_ssize_t i
        for i in range(self.n):
            out[i] = usual if self.gap[i] == 1 else exp(-self.gap[i] / time_scale)

    cdef void filter(self, const double* precision, double variance) noexcept nogil:
        cdef double stationary = self.settings[<int> SD] ** 2 / variance, unknown = 0, surprise
        cdef Py_ssize_t i
        self.set_decay(self.settings[<int> TIME_SCALE], self.decay)
        for i in range(self.n):
            unknown = stationary + self.decay[i] ** 2 * (unknown - stationary)
            surprise = unknown + 1 / precision[i]
            self.gain[i], self.root[i] = unknown / surprise, 1 / sqrt(surprise)
            unknown = self.gain[i] / precision[i]

    cdef void whiten(self, double* block, int count, Py_ssize_t start, int rows) noexcept nogil:
        cdef double decay, gain, root, expected, surprise
        cdef int first, term, i
        for first from 0 <= first < count by TILE:
            for i in range(rows):
                decay, gain, root = self.decay[start + i], self.gain[start + i], self.root[start + i]
                for term in range(first, min(first + TILE, count)):
                    expected = decay * self.carried[term] if decay else 0
                    surprise = block[term * BLOCK + i] - expected
                    self.carried[term], block[term * BLOCK + i] = expected + gain * surprise, root * surprise

    cdef void gather(
        self, const double* target, const double* fitted, const double* precision, double variance, Factor child
    ) noexcept nogil:
        """Each row's residual, and its noise's variance over `variance`."""
        cdef Py_ssize_t i
        self.noise_variance = variance
        for i in range(self.n):
            self.pull[i], self.information[i] = target[i] - fitted[i], 1 / precision[i]

    cdef double log_target(self, const double* point) noexcept nogil:
        """The log posterior of a point's logarithms, with the path integrated out."""
        cdef double stationary = point[<int> SD] ** 2, variance = point[<int> NOISE] ** 2, size = point[<int> SD]
        cdef double mean = 0, unknown = 0, squares = 0, result = 0, noise, gain, residual
        cdef double* decay = self.decay + self.n  # the filter's own may be in use
        cdef Py_ssize_t i
        if not 1 <= point[<int> TIME_SCALE] <= self.longest:
            return -INFINITY
        self.set_decay(point[<int> TIME_SCALE], decay)
        for i in range(self.n):
            unknown, noise = stationary + decay[i] ** 2 * (unknown - stationary), variance * self.information[i]
            self.unknown[i] = 1 / (unknown + noise)
            gain, residual = unknown * self.unknown[i], self.pull[i] - decay[i] * mean
            squares += residual * residual * self.unknown[i]
            mean, unknown = decay[i] * mean + gain * residual, gain * noise
        if self.family:
            size = innovation(point) / (INNOVATION_SCALE * point[<int> NOISE])
            result = -2 * (<Family> self.family).shape * log(point[<int> NOISE])
            result -= (<Family> self.family).rate / variance
        result += self.prior_power * (log(size) - 0.5 * size * size)
        return result + 0.5 * (sum_of_logs(self.unknown, self.n) - squares)

    cdef double propose(self, const double* point, double* trial, int kind, double step) noexcept nogil:
        """Returns the log Jacobian. The last kind follows the ridge on which the variance and lag-1 covariance stay."""
        cdef double sd = point[<int> SD], time_scale = point[<int> TIME_SCALE], noise = point[<int> NOISE], ratio
        trial[<int> SD], trial[<int> TIME_SCALE], trial[<int> NOISE] = sd, time_scale, noise
        if kind == 0:
            trial[<int> SD] *= exp(step)
        elif kind < 3:
            trial[<int> TIME_SCALE] *= exp(2 * step)
            if kind == 2:
                trial[<int> SD] *= innovation(point) / innovation(trial)
        else:
            trial[<int> NOISE] *= exp(2 * step)
            ratio = 1 + (noise * noise - trial[<int> NOISE] ** 2) / (sd * sd)
            if ratio <= exp(-1 / time_scale):
                return -INFINITY
            trial[<int> SD], trial[<int> TIME_SCALE] = sd * sqrt(ratio), 1 / (1 / time_scale + log(ratio))
            return log(trial[<int> TIME_SCALE] / time_scale / ratio)
        return 0

    cdef void update_settings(self, Rng rng) noexcept nogil:
        """After `gather`. A free scale of the noise moves too, except in the search, which has its own step for it."""
        cdef double point[WIDTH]
        cdef double trial[WIDTH]
        cdef double present, proposed, jacobian, step
        cdef int turn, kind, a
        point[<int> SD], point[<int> TIME_SCALE] = self.settings[<int> SD], self.settings[<int> TIME_SCALE]
        point[<int> NOISE] = sqrt(self.noise_variance)
        present = self.log_target(point)
        for turn in range(4 * CLIMBS if rng is None else STEPS_EACH):
            if rng is None:
                kind, step = turn & 2, (1 - 2 * (turn % 2)) * 0.7 ** (turn // 4)
            else:
                kind = rng.below(4 if self.family else 3)
                step = rng.normal() * exp(rng.uniform() * log(min(3 / sqrt(self.n), 1)))
            jacobian = self.propose(point, trial, kind, step)
            proposed = self.log_target(trial) if jacobian > -INFINITY else -INFINITY
            if proposed > present if rng is None else rng.accepts(proposed - present + jacobian):
                present = proposed
                for a in range(<int> WIDTH):
                    point[a] = trial[a]
        self.settings[<int> SD], self.settings[<int> TIME_SCALE] = point[<int> SD], point[<int> TIME_SCALE]
        if self.family and rng is not None:
            (<Family> self.family).value[0] = point[<int> NOISE]
            (<Rows> self.rows).variance = self.noise_variance = point[<int> NOISE] ** 2

    cdef void draw_effects(self, Rng rng) noexcept nogil:
        """After `gather`: filters forwards, and samples backwards. The mode if `rng` is None."""
        cdef double stationary = self.settings[<int> SD] ** 2, mean = 0, unknown = 0, noise, gain, fresh, ahead
        cdef double* decay = self.decay + self.n
        cdef Py_ssize_t i
        self.set_decay(self.settings[<int> TIME_SCALE], decay)
        for i in range(self.n):
            unknown = stationary + decay[i] ** 2 * (unknown - stationary)
            noise = self.noise_variance * self.information[i]
            gain = unknown / (unknown + noise)
            self.effects[i] = mean = decay[i] * mean + gain * (self.pull[i] - decay[i] * mean)
            self.unknown[i] = unknown = gain * noise
        for i in reversed(range(self.n)):
            unknown = self.unknown[i]
            if i + 1 < self.n and decay[i + 1]:
                fresh = stationary * (1 - decay[i + 1] ** 2)
                ahead = decay[i + 1] ** 2 * unknown + fresh
                gain = decay[i + 1] * unknown / ahead
                self.effects[i] += gain * (self.effects[i + 1] - decay[i + 1] * self.effects[i])
                unknown *= fresh / ahead
            if rng is not None:
                self.effects[i] += sqrt(unknown) * rng.normal()

    cdef void add_effects(self, double sign, double* out) noexcept nogil:
        add(out, sign, self.effects, self.n)

    cdef void update_family(self) noexcept nogil:
        """Of a family with a free scale, whose prior gains what the innovation says of it."""
        cdef double shape = (<Family> self.family).shape, rate = (<Family> self.family).rate
        (<Family> self.family).shape = shape + 0.5
        (<Family> self.family).rate = rate + 0.5 * (innovation(self.settings) / INNOVATION_SCALE) ** 2
        (<Family> self.family).update()
        (<Family> self.family).shape, (<Family> self.family).rate = shape, rate
