"""The reversible-jump sampler of Section 4 of Steffen (2025), with every factor that (12) needs.

Each move changes W or the level, and then draws all coefficients from rho, a Gaussian about least squares.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, M_PI, NAN, exp, fabs, log, sqrt
from libc.string cimport memcpy
from scipy.linalg.cython_blas cimport ddot
from scipy.linalg.cython_lapack cimport dposv

from .point cimport Point, Target
from .walker cimport Walker

cpdef enum:
    ROWS = 1  # q1
    LEVEL = 2  # q2


cdef inline double chance(bint possible, bint opposite) noexcept nogil:
    """Of proposing "+" or "-": 1/4 each, or 1/3 where only one of them is possible."""
    return (0.25 if opposite else 1.0 / 3) if possible else 0


@cython.final
cdef class PursuitWalker(Walker):
    cdef double step, spread  # the paper's delta < 1 and s
    cdef double log_rho  # of the current coefficients
    cdef double[::1] centre, system, scores

    def __init__(self, Target target, double lam, generator, double step, double spread):
        super().__init__(target, lam, generator)
        self.step, self.spread = step, spread
        self.centre, self.system = np.empty(target.max_terms), np.empty((target.max_terms + 1) * (target.max_terms + 1))
        self.scores = np.empty(target.max_dim * target.p)

    def load(self, W, int level, beta):
        self.current.load(W, level, beta)
        self.least_squares(self.current)
        self.log_rho = self.log_density(self.current)

    def advance(self, int steps, int moves=ROWS | LEVEL):
        """Take `steps` steps, q1 and q2 in turn."""
        cdef int k
        with nogil:
            for k in range(steps):
                self.proposal.branch(self.current)
                if k % 2 == 0 and moves & ROWS:
                    self.decide(self.propose_rows())
                elif k % 2 == 1 and moves & LEVEL:
                    self.decide(self.propose_level())

    cdef void least_squares(self, Point point) noexcept nogil:
        """rho's centre. A slight ridge keeps it defined when two rows coincide."""
        point.summarise()
        cdef int k, info, one = 1, width = point.terms + 1
        memcpy(&self.system[0], &point.gram[0], width * width * sizeof(double))
        for k in range(point.terms):
            self.system[k * width + k] += 1e-8 * self.target.n
            self.centre[k] = point.gram[point.terms * width + k]
        dposv("L", &point.terms, &one, &self.system[0], &width, &self.centre[0], &point.terms, &info)

    cdef double log_density(self, Point point) noexcept nogil:
        cdef int k
        cdef double gap, total = 0
        for k in range(point.terms):
            gap = (point.beta[k] - self.centre[k]) / self.spread
            total -= gap * gap / 2 + log(self.spread * sqrt(2 * M_PI))
        return total

    cdef void decide(self, double log_ratio) noexcept nogil:
        """Draw the proposal's coefficients, and complete (12) from the ratio of the change to W or the level."""
        if not log_ratio > -INFINITY:
            return
        cdef int k
        cdef double norm = 0
        self.least_squares(self.proposal)
        for k in range(self.proposal.terms):
            self.proposal.beta[k] = self.centre[k] + self.spread * self.rng.normal()
            norm += self.proposal.weights[k] * fabs(self.proposal.beta[k])
        if not norm <= self.target.radius:
            return
        self.proposal.measure()
        cdef double log_rho = self.log_density(self.proposal)
        if self.proposal.size < self.current.size:
            # The reverse birth is guided by residuals that exist only now.
            log_ratio += self.score_births(self.proposal)[self.changed_entry()]
        log_ratio += self.log_target(self.proposal) - self.log_target(self.current) + self.log_rho - log_rho
        if self.rng.accepts(log_ratio):
            self.current.adopt(self.proposal)
            self.log_rho = log_rho

    cdef double log_target(self, Point point) noexcept nogil:
        return point.log_mass() - self.target.log_volume[point.dim, point.level] - self.lam * point.risk

    cdef int changed_entry(self) noexcept nogil:
        cdef int entry = 0
        while ((&self.current.W[0, 0])[entry] == 0) == ((&self.proposal.W[0, 0])[entry] == 0):
            entry += 1
        return entry

    cdef double* normalise_scores(self) noexcept nogil:
        """Turn the scores into log probabilities; all are NaN if no entry is eligible."""
        cdef Py_ssize_t entry
        cdef double top = -INFINITY, total = 0
        for entry in range(self.scores.shape[0]):
            top = max(top, self.scores[entry])
        for entry in range(self.scores.shape[0]):
            total += exp(self.scores[entry] - top)
        for entry in range(self.scores.shape[0]):
            self.scores[entry] -= top + log(total)
        return &self.scores[0]

    cdef double* score_births(self, Point point) noexcept nogil:
        """log c_+ of each entry of W."""
        cdef int row, column, one = 1, n = self.target.n
        cdef double score
        for column in range(self.target.p):
            score = fabs(ddot(&n, &point.residual[0], &one, <double*> &self.target.columns[column, 0], &one))
            for row in range(point.dim):
                self.scores[row * self.target.p + column] = (
                    score if self.target.open[row, column] and point.W[row, column] == 0 else -INFINITY
                )
        return self.normalise_scores()

    cdef double* score_deaths(self, Point point) noexcept nogil:
        """log c_- of each entry of W."""
        cdef Py_ssize_t entry
        cdef double w
        for entry in range(self.scores.shape[0]):
            w = (&point.W[0, 0])[entry]
            self.scores[entry] = -w * w if 0 < fabs(w) < self.step else -INFINITY
        return self.normalise_scores()

    cdef int choose(self, const double* log_chances) noexcept nogil:
        """An entry with these log probabilities, or -1 if there is none."""
        cdef int entry
        cdef double left = self.rng.uniform()
        for entry in range(self.scores.shape[0]):
            left -= exp(log_chances[entry])
            if left < 0:
                return entry
        return -1

    cdef double chance_of_birth(self, int size) noexcept nogil:
        return chance(size < self.target.max_size, size > self.current.dim)

    cdef double chance_of_death(self, int size) noexcept nogil:
        return chance(size > self.current.dim, size < self.target.max_size)

    cdef double propose_rows(self) noexcept nogil:
        cdef int row, entry, p = self.target.p, size = self.current.size
        cdef double log_ratio = 0, pick = self.rng.uniform()
        if pick < self.chance_of_birth(size):
            entry = self.choose(self.score_births(self.current))
            if entry < 0:
                return NAN
            log_ratio = log(self.chance_of_death(size + 1) / self.chance_of_birth(size)) - self.scores[entry]
            log_ratio += self.add_entry(entry // p, entry % p, self.step * (2 * self.rng.uniform() - 1))
            return log_ratio + log(2 * self.step) + self.score_deaths(self.proposal)[entry]
        if 1 - pick < self.chance_of_death(size):
            entry = self.choose(self.score_deaths(self.current))
            if entry < 0:
                return NAN
            log_ratio = log(self.chance_of_birth(size - 1) / self.chance_of_death(size)) - self.scores[entry]
            return log_ratio + self.drop_entry(entry // p, entry % p) - log(2 * self.step)
        for row in range(self.current.dim):
            log_ratio += self.rotate(row, self.step / sqrt(3))  # the variance of the paper's uniform noise
        return log_ratio

    cdef double chance_of_level(self, int level, int change) noexcept nogil:
        return chance(
            self.target.allows(self.current.dim, level + change), self.target.allows(self.current.dim, level - change)
        )

    cdef double propose_level(self) noexcept nogil:
        cdef int level = self.current.level
        cdef double pick = self.rng.uniform()
        cdef int change = (pick < self.chance_of_level(level, 1)) - (1 - pick < self.chance_of_level(level, -1))
        if change == 0:
            return 0
        self.proposal.reshape(self.current.dim, level + change)
        return log(self.chance_of_level(level + change, -change) / self.chance_of_level(level, change))
