"""A sampler for the whole prior of Steffen (2025): across the rows of W, their supports, the level M and d."""

cimport cython
from libc.math cimport NAN, copysign, exp, expm1, fabs, log, log1p
from libc.string cimport memcpy, memset

from .coefficients cimport CoefficientWalker

cpdef enum:
    COEFFICIENTS = 1
    ROTATION = 2  # these two keep the link
    ENTRY = 4
    JUMP_ROTATION = 8  # these four draw a new one
    JUMP_ENTRY = 16
    JUMP_LEVEL = 32
    JUMP_DIM = 64
    ALL_MOVES = 127

# Steps and new entries are spread over their orders of magnitude, so that nothing needs tuning to lam.
cdef double LOG_STEP_RANGE = log(1e4)
cdef double SMALL_ENTRY = 0.01


cdef inline double log_entry_proposal(double t) noexcept nogil:
    return -log(2 * (fabs(t) + SMALL_ENTRY) * log1p(1 / SMALL_ENTRY))


@cython.final
cdef class BallWalker(CoefficientWalker):
    def advance(self, int sweeps, int moves=ALL_MOVES):
        """Each sweep updates the coefficients, tries one jump, and then moves rows under the same link."""
        with nogil:
            for _ in range(sweeps):
                if moves & COEFFICIENTS:
                    self.update_coefficients()
                self.try_jump(moves & (JUMP_ROTATION << self.rng.below(4)))
                for _ in range(6):
                    if moves & ROTATION:
                        self.decide(self.propose_rotation())
                    if moves & ENTRY:
                        self.decide(self.propose_entry())

    cdef void try_jump(self, int move) noexcept nogil:
        if move == JUMP_ROTATION:
            self.jump(self.propose_rotation())
        elif move == JUMP_ENTRY:
            self.jump(self.propose_entry())
        elif move == JUMP_LEVEL:
            self.jump(self.propose_level())
        elif move == JUMP_DIM:
            self.jump(self.propose_birth() if self.rng.below(2) else self.propose_death())

    cdef void decide(self, double log_ratio) noexcept nogil:
        if log_ratio != log_ratio:
            return
        self.proposal.measure()
        log_ratio += self.proposal.log_mass() - self.current.log_mass()
        if self.rng.accepts(log_ratio - self.lam * (self.proposal.risk - self.current.risk)):
            self.current.adopt(self.proposal)

    # Each proposal returns its log ratio without the prior masses of (d, I, M), or NaN if it is impossible.

    cdef double propose_rotation(self) noexcept nogil:
        self.proposal.branch(self.current)
        cdef int row = self.rng.below(self.current.dim)
        return self.rotate(row, 2 * exp(-LOG_STEP_RANGE * self.rng.uniform()))

    cdef int vacancies(self, int row) noexcept nogil:
        cdef int column, count = 0
        for column in range(self.target.p):
            if self.target.open[row, column] and self.proposal.W[row, column] == 0:
                count += 1
        return count

    cdef int nth_column(self, int row, int place, bint used) noexcept nogil:
        cdef int column = -1
        while place >= 0:
            column += 1
            if self.target.open[row, column] and (self.proposal.W[row, column] != 0) == used:
                place -= 1
        return column

    cdef double propose_entry(self) noexcept nogil:
        self.proposal.branch(self.current)
        cdef int column, row = self.rng.below(self.current.dim)
        cdef int used = self.entries(row), vacant = self.vacancies(row)
        cdef double t
        if self.rng.below(2):
            if vacant == 0 or self.current.size == self.target.max_size:
                return NAN
            column = self.nth_column(row, self.rng.below(vacant), False)
            t = SMALL_ENTRY * expm1((1 - self.rng.uniform()) * log1p(1 / SMALL_ENTRY))
            t = copysign(t, self.rng.uniform() - 0.5)
            return self.add_entry(row, column, t) - log_entry_proposal(t) + log(vacant / (used + 1.0))
        if used == 1:
            return NAN
        column = self.nth_column(row, self.rng.below(used), True)
        t = self.proposal.W[row, column]
        return self.drop_entry(row, column) + log_entry_proposal(t) + log(used / (vacant + 1.0))

    cdef bint change_shape(self, int dim, int level) noexcept nogil:
        if not self.target.allows(dim, level):
            return False
        self.proposal.branch(self.current)
        self.proposal.reshape(dim, level)
        return True

    cdef double propose_level(self) noexcept nogil:
        cdef int change = 1 + (self.rng.below(3) == 0)  # two levels step over an unused sine or cosine
        change *= 2 * self.rng.below(2) - 1
        return 0 if self.change_shape(self.current.dim, self.current.level + change) else NAN

    cdef void copy_row(self, int row, int source) noexcept nogil:
        memcpy(&self.proposal.W[row, 0], &self.current.W[source, 0], self.target.p * sizeof(double))
        self.proposal.project(row)

    cdef double propose_birth(self) noexcept nogil:
        """Insert a row with one entry. Its place and sign cancel against the death and the prior."""
        cdef int later, dim = self.current.dim
        if self.current.size == self.target.max_size:
            return NAN
        if not self.change_shape(dim + 1, self.current.level + self.rng.below(3) - 1):
            return NAN
        cdef int row = self.rng.below(dim + 1), column = self.rng.below(self.target.p)
        for later in range(row, dim):
            self.copy_row(later + 1, later)
        memset(&self.proposal.W[row, 0], 0, self.target.p * sizeof(double))
        self.proposal.W[row, column] = 2 * self.rng.below(2) - 1
        self.proposal.size += 1
        self.proposal.project(row)
        return log(self.target.p)

    cdef double propose_death(self) noexcept nogil:
        cdef int later, dim = self.current.dim, row = self.rng.below(self.current.dim)
        if not self.change_shape(dim - 1, self.current.level + self.rng.below(3) - 1) or self.entries(row) > 1:
            return NAN
        for later in range(row + 1, dim):
            self.copy_row(later - 1, later)
        self.proposal.size -= 1
        return -log(self.target.p)
