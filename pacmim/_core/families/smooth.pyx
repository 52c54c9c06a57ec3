"""Any likelihood with two derivatives in the predictor. A subclass gives `row`, and moves its own parameters.

Each row has a tuned curvature H, and a diagonal precision P = (1 + c) D, where D >= H and c is the inflation. At
predictor f with slope g, its target is drawn as t = f + P^-1 (g + R z), where R R' = P - H and z is standard normal.
Were the log likelihood quadratic with curvature H, then t ~ N(f, P^-1) would be exactly the likelihood of f given t.
Since it is not, what the sweep does under that regression passes a Metropolis test. A larger c takes shorter steps
that pass more often. This widens the auxiliary gradient sampler of Titsias and Papaspiliopoulos (2018).

The precisions do not change from sweep to sweep, so neither does the background's Gram matrix.
"""

from libc.math cimport exp, fabs, log, sqrt

import numpy as np
from scipy.special import ndtri

from ..model.rows cimport Rows
from ..sizes cimport MAX_OUTPUTS

cdef enum:
    SQUARE = 400  # MAX_OUTPUTS squared

cdef double LEAST_CURVATURE = 1e-5  # for each unit of a row's weight
cdef double MOST_FLOORED = 2000  # in weight. More shares one floor, which would otherwise outweigh rare events.
cdef double SURPRISE = 9, LONGEST_STEP = 10
cdef double TIMID_SHARE = 0.1, TIMID = 5  # some sweeps are inflated far more, to leave places where others stick
AIM, ENOUGH = 0.55, 0.3  # chances of acceptance
FIRST_INFLATION, LEAST_INFLATION = 1.5, 0.1


cdef class Smooth(Family):
    def __init__(self, parameters):
        super().__init__(parameters)
        self.is_approximate = True

    def allocate_rows(self):
        self.floor = LEAST_CURVATURE * min(1, MOST_FLOORED / self.rows.weight_array.sum())
        self.roots = self.doubles(self.rows.n * self.outputs**2)
        self.seen = <double*> self.hold(np.zeros(2 + self.rows.n * (self.outputs**2 + 1)), float)

    def advice(self):
        """The inflation, then the curvatures."""
        cdef double slope[MAX_OUTPUTS]
        bends = np.empty((self.rows.n, self.outputs**2))
        cdef double[:, ::1] out = bends
        self.prepare(self.value)
        for i in range(self.rows.n):
            self.fitted_row(i, slope, &out[i, 0])
        return np.append(FIRST_INFLATION, bends)

    def follow(self, advice):
        curvature = advice[1:].reshape(self.rows.n, self.outputs, self.outputs)
        curvature = curvature + self.floor * self.rows.weight_array[:, None, None] * np.eye(self.outputs)
        self.inflation, self.curvature = advice[0], <double*> self.hold(curvature, float)

    def experience(self):
        return np.array(<double[:2 + self.rows.n * (self.outputs**2 + 1)]> self.seen)

    def revised(self, advice, experience):
        """The log ratio has a variance in proportion to 1 / (c (1 + c)), which gives the inflation that meets the aim.

        A row's mismatch with H counts as its square over H, so the best H is the root mean square of its bends.
        """
        if not experience[0]:
            return advice, True
        chance, rows = experience[1] / experience[0], len(experience) - len(advice) - 1
        squares, bends = np.split(experience[2:] / experience[0], [rows])
        bends = bends.reshape(rows, -1)
        traces = bends[:, ::int(bends.shape[1] ** 0.5 + 0.5) + 1].sum(axis=1)
        bends = bends * (np.sqrt(squares) / (traces + 1e-300))[:, None]
        spread = advice[0] * (1 + advice[0]) * (ndtri(np.clip(chance, 0.005, 0.95) / 2) / ndtri(AIM / 2)) ** 2
        return np.append(max(np.sqrt(spread + 0.25) - 0.5, LEAST_INFLATION), bends), chance > ENOUGH

    cdef void prepare(self, const double* value) noexcept nogil:
        """Sets the parameters that `row` uses."""

    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil:
        """One row's log likelihood, with its weight. Sets its gradient, and the negative of its Hessian."""
        return 0

    cdef double fitted_row(self, Py_ssize_t i, double* slope, double* bend) noexcept nogil:
        cdef double predictor[MAX_OUTPUTS]
        cdef int c
        for c in range(self.outputs):
            predictor[c] = (<Rows> self.output[c]).fitted[i]
        return self.row(i, predictor, slope, bend)

    cdef double log_likelihood(self, const double* value) noexcept nogil:
        cdef double slope[MAX_OUTPUTS]
        cdef double bend[SQUARE]
        cdef double result = 0
        cdef Py_ssize_t i
        self.prepare(value)
        for i in range(self.rows.n):
            result += self.fitted_row(i, slope, bend)
        return result

    cdef double find_slopes(self, double* slopes) noexcept nogil:
        """Outputs by rows. Returns the log likelihood."""
        cdef double slope[MAX_OUTPUTS]
        cdef double bend[SQUARE]
        cdef double result = 0
        cdef Py_ssize_t i
        cdef int c
        self.prepare(self.value)
        for i in range(self.rows.n):
            result += self.fitted_row(i, slope, bend)
            for c in range(self.outputs):
                slopes[c * self.rows.n + i] = slope[c]
        return result

    cdef double row_gain(self, Py_ssize_t i, const double* change) noexcept nogil:
        cdef double predictor[MAX_OUTPUTS]
        cdef double slope[MAX_OUTPUTS]
        cdef double bend[SQUARE]
        cdef int c
        for c in range(self.outputs):
            predictor[c] = (<Rows> self.output[c]).fitted[i] + change[c]
        return self.row(i, predictor, slope, bend) - self.fitted_row(i, slope, bend)

    cdef double squared_error(self) noexcept nogil:
        """Of the slopes, which under a canonical link are the residuals."""
        cdef double slope[MAX_OUTPUTS]
        cdef double bend[SQUARE]
        cdef double result = 0
        cdef Py_ssize_t i
        cdef int c
        self.prepare(self.value)
        for i in range(self.rows.n):
            self.fitted_row(i, slope, bend)
            for c in range(self.outputs):
                result += (slope[c] / self.rows.weight[i]) ** 2
        return result

    cdef void weigh(self) noexcept nogil:
        cdef double slope[MAX_OUTPUTS]
        cdef double bend[SQUARE]
        cdef double inflation
        cdef Py_ssize_t i
        cdef int c
        self.prepare(self.value)
        if self.climbs:
            self.take_newton_step()
            return
        inflation = self.inflation * exp(self.rng.uniform() - 0.5) * (TIMID if self.rng.uniform() < TIMID_SHARE else 1)
        for c in range(self.outputs):
            (<Rows> self.output[c]).variance = 1 / (1 + inflation)
        self.balance = 0
        for i in range(self.rows.n):
            self.balance += self.fitted_row(i, slope, bend)
            self.note(i, bend)
            self.draw_targets(i, slope, inflation)
            self.balance += self.log_target_ratio(i, slope)

    cdef bint accepts_fit(self) noexcept nogil:
        cdef double slope[MAX_OUTPUTS]
        cdef double bend[SQUARE]
        cdef double log_ratio = -self.balance
        cdef Py_ssize_t i
        for i in range(self.rows.n):
            log_ratio += self.fitted_row(i, slope, bend)
            log_ratio += self.log_target_ratio(i, slope)
        self.seen[0] += 1
        self.seen[1] += 1 if log_ratio >= 0 else exp(log_ratio) if log_ratio < 0 else 0
        return self.rng.accepts(self.proposal_power * log_ratio)

    cdef void note(self, Py_ssize_t i, const double* bend) noexcept nogil:
        cdef int size = self.outputs * self.outputs, a
        cdef double trace = 0
        for a in range(size):
            self.seen[2 + self.rows.n + i * size + a] += bend[a]
        for a in range(self.outputs):
            trace += bend[a * (self.outputs + 1)]
        self.seen[2 + i] += trace * trace

    cdef void draw_targets(self, Py_ssize_t i, const double* slope, double inflation) noexcept nogil:
        cdef int size = self.outputs, a, b, c
        cdef const double* curvature = self.curvature + i * size * size
        cdef double* root = self.roots + i * size * size
        cdef double normal[MAX_OUTPUTS]
        cdef double bound, entry, push
        for a in range(size):
            bound, push, normal[a] = 0, slope[a], self.rng.normal()
            for b in range(size):
                bound += fabs(curvature[a * size + b])
            for b in range(a + 1):
                entry = (a == b) * (1 + inflation) * bound - curvature[a * size + b]
                for c in range(b):
                    entry -= root[a * size + c] * root[b * size + c]
                root[a * size + b] = entry / root[b * size + b] if b < a else sqrt(entry)
                push += root[a * size + b] * normal[b]
            (<Rows> self.output[a]).precision[i] = bound
            (<Rows> self.output[a]).target[i] = (<Rows> self.output[a]).fitted[i] + push / ((1 + inflation) * bound)

    cdef double log_target_ratio(self, Py_ssize_t i, const double* slope) noexcept nogil:
        """The density of one row's targets as they are drawn, over that in the working regression."""
        cdef int size = self.outputs, a, b
        cdef const double* root = self.roots + i * size * size
        cdef double normal[MAX_OUTPUTS]
        cdef double result = 0, residual, push
        for a in range(size):
            residual = (<Rows> self.output[a]).target[i] - (<Rows> self.output[a]).fitted[i]
            push = residual * (<Rows> self.output[a]).precision[i] / self.rows.variance
            normal[a] = push - slope[a]
            for b in range(a):
                normal[a] -= root[a * size + b] * normal[b]
            normal[a] /= root[a * size + a]
            result += 0.5 * (push * residual - normal[a] * normal[a])
        return result

    cdef void take_newton_step(self) noexcept nogil:
        """Where a row is far from its fit, its step grows only as a logarithm. The mode stays where it is."""
        cdef double slope[MAX_OUTPUTS]
        cdef double bend[SQUARE]
        cdef double precision, step
        cdef int size = self.outputs, a, b
        cdef Py_ssize_t i
        for i in range(self.rows.n):
            self.fitted_row(i, slope, bend)
            for a in range(size):
                precision = 10 * self.floor * self.rows.weight[i]
                for b in range(size):
                    precision += fabs(bend[a * size + b]) * (1 if a == b else 0.5)
                step = fabs(slope[a]) / precision
                if step > 1:
                    step = min(1 + log(step) if step * fabs(slope[a]) > SURPRISE else step, LONGEST_STEP)
                    precision = fabs(slope[a]) / step
                (<Rows> self.output[a]).precision[i], (<Rows> self.output[a]).variance = precision, 1
                (<Rows> self.output[a]).target[i] = (<Rows> self.output[a]).fitted[i] + slope[a] / precision
