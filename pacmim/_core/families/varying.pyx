"""Cox's model in which the effects of some features may change from piece to piece.

Feature k adds (z_k - centre_kj) sum_d b_kd basis_dj to the log hazard in piece j. A priori its b is 0, or with the
given odds standard normal. The b follow a cause's steps among the parameters, and the z follow the cause in what rows
carry. A b is proposed from the normal distribution that a Newton step gives (Gamerman, 1997).
"""

from libc.math cimport exp, log
from libc.string cimport memcpy

import numpy as np

from ..numerics.vectors cimport add, clip, dot, exponential, fill, product, total
from ..sizes cimport MAX_NOISE
from .cox cimport Cox
from .timed cimport log_share

cdef enum:
    MOST = 4  # functions in the basis

cdef double JUMP_SHARE = 0.25, WALK_SHARE = 0.2, LARGEST = 50

cdef struct Expansion:  # of the log posterior in one b, to second order
    double value
    double at[MOST]
    double peak[MOST]
    double root[MOST][MOST]  # lower triangular, of the precision


cdef class VaryingCox(Cox):
    cdef const double* basis  # functions by pieces
    cdef const double* centres  # causes by features by pieces
    cdef const double* features  # features by places
    cdef int size, candidates
    cdef double log_odds
    cdef double* lengths  # pieces by places: the time at risk
    cdef double** exposed  # for each cause and a spare: the same, times what the features multiply the hazard by
    cdef double* scratch  # three rows

    def __init__(self, starts, spans, trend, shares, levels, basis, centres, double log_odds):
        self.size, self.candidates, self.log_odds = len(basis), len(centres[0]), log_odds
        if self.size > MOST:
            raise ValueError("the basis is too large")
        super().__init__(starts, spans, trend, shares, levels, self.size * self.candidates)
        self.basis, self.centres = <double*> self.hold(basis, float), <double*> self.hold(centres, float)

    def allocate_rows(self):
        super().allocate_rows()
        self.features = <double*> self.hold(np.ascontiguousarray(self.carried[3:, self.order]), float)
        self.lengths, self.scratch = self.doubles(self.pieces * self.rows.n), self.doubles(3 * self.rows.n)
        self.exposed = <double**> self.allocate((self.outputs + 1) * sizeof(double*))
        for c in range(self.outputs + 1):
            self.exposed[c] = self.doubles(self.pieces * self.rows.n)

    cdef void read_rows(self) noexcept nogil:
        cdef Py_ssize_t p
        cdef double end
        cdef int j
        Cox.read_rows(self)
        for j in range(self.pieces):
            for p in range(self.rows.n):
                end = min(self.low[p], self.starts[j + 1]) if j + 1 < self.pieces else self.low[p]
                self.lengths[j * self.rows.n + p] = max(end - max(self.entry[p], self.starts[j]), 0)

    cdef double* coefficients(self, int c, int k) noexcept nogil:
        return self.state + c * self.each + 1 + self.strata * self.steps + k * self.size

    cdef void expose(self, int c, double* exposed, double* change) noexcept nogil:
        cdef Py_ssize_t n = self.rows.n, p
        cdef double slopes[MAX_NOISE]
        cdef double constant
        cdef int j, k, d
        for j in range(self.pieces):
            constant = 0
            for k in range(self.candidates):
                slopes[k] = 0
                for d in range(self.size):
                    slopes[k] += self.coefficients(c, k)[d] * self.basis[d * self.pieces + j]
                constant -= slopes[k] * self.centres[(c * self.candidates + k) * self.pieces + j]
            fill(self.scratch, constant, n)
            for k in range(self.candidates):
                if slopes[k]:
                    add(self.scratch, slopes[k], self.features + k * n, n)
            clip(self.scratch, self.scratch, -LARGEST, LARGEST, n)
            for p in range(n):
                change[p] = self.scratch[p] if self.piece[p] == j else change[p]
            exponential(self.scratch, self.scratch, n)
            product(exposed + j * n, 1, self.scratch, self.lengths + j * n, n)

    cdef void refresh(self, int c) noexcept nogil:
        self.expose(c, self.exposed[c], self.change + c * self.rows.n)
        self.tabulate(c)

    cdef void accumulate(self, int c, int s) noexcept nogil:
        cdef const double* hazard = self.hazard + (c * self.strata + s) * self.pieces
        cdef double* survived = self.survived + c * self.rows.n + self.first[s]
        cdef int count = self.first[s + 1] - self.first[s], j
        fill(survived, 0, count)
        for j in range(self.pieces):
            add(survived, hazard[j], self.exposed[c] + j * self.rows.n + self.first[s], count)

    cdef void sum_exposure(self, int c, int s) noexcept nogil:
        cdef int first = self.first[s], count = self.first[s + 1] - first, j
        product(self.scratch, 1, self.weight + first, self.risk + c * self.rows.n + first, count)
        for j in range(self.pieces):
            self.exposure[s * self.pieces + j] = dot(self.scratch, self.exposed[c] + j * self.rows.n + first, count)

    cdef double sum_pieces(
        self, int c, int k, const double* exposed, const double* change, double* slopes, double* bends
    ) noexcept nogil:
        """The log likelihood, with its two derivatives in the feature's slope in each piece."""
        cdef const double* centres = self.centres + (c * self.candidates + k) * self.pieces
        cdef const double* hazard = self.hazard + c * self.strata * self.pieces
        cdef Py_ssize_t n = self.rows.n, p
        cdef const double* z = self.features + k * n
        cdef const double* risk = self.risk + c * n
        cdef double* expected = self.scratch
        cdef double* weighted = self.scratch + n
        cdef double result = 0, count, first, second, away, own, whole, share
        cdef int j, s
        product(weighted, 1, self.weight, risk, n)
        for j in range(self.pieces):
            for s in range(self.strata):
                p = self.first[s]
                product(
                    expected + p, hazard[s * self.pieces + j], weighted + p, exposed + j * n + p, self.first[s + 1] - p
                )
            count = total(expected, n)
            product(expected, 1, expected, z, n)
            first, second = total(expected, n), dot(expected, z, n)
            result, slopes[j] = result - count, centres[j] * count - first
            bends[j] = max(second + centres[j] * (slopes[j] - first), 0)
        for p in range(n):
            if self.cause[p] < 0:
                continue
            j, away = self.piece[p], z[p] - centres[self.piece[p]]
            if self.cause[p] == c:
                result += self.weight[p] * change[p]
                slopes[j] += self.weight[p] * away
            if self.low[p] < self.high[p]:
                own = risk[p] * hazard[self.stratum[p] * self.pieces + j] * (self.high[p] - self.low[p])
                own *= exp(change[p])
                whole = own + self.others(c, p) + 1e-300
                result, share = result + self.weight[p] * log_share(whole, &first, &second), own / whole
                slopes[j] -= self.weight[p] * (1 - first) * share * away
                bends[j] += self.weight[p] * share * (second * share + (1 - first) * (1 - share)) * away * away
        return result

    cdef Expansion expand(self, int c, int k, const double* exposed, const double* change) noexcept nogil:
        cdef const double* b = self.coefficients(c, k)
        cdef double slopes[MAX_NOISE]
        cdef double bends[MAX_NOISE]
        cdef double entry
        cdef Expansion found
        cdef int d, e, j
        found.value = self.sum_pieces(c, k, exposed, change, slopes, bends) + (self.log_odds if b[0] else 0)
        for d in range(self.size):
            found.value, found.at[d] = found.value - 0.5 * b[d] * b[d], b[d]
            found.peak[d] = dot(slopes, self.basis + d * self.pieces, self.pieces) - b[d]
            for e in range(d + 1):
                entry = d == e
                for j in range(self.pieces):
                    entry += bends[j] * self.basis[d * self.pieces + j] * self.basis[e * self.pieces + j]
                for j in range(e):
                    entry -= found.root[d][j] * found.root[e][j]
                found.root[d][e] = entry / found.root[e][e] if e < d else max(entry, 1) ** 0.5
            for e in range(d):
                found.peak[d] -= found.root[d][e] * found.peak[e]
            found.peak[d] /= found.root[d][d]
        self.unwhiten(&found, found.peak)
        add(found.peak, 1, b, self.size)
        return found

    cdef void unwhiten(self, const Expansion* near, double* vector) noexcept nogil:
        cdef int d, e
        for d in reversed(range(self.size)):
            for e in range(d + 1, self.size):
                vector[d] -= near.root[e][d] * vector[e]
            vector[d] /= near.root[d][d]

    cdef double log_proposal(self, const Expansion* near, const double* b, bint walks) noexcept nogil:
        """Without the powers of 2 pi, which cancel with the prior's."""
        cdef const double* mean = &near.at[0] if walks else &near.peak[0]
        cdef double result = 0, score
        cdef int d, e
        for d in range(self.size):
            score = 0
            for e in range(d, self.size):
                score += near.root[e][d] * (b[e] - mean[e])
            result += log(near.root[d][d]) - 0.5 * score * score
        return result

    cdef Expansion propose(self, int c, int k) noexcept nogil:
        """At the state's b, with the spare tables."""
        cdef double* change = self.scratch + 2 * self.rows.n
        self.expose(c, self.exposed[self.outputs], change)
        return self.expand(c, k, self.exposed[self.outputs], change)

    cdef bint conclude(self, int c, int k, const Expansion* before, bint is_taken) noexcept nogil:
        if is_taken:
            self.exposed[c], self.exposed[self.outputs] = self.exposed[self.outputs], self.exposed[c]
            memcpy(self.change + c * self.rows.n, self.scratch + 2 * self.rows.n, self.rows.n * sizeof(double))
        else:
            memcpy(self.coefficients(c, k), before.at, self.size * sizeof(double))
        return is_taken

    cdef void draw(self, int c, int k) noexcept nogil:
        cdef double* b = self.coefficients(c, k)
        cdef bint is_in = b[0] != 0, jumps = self.rng.uniform() < JUMP_SHARE
        cdef bint walks = not jumps and self.rng.uniform() < WALK_SHARE
        cdef double log_ratio = 0
        cdef Expansion now, then
        cdef int d
        if not (is_in or jumps):
            return
        now = self.expand(c, k, self.exposed[c], self.change + c * self.rows.n)
        fill(b, 0, self.size)
        if not (is_in and jumps):
            for d in range(self.size):
                b[d] = self.rng.normal()
            self.unwhiten(&now, b)
            add(b, 1, &now.at[0] if walks else &now.peak[0], self.size)
            log_ratio -= self.log_proposal(&now, b, walks)
        then = self.propose(c, k)
        if is_in:
            log_ratio += self.log_proposal(&then, now.at, walks)
        self.conclude(c, k, &now, self.rng.accepts(then.value - now.value + self.proposal_power * log_ratio))

    cdef void improve(self, int c, int k) noexcept nogil:
        """A Newton step, halved as needed; or none of the feature, if Laplace's approximation is against it."""
        cdef double* b = self.coefficients(c, k)
        cdef Expansion now = self.expand(c, k, self.exposed[c], self.change + c * self.rows.n)
        cdef double floor = now.value + (0 if b[0] else self.log_odds)
        cdef int halvings, d
        fill(b, 0, self.size)
        if self.log_odds < self.log_proposal(&now, b, False):
            if now.at[0]:
                self.propose(c, k)
                self.conclude(c, k, &now, True)
            return
        for halvings in range(4):
            for d in range(self.size):
                b[d] = now.at[d] + (now.peak[d] - now.at[d]) / (1 << halvings)
            if self.conclude(c, k, &now, self.propose(c, k).value > floor - 1e-6):
                return

    cdef void update_baseline(self, int c) noexcept nogil:
        cdef int k
        for k in range(self.candidates):
            if self.climbs:
                self.improve(c, k)
            else:
                self.draw(c, k)
        Cox.update_baseline(self, c)
