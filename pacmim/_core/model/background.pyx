"""Fixed functions F of the rows with N(0, 1) coefficients, integrated out before the link's.

That takes u_a . u_b off the inner product of any two whitened vectors a and b, where u_a = L^-1 F a is the *shadow* of
a (Woodbury's identity). So L is found once for each set of row weights, and a move pays only for the terms it changes.

A chain usually integrates out only the smoothest functions, since those are what an index can mimic. It draws the
others one at a time, which mixes well as they are nearly orthogonal, and holds their sum as known while the indices
move. That sum pins the link's shape, so now and then the indices also move with most functions integrated out.
The variables' own terms come first, and `moves/selection.pyx` gives their coefficients other deviations than 1.
"""

from libc.math cimport log, sqrt
from libc.string cimport memcmp, memcpy

import numpy as np

from ..numerics.linalg cimport add_cross_products, add_products, cholesky, log_diagonal, solve_rows, solve_transposed
from ..sizes cimport BLOCK, MAX_BACKGROUND, MAX_OPEN, MAX_TERMS
from ..numerics.vectors cimport add, affine, fill, weighted_sums


cdef class Background(Owner):
    def __init__(self, values, Rows rows, int most_integrated, int usually_integrated, coefficients):
        self.rows, self.values = rows, <double*> self.hold(values, float)
        self.prior_power = self.is_reweighed = 1
        self.functions = len(values)
        self.most = most = min(len(values), most_integrated)
        self.size = self.leading = self.usual = min(most, usually_integrated)
        self.deviation = <double*> self.hold(np.ones(most), float)
        self.active = <int*> self.hold(np.arange(most), np.intc)
        self.coefficients, self.residual = <double*> self.hold(coefficients, float), self.doubles(rows.n)
        self.white, self.whitened_by = self.doubles(most * (rows.n + BLOCK)), self.doubles(rows.n)
        self.rest = self.doubles(rows.n)
        self.gram, self.factor = self.doubles(most**2), self.doubles(most**2)
        self.cross = self.doubles((MAX_TERMS + MAX_OPEN + 1) * most)
        self.shadows = self.doubles((MAX_TERMS + MAX_OPEN + 1) * most)

    def restrain(self, restraints):
        """They may involve only the leading functions, if there are any."""
        if restraints is not None and self.leading:
            self.restraint, self.restrained = <double*> self.hold(restraints.T @ restraints, float), restraints.shape[1]

    cdef double integrate(self, int count) noexcept nogil:
        """So many functions, from the next `prepare` on. Returns the work that this adds there."""
        self.leading, self.has_gram = count, False
        return self.rows.is_plain * self.gram_work()

    cdef double gram_work(self) noexcept nogil:
        return self.rows.n * self.leading * (1 + 0.035 * self.leading)

    cdef void read_gram(self, int a, double* row) noexcept nogil:
        """One row of the Gram matrix, in which a restraint counts as one more observation."""
        affine(row, 1, self.gram + a * self.leading, 0, self.leading)
        if a < self.restrained:
            add(row, self.rows.variance, self.restraint + a * self.restrained, self.restrained)

    cdef double redraw(self, Rng rng, bint backwards) noexcept nogil:
        """Gibbs steps for the functions that are not integrated out. Returns the work done."""
        cdef int n = self.rows.n, turn, a
        cdef const double* values
        cdef double pull, information, change
        if self.leading == self.functions:
            return 0
        affine(self.residual, 1, self.rows.target, 0, n)
        add(self.residual, -1, self.rows.fitted, n)
        fill(self.rest, 0, n)
        self.has_rest = not backwards  # summed while each function is in the cache, in the order of `add_known`
        for turn in range(self.leading, self.functions):
            a = self.leading + self.functions - 1 - turn if backwards else turn
            values = self.values + <Py_ssize_t> a * n
            weighted_sums(values, self.residual, self.rows.precision, n, &pull, &information)
            information = self.prior_power + information / self.rows.variance
            pull = pull / self.rows.variance - self.prior_power * self.coefficients[a]
            change = pull / information + rng.normal() / sqrt(information)
            self.coefficients[a] += change
            add(self.residual, -change, values, n)
            if self.has_rest:
                add(self.rest, self.coefficients[a], values, n)
        affine(self.rows.fitted, 1, self.rows.target, 0, n)
        add(self.rows.fitted, -1, self.residual, n)
        return 0.8 * n * (self.functions - self.leading)

    cdef void add_known(self) noexcept nogil:
        cdef int n = self.rows.n, a
        if self.leading == self.functions:
            return
        if not self.has_rest:
            fill(self.rest, 0, n)
            for a in range(self.leading, self.functions):
                add(self.rest, self.coefficients[a], self.values + <Py_ssize_t> a * n, n)
        add(self.rows.known, 1, self.rest, n)
        self.has_rest = False

    cdef double prepare(self) noexcept nogil:
        """After the rows are prepared. Returns the work done."""
        cdef Py_ssize_t n = self.rows.n, start
        cdef int size = self.leading, rows, a, b
        if not size:
            return 0
        self.has_gram &= not (self.rows.groupings or memcmp(self.whitened_by, self.rows.precision, n * sizeof(double)))
        if not self.has_gram:
            memcpy(self.whitened_by, self.rows.precision, n * sizeof(double))
            fill(self.gram, 0, size * size)
            for start from 0 <= start < n by BLOCK:
                rows = min(BLOCK, n - start)
                for a in range(size):
                    affine(self.white + start * size + a * BLOCK, 1, self.values + a * n + start, 0, rows)
                self.rows.whiten(self.white + start * size, size, start, rows)
                add_products(self.white + start * size, 0, size, rows, self.gram)
            for a in range(size):
                for b in range(a):
                    self.gram[b * size + a] = self.gram[a * size + b]
            self.has_gram = True
        return self.factorise() + self.is_reweighed * (not self.rows.is_plain) * self.gram_work()

    cdef double factorise(self) noexcept nogil:
        """After `prepare`, and again whenever the deviations change. Returns the work done."""
        cdef int size = 0, a, b
        cdef const int* active = self.active
        cdef double row[MAX_BACKGROUND]
        for a in range(self.leading):
            self.active[size] = a
            size += self.deviation[a] > 0
        for a in range(size):
            self.read_gram(active[a], row)
            for b in range(a + 1):
                self.factor[a * size + b] = row[active[b]] * self.deviation[active[a]] * self.deviation[active[b]]
            self.factor[a * (size + 1)] += self.rows.variance
        cholesky(self.factor, size)
        self.size = size
        self.log_determinant = log_diagonal(self.factor, size, size) - 0.5 * size * log(self.rows.variance)
        return size * size * (2 + 0.015 * size)

    cdef void begin_pass(self, int count) noexcept nogil:
        fill(self.cross, 0, count * self.leading)

    cdef void pass_over(self, const double* block, int count, Py_ssize_t start, int rows) noexcept nogil:
        """For `count` whitened vectors. Functions that are out are skipped, unless `crosses_all`."""
        if self.leading:
            add_cross_products(
                block, count, self.white + start * self.leading, self.leading, rows, self.cross,
                NULL if self.crosses_all else self.active, self.size,
            )

    cdef double end_pass(self, int count) noexcept nogil:
        """Finds the shadows. Returns the work done."""
        self.cast(self.cross, count, self.shadows)
        return self.size * (self.rows.n + self.size) * (0.3 + 0.05 * count)

    cdef void cast(self, const double* cross, int count, double* shadows) noexcept nogil:
        """Of `count` vectors with these inner products."""
        cdef int vector, a
        for vector in range(count):
            for a in range(self.size):
                shadows[vector * self.size + a] = (
                    cross[vector * self.leading + self.active[a]] * self.deviation[self.active[a]]
                )
        if self.size:
            solve_rows(self.factor, self.size, shadows, count, self.size)

    cdef void complete(
        self, const double* shadows, int terms, const double* others, Rng rng, double* out
    ) noexcept nogil:
        """A draw of the coefficients given those of the terms with these shadows, or their mean if `rng` is None."""
        cdef double standard[MAX_BACKGROUND]
        cdef int size = self.size, a
        fill(out, 0, self.leading)
        if not size:
            return
        affine(standard, 1, shadows + terms * size, 0, size)
        for a in range(terms):
            add(standard, -others[a], shadows + a * size, size)
        for a in range(0 if rng is None else size):
            standard[a] += sqrt(self.rows.variance) * rng.normal()
        solve_transposed(self.factor, size, standard)
        for a in range(size):
            out[self.active[a]] = standard[a] * self.deviation[self.active[a]]

    cdef void add_fit(self, const double* coefficients, Py_ssize_t start, int rows, double* out) noexcept nogil:
        cdef int a
        for a in range(self.leading):
            if coefficients[a]:
                add(out, coefficients[a], self.values + a * self.rows.n + start, rows)
