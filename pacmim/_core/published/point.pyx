"""The Gibbs posterior (3) of Steffen (2025), and one point (W, M, beta) of its space with what moves need of it."""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memcpy, memset
from scipy.linalg.cython_blas cimport dsyrk

cdef enum:
    BLOCK_ROWS = 128


@cython.final
cdef class Target:
    """The data, and the prior as the tables that `pacmim._papers.steffen.tables.PriorTables` describes."""

    def __init__(self, X, y, Links links, tables):
        self.columns, self.y = np.ascontiguousarray(X.T, float), np.ascontiguousarray(y, float)
        self.n, self.p = X.shape
        self.links, self.radius, self.norm, self.open = links, tables.radius, tables.norm, tables.open
        self.log_support, self.log_level, self.log_volume = tables.log_support, tables.log_level, tables.log_volume
        self.entry_density = tables.entry_density
        self.max_dim, self.max_size = self.open.shape[0], self.log_support.shape[1] - 1
        self.max_terms = tables.max_terms
        if self.y.shape[0] != self.n or self.open.shape[1] != self.p:
            raise ValueError("the shapes of X, y and the prior's tables disagree")

    cdef bint allows(self, int dim, int level) noexcept nogil:
        return 1 <= dim <= self.max_dim and 0 <= level < self.log_level.shape[1] and (
            self.log_level[dim, level] > -INFINITY
        )


@cython.final
cdef class Point:
    def __init__(self, Target target):
        cdef int most = target.max_terms
        self.target = target
        self.W, self.Z = np.zeros((target.max_dim, target.p)), np.zeros((target.n, target.max_dim))
        self.beta, self.weights, self.values = np.zeros((3, most))
        self.touching, self.ids, self.slots = np.zeros((3, most), np.intc)
        self.residual = np.empty(target.n)
        self.gram, self.block = np.empty((most + 1) * (most + 1)), np.empty(BLOCK_ROWS * (most + 1))

    def load(self, W, int level, beta):
        if not self.target.allows(len(W), level) or np.count_nonzero(W) > self.target.max_size:
            raise ValueError("this point is outside the prior")
        self.reshape(len(W), level)
        np.asarray(self.W)[:self.dim] = W
        np.asarray(self.beta)[:self.terms] = beta
        self.size = np.count_nonzero(W)
        for row in range(self.dim):
            self.project(row)
        self.measure()

    def export(self):
        """Copies of W, the level, beta and the index values."""
        beta, Z = np.array(self.beta[:self.terms]), np.array(self.Z[:, :self.dim])
        return np.array(self.W[:self.dim]), self.level, beta, Z

    cdef void branch(self, Point source) noexcept nogil:
        """Become a copy of `source` that is about to change."""
        self.dim, self.level, self.size, self.terms = source.dim, source.level, source.size, source.terms
        self.risk, self.summarised = source.risk, False
        memcpy(&self.W[0, 0], &source.W[0, 0], self.dim * self.W.shape[1] * sizeof(double))
        memcpy(&self.Z[0, 0], &source.Z[0, 0], self.Z.shape[0] * self.Z.shape[1] * sizeof(double))
        memcpy(&self.beta[0], &source.beta[0], self.terms * sizeof(double))
        memcpy(&self.weights[0], &source.weights[0], self.terms * sizeof(double))

    cdef void adopt(self, Point source) noexcept nogil:
        """Become a copy of `source`, with its residuals and summary."""
        self.branch(source)
        memcpy(&self.residual[0], &source.residual[0], self.target.n * sizeof(double))
        if source.summarised:
            self.summarised, self.touched = True, source.touched
            memcpy(&self.touching[0], &source.touching[0], self.touched * sizeof(int))
            memcpy(&self.gram[0], &source.gram[0], (self.touched + 1) * (self.touched + 1) * sizeof(double))

    cdef void reshape(self, int dim, int level) noexcept nogil:
        self.dim, self.level, self.summarised = dim, level, False
        self.terms = self.target.links.count(dim, level)
        self.target.links.fill_weights(dim, level, &self.weights[0])

    cdef void project(self, int row) noexcept nogil:
        """Recompute one index from its row of W."""
        cdef int i, column
        for i in range(self.target.n):
            self.Z[i, row] = 0
        for column in range(self.target.p):
            if self.W[row, column]:
                for i in range(self.target.n):
                    self.Z[i, row] += self.W[row, column] * self.target.columns[column, i]
        self.summarised = False

    cdef int terms_at(self, int i) noexcept nogil:
        return self.target.links.terms(&self.Z[i, 0], self.dim, self.level, &self.ids[0], &self.values[0])

    cdef void measure(self) noexcept nogil:
        """The residuals and R_n."""
        cdef int i, k
        cdef double residual, total = 0
        for i in range(self.target.n):
            residual = self.target.y[i]
            for k in range(self.terms_at(i)):
                residual -= self.beta[self.ids[k]] * self.values[k]
            self.residual[i] = residual
            total += residual * residual
        self.risk = total / self.target.n

    cdef void find_touching(self) noexcept nogil:
        cdef int i, k, count
        memset(&self.slots[0], 0, self.terms * sizeof(int))
        for i in range(self.target.n):
            count = self.terms_at(i)
            for k in range(count):
                self.slots[self.ids[k]] = 1
            if count == self.terms:
                break
        self.touched = 0
        for k in range(self.terms):
            if self.slots[k]:
                self.slots[k], self.touching[self.touched] = self.touched, k
                self.touched += 1

    cdef void summarise(self) noexcept nogil:
        if self.summarised:
            return
        self.find_touching()
        cdef int i, j, k, rows, start = 0, width = self.touched + 1
        cdef double one = 1
        memset(&self.gram[0], 0, width * width * sizeof(double))
        while start < self.target.n:
            rows = min(<int> BLOCK_ROWS, self.target.n - start)
            memset(&self.block[0], 0, rows * width * sizeof(double))
            for i in range(rows):
                for k in range(self.terms_at(start + i)):
                    self.block[i * width + self.slots[self.ids[k]]] = self.values[k]
                self.block[i * width + self.touched] = self.target.y[start + i]
            # gram (width, width) += block' block
            dsyrk("L", "N", &width, &rows, &one, &self.block[0], &width, &one, &self.gram[0], &width)
            start += rows
        for j in range(width):
            for k in range(j):
                self.gram[j * width + k] = self.gram[k * width + j]
        self.summarised = True

    cdef double log_mass(self) noexcept nogil:
        """Of this (d, I, M) under the prior, up to a constant."""
        return self.target.log_support[self.dim, self.size] + self.target.log_level[self.dim, self.level]
