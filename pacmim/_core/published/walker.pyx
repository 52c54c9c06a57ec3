"""What the two samplers share: a current point, a proposal, and changes to the proposal's rows of W.

A row is uniform on the unit sphere of its support, in the l1 or the l2 norm.
"""

from libc.math cimport fabs, log, log1p, pow, sqrt


cdef class Walker:
    def __init__(self, Target target, double lam, generator):
        self.target, self.lam, self.rng = target, lam, Rng(generator)
        self.current, self.proposal = Point(target), Point(target)

    def load(self, W, int level, beta):
        self.current.load(W, level, beta)

    cdef int entries(self, int row) noexcept nogil:
        cdef int column, count = 0
        for column in range(self.target.p):
            count += self.proposal.W[row, column] != 0
        return count

    cdef double normalise(self, int row, double length) noexcept nogil:
        """Scale a row to `length` in the prior's norm, and return its Euclidean length."""
        cdef int column
        cdef double absolute = 0, squares = 0
        for column in range(self.target.p):
            absolute += fabs(self.proposal.W[row, column])
            squares += self.proposal.W[row, column] * self.proposal.W[row, column]
        cdef double factor = length / (absolute if self.target.norm == 1 else sqrt(squares))
        for column in range(self.target.p):
            self.proposal.W[row, column] *= factor
        return factor * sqrt(squares)

    cdef double rotate(self, int row, double step) noexcept nogil:
        """Add isotropic noise to a row's direction, which is symmetric, and return the log prior ratio.

        The direction of a row w with k entries has a density proportional to |w|_2^k, under either norm.
        """
        cdef int column
        cdef double before = self.normalise(row, 1)
        for column in range(self.target.p):
            if self.proposal.W[row, column]:
                self.proposal.W[row, column] += step * before * self.rng.normal()
        cdef double after = self.normalise(row, 1)
        self.proposal.project(row)
        return self.entries(row) * log(after / before)

    cdef double log_entry_density(self, int others, double t) noexcept nogil:
        """Of one entry of a uniform row. It holds the Jacobian of rescaling the `others`."""
        return self.target.entry_density[others, 0] + self.target.entry_density[others, 1] * log1p(
            -pow(fabs(t), self.target.norm)
        )

    cdef double add_entry(self, int row, int column, double t) noexcept nogil:
        """Set a zero entry to t and shrink the rest; return the log prior density of t."""
        cdef int others = self.entries(row)
        self.normalise(row, 1 - fabs(t) if self.target.norm == 1 else sqrt(1 - t * t))
        self.proposal.W[row, column] = t
        self.proposal.size += 1
        self.proposal.project(row)
        return self.log_entry_density(others, t)

    cdef double drop_entry(self, int row, int column) noexcept nogil:
        """The inverse of `add_entry`, with the opposite value."""
        cdef double t = self.proposal.W[row, column]
        self.proposal.W[row, column] = 0
        self.proposal.size -= 1
        self.normalise(row, 1)
        self.proposal.project(row)
        return -self.log_entry_density(self.entries(row), t)
