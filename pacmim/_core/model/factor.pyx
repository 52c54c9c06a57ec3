"""One grouping's random effects: k for each level, Gaussian with a common covariance.

Each standard deviation has the exponential prior of mean 1, and the correlation matrix is uniform (Lewandowski,
Kurowicka and Joe, 2009, whose partial correlations it is held as). All work is linear in the rows and the levels.
"""

from libc.math cimport atanh, exp, log, log1p, sqrt, tanh
from libc.string cimport memcpy

import numpy as np

from ..numerics.vectors cimport fill
from ..sizes cimport BLOCK, MAX_GROUP_TERMS, MAX_OPEN, MAX_TERMS

cdef extern from "innovations.h" nogil:
    enum: LANES
    ctypedef struct Filter:
        int k
        const int* slot
        const char* is_first
        const double* terms
        const double* gain
        const double* root
    void innovate(Filter, double*, int, int, int, double*)

cdef enum:
    SQUARE = 16  # MAX_GROUP_TERMS squared
    STEPS_EACH = 3
    CLIMBS = 24

cdef double FIRST_SD = 0.3, SHORT = 0.1


def first_state(codes, terms):
    """The settings, then the effects."""
    k = terms.shape[1]
    return np.concatenate([np.full(k, FIRST_SD), np.zeros(k * (k - 1) // 2 + k * (codes.max() + 1))])


def covariances(settings, int k):
    """For each row of settings."""
    cdef Factor factor = Factor(np.zeros(1, int), np.ones((1, k)), np.zeros(SQUARE))
    cdef const double[:, ::1] given = np.ascontiguousarray(settings)
    roots = np.empty((len(settings), k, k))
    cdef double[:, :, ::1] out = roots
    for row in range(len(settings)):
        factor.fill_root(&given[row, 0], &out[row, 0, 0])
    return roots @ roots.transpose(0, 2, 1)


cdef class Factor(Owner):
    def __init__(self, codes, terms, state):
        """It keeps its settings and effects in `state`."""
        self.n, self.k = terms.shape
        self.levels, self.width, self.prior_power = codes.max() + 1, self.k * (self.k + 1) // 2, 1
        self.code, self.terms = <int*> self.hold(codes, np.intc), <double*> self.hold(terms, float)
        self.settings = <double*> self.hold(state, float)
        self.effects = self.settings + self.width
        is_first = np.zeros(self.n, np.int8)
        is_first[np.unique(codes, return_index=True)[1]] = 1
        is_sorted = np.count_nonzero(np.diff(codes)) < is_first.sum()
        self.is_first = <char*> self.hold(is_first, np.int8)
        self.slot = <int*> self.hold(np.zeros(self.n), np.intc) if is_sorted else self.code
        self.carried = self.doubles((1 if is_sorted else self.levels) * self.k * (MAX_TERMS + MAX_OPEN + LANES))
        self.information, self.pull = self.doubles(self.levels * self.k * self.k), self.doubles(self.levels * self.k)
        self.unknown = self.doubles(self.levels * self.k * self.k)
        self.root, self.gain = self.doubles(self.n), self.doubles(self.n * self.k)

    cdef void fill_root(self, const double* settings, double* out) noexcept nogil:
        """The covariance's Cholesky factor."""
        cdef const double* partial = settings + self.k
        cdef double left
        cdef int k = self.k, a, b
        for a in range(k):
            left = settings[a]
            for b in range(k):
                out[a * k + b] = left * partial[b] if b < a else left * (a == b)
                left *= sqrt(1 - partial[b] ** 2) if b < a else 1
            partial += a

    cdef void filter(self, const double* precision, double variance) noexcept nogil:
        """A Kalman filter runs down each level's rows. Call before `whiten`."""
        cdef double root[SQUARE]
        cdef double first[SQUARE]
        cdef double* unknown
        cdef double* gain
        cdef const double* z
        cdef double surprise
        cdef int k = self.k, a, b, c
        cdef Py_ssize_t i
        self.fill_root(self.settings, root)
        fill(first, 0, k * k)
        for a in range(k):
            for b in range(k):
                for c in range(k):
                    first[a * k + b] += root[a * k + c] * root[b * k + c] / variance
        for i in range(self.n):
            unknown, gain, z = self.unknown + self.slot[i] * k * k, self.gain + i * k, self.terms + i * k
            if self.is_first[i]:
                memcpy(unknown, first, k * k * sizeof(double))
            surprise = 0
            for a in range(k):
                gain[a] = 0
                for b in range(k):
                    gain[a] += unknown[a * k + b] * z[b]
                surprise += z[a] * gain[a]
            surprise = max(surprise, 0) + 1 / precision[i]
            for a in range(k):
                for b in range(k):
                    unknown[a * k + b] -= gain[a] * gain[b] / surprise
            for a in range(k):
                gain[a] /= surprise
            self.root[i] = 1 / sqrt(surprise)

    cdef void whiten(self, double* block, int count, Py_ssize_t start, int rows) noexcept nogil:
        """Makes the effects and noise of these rows independent, with one variance. Blocks must come in order."""
        cdef Py_ssize_t first = start * self.k
        cdef Filter here = Filter(
            self.k, self.slot + start, self.is_first + start, self.terms + first, self.gain + first, self.root + start
        )
        innovate(here, block, BLOCK, count, rows, self.carried)

    cdef void gather(
        self, const double* target, const double* fitted, const double* precision, double variance, Factor child
    ) noexcept nogil:
        """From a `fitted` without these effects. Those of a nested, filtered `child` are out too, and integrated."""
        cdef double block[(MAX_GROUP_TERMS + 1) * BLOCK]
        cdef double weighted
        cdef int k = self.k, rows, a, b, i
        cdef Py_ssize_t start, level
        fill(self.information, 0, self.levels * k * k)
        fill(self.pull, 0, self.levels * k)
        for start from 0 <= start < self.n by BLOCK:
            rows = min(BLOCK, self.n - start)
            for i in range(rows):
                block[k * BLOCK + i] = target[start + i] - fitted[start + i]
                for a in range(k):
                    block[a * BLOCK + i] = self.terms[(start + i) * k + a]
            if child is not None:
                child.whiten(block, k + 1, start, rows)
            for i in range(rows):
                level = self.code[start + i]
                for a in range(k):
                    weighted = block[a * BLOCK + i] * (precision[start + i] if child is None else 1) / variance
                    self.pull[level * k + a] += weighted * block[k * BLOCK + i]
                    for b in range(k):
                        self.information[(level * k + a) * k + b] += weighted * block[b * BLOCK + i]

    cdef double condition(self, Py_ssize_t level, const double* root, double* factor, double* mean) noexcept nogil:
        """factor factor' = I + root' information root, and mean = factor^-1 root' pull. Returns the log evidence."""
        cdef const double* information = self.information + level * self.k * self.k
        cdef double turned[MAX_GROUP_TERMS]
        cdef double entry, squares = 0, determinant = 1
        cdef int k = self.k, a, b, c
        for a in range(k):
            mean[a] = 0
            for b in range(k):
                mean[a] += root[b * k + a] * self.pull[level * k + b]
                turned[b] = 0
                for c in range(a, k):
                    turned[b] += information[b * k + c] * root[c * k + a]
            for b in range(a + 1):
                entry = a == b
                for c in range(b, k):
                    entry += root[c * k + b] * turned[c]
                for c in range(b):
                    entry -= factor[a * k + c] * factor[b * k + c]
                factor[a * k + b] = entry / factor[b * k + b] if b < a else sqrt(max(entry, 1))
                mean[a] -= factor[a * k + b] * mean[b] if b < a else 0
            mean[a] /= factor[a * k + a]
            squares, determinant = squares + mean[a] * mean[a], determinant * factor[a * k + a]
        return 0.5 * squares - log(determinant)

    cdef double log_posterior(self, const double* settings) noexcept nogil:
        """Of the logarithms of the standard deviations and the inverse tanh of the partial correlations."""
        cdef double root[SQUARE]
        cdef double factor[SQUARE]
        cdef double mean[MAX_GROUP_TERMS]
        cdef double result = 0
        cdef int position = self.k, a, b
        cdef Py_ssize_t level
        for a in range(self.k):
            result += log(settings[a]) - settings[a]
            for b in range(a):
                result += 0.5 * (self.k - b) * log1p(-settings[position] ** 2)
                position += 1
        result *= self.prior_power
        self.fill_root(settings, root)
        for level in range(self.levels):
            result += self.condition(level, root, factor, mean)
        return result

    cdef void update_settings(self, Rng rng) noexcept nogil:
        """After `gather`, with the effects integrated out. Steps are chosen at random, so the whole is reversible.

        A correlation near 1 pins the ratio of two standard deviations, so some steps stretch several together, and
        some are very short. Without `rng` it climbs to their mode.
        """
        cdef double trial[SQUARE]
        cdef double present = self.log_posterior(self.settings), proposed, step
        cdef int kinds = self.width + (self.k > 1) * self.k, turn, a, b
        for turn in range(kinds * (CLIMBS if rng is None else STEPS_EACH)):
            if rng is None:
                a, step = turn // 2 % kinds, (4 * (turn % 2) - 2) * 0.7 ** (turn // (2 * kinds))
            else:
                a = rng.below(kinds)
                step = rng.normal() * (1 if rng.uniform() < 0.3 else 2 / sqrt(self.levels))
                step *= SHORT if 1 < self.k and a < self.k and rng.uniform() < 0.5 else 1
            memcpy(trial, self.settings, self.width * sizeof(double))
            if a < self.width:
                trial[a] = trial[a] * exp(step) if a < self.k else tanh(atanh(trial[a]) + step)
            else:
                for b in range(self.k):  # all, or with more than two all but one
                    trial[b] *= 1 if self.k > 2 and b == a - self.width and b else exp(step)
            proposed = self.log_posterior(trial)
            if proposed > present if rng is None else rng.accepts(proposed - present):
                memcpy(self.settings, trial, self.width * sizeof(double))
                present = proposed

    cdef void draw_effects(self, Rng rng) noexcept nogil:
        """After `gather`. Their modes if `rng` is None."""
        cdef double root[SQUARE]
        cdef double factor[SQUARE]
        cdef double white[MAX_GROUP_TERMS]
        cdef int k = self.k, a, b
        cdef Py_ssize_t level
        self.fill_root(self.settings, root)
        fill(self.effects, 0, self.levels * k)
        for level in range(self.levels):
            self.condition(level, root, factor, white)
            for a in reversed(range(k)):
                white[a] += 0 if rng is None else rng.normal()
                for b in range(a + 1, k):
                    white[a] -= factor[b * k + a] * white[b]
                white[a] /= factor[a * k + a]
                for b in range(a, k):
                    self.effects[level * k + b] += root[b * k + a] * white[a]

    cdef void add_effects(self, double sign, double* out) noexcept nogil:
        cdef Py_ssize_t i
        cdef int k = self.k, a
        for i in range(self.n):
            for a in range(k):
                out[i] += sign * self.terms[i * k + a] * self.effects[self.code[i] * k + a]
