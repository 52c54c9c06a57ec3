"""The weighted Gaussian regression that every family reduces to, with random intercepts integrated out."""

from libc.math cimport M_PI, exp, log, log1p, sqrt

import numpy as np

from ..sizes cimport BLOCK, MAX_OPEN, MAX_TERMS
from ..numerics.vectors cimport add, affine, fill, product, sum_of_logs

cdef enum:
    GROUP_STEPS = 4


cdef class Rows(Owner):
    def __init__(self, response, double intercept_variance):
        self.n, self.intercept_variance, self.variance = len(response.y), intercept_variance, 1
        self.y_array = np.ascontiguousarray(response.y, float)
        self.fitted_array, self.target_array = np.zeros(self.n), self.y_array.copy()
        self.precision_array = np.array(response.weight, float)
        self.y, self.fitted = <double*> self.hold(self.y_array, float), <double*> self.hold(self.fitted_array, float)
        self.target = <double*> self.hold(self.target_array, float)
        self.precision = <double*> self.hold(self.precision_array, float)
        self.weight_array, self.weight = response.weight, <double*> self.hold(response.weight, float)
        self.root_weight = <double*> self.hold(np.sqrt(response.weight), float)
        self.offset = <double*> self.hold(response.offset, float)
        self.is_outlier = <double*> self.hold(response.is_outlier, float)
        self.known = <double*> self.hold(np.array(response.offset), float)
        self.group = <int*> self.hold(response.group, np.intc)
        self.groups = 0 if response.group is None else response.group[self.n - 1] + 1
        self.effects_array, self.group_sd = np.zeros(self.groups), 0.3 if self.groups else 0
        self.effects, self.group_sums = <double*> self.hold(self.effects_array, float), self.doubles(2 * self.groups)
        self.root, self.gain = self.doubles(self.n), self.doubles(self.n if self.groups else 0)
        self.carried = self.doubles(MAX_TERMS + MAX_OPEN + 1)

    cdef void prepare(self) noexcept nogil:
        """Call when the precisions or the groups' variance have changed. A Kalman filter runs down each group."""
        cdef double unknown = 0
        cdef Py_ssize_t i = 0
        while i < self.n and self.precision[i] == 1:
            i += 1
        self.is_plain, self.log_root = i == self.n and not self.groups, 0
        if self.is_plain:
            return
        if self.groups:
            for i in range(self.n):
                if i == 0 or self.group[i] != self.group[i - 1]:
                    unknown = self.group_sd * self.group_sd / self.variance
                self.root[i] = 1 / sqrt(unknown + 1 / self.precision[i])
                self.gain[i] = unknown * self.root[i] * self.root[i]
                unknown *= 1 - self.gain[i]
        else:
            for i in range(self.n):
                self.root[i] = sqrt(self.precision[i])
        self.log_root = sum_of_logs(self.root, self.n)

    cdef void whiten(self, double* block, int count, Py_ssize_t start, int rows) noexcept nogil:
        """Makes the noise of these rows independent, with one variance. Blocks must come in order."""
        cdef double* vector
        cdef int term, i
        if self.is_plain:
            return
        if self.groups:
            for i in range(rows):
                if start + i == 0 or self.group[start + i] != self.group[start + i - 1]:
                    fill(self.carried, 0, count)
                for term in range(count):
                    block[term * BLOCK + i] -= self.carried[term]
                    self.carried[term] += self.gain[start + i] * block[term * BLOCK + i]
        for term in range(count):
            vector = block + term * BLOCK
            product(vector, 1, vector, self.root + start, rows)

    cdef void fill_target(self, Py_ssize_t start, int rows, double* out) noexcept nogil:
        affine(out, 1, self.target + start, 0, rows)
        add(out, -1, self.known + start, rows)

    cdef double log_constant(self) noexcept nogil:
        return self.log_root - 0.5 * self.n * log(2 * M_PI * self.variance)

    cdef double log_working_density(self) noexcept nogil:
        """Of the targets, given `fitted`."""
        cdef double squares = 0
        cdef Py_ssize_t i
        for i in range(self.n):
            squares += self.precision[i] * (self.target[i] - self.fitted[i]) * (self.target[i] - self.fitted[i])
        return 0.5 * (
            sum_of_logs(self.precision, self.n) - self.n * log(2 * M_PI * self.variance) - squares / self.variance
        )

    cdef void update_groups(self, Rng rng) noexcept nogil:
        """The intercepts' spread and then themselves, from a `fitted` without them; their modes if `rng` is None."""
        cdef double* information = self.group_sums
        cdef double* pull = self.group_sums + self.groups
        cdef double proposal, spread, stride
        cdef Py_ssize_t i
        if not self.groups:
            return
        fill(self.group_sums, 0, 2 * self.groups)
        for i in range(self.n):
            information[self.group[i]] += self.precision[i] / self.variance
            pull[self.group[i]] += self.precision[i] / self.variance * (self.target[i] - self.fitted[i])
        if rng is None:
            for i in range(24):
                proposal = self.group_sd * exp((1 if i % 2 else -1) * 2 * 0.7 ** (i // 2))
                if self.log_group_posterior(proposal) > self.log_group_posterior(self.group_sd):
                    self.group_sd = proposal
        else:
            for i in range(GROUP_STEPS):
                stride = 1.0 if i % 2 else 2 / sqrt(self.groups)
                proposal = self.group_sd * exp(stride * rng.normal())
                if rng.accepts(self.log_group_posterior(proposal) - self.log_group_posterior(self.group_sd)):
                    self.group_sd = proposal
        for i in range(self.groups):
            spread = 1 / (information[i] + 1 / (self.group_sd * self.group_sd))
            self.effects[i] = spread * pull[i] + (0 if rng is None else sqrt(spread) * rng.normal())
        self.add_effects()

    cdef double log_group_posterior(self, double sd) noexcept nogil:
        """The density of log(sd), where sd has the exponential prior of mean 1."""
        cdef double result = log(sd) - sd, ratio, pull
        cdef int g
        for g in range(self.groups):
            ratio, pull = sd * sd * self.group_sums[g], sd * self.group_sums[self.groups + g]
            result += 0.5 * (pull * pull / (1 + ratio) - log1p(ratio))
        return result

    cdef void add_effects(self) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.n if self.groups else 0):
            self.fitted[i] += self.effects[self.group[i]]
