"""The information S and the score of a background's first functions, given all that is in the model.

They give the evidence at other prior variances of a few functions, with no pass over the rows (Tipping and Faul, 2003).
Where the variances rise or fall by D^2, Woodbury's identity needs only L L' = I +- D S D.
"""

from libc.math cimport INFINITY, fabs, sqrt

from .numerics.linalg cimport add_row_products, cholesky, log_diagonal, solve, solve_rows, subtract_cross_products
from .numerics.vectors cimport affine, dot, product
from .sizes cimport MAX_TERMS


cdef class Information(Owner):
    def __init__(self, int functions, int outputs):
        self.functions, self.outputs = functions, outputs
        self.matrix, self.score = self.doubles(outputs * functions**2), self.doubles(outputs * functions)
        self.variance, self.offered = self.doubles(functions), self.doubles(functions)
        self.rising.factor, self.falling.factor = self.doubles(functions**2), self.doubles(functions**2)
        self.rows = self.doubles(functions * max(MAX_BACKGROUND, MAX_TERMS + 1))
        self.others = self.doubles(functions * max(MAX_BACKGROUND, MAX_TERMS + 1))

    def log_ratios(self, Workspace space, variances):
        """Of the evidence, as the functions take each row of these in turn."""
        space.reweigh()
        self.read(space)
        ratios = []
        for row in variances:
            for function, variance in enumerate(row):
                self.offer(function, variance)
            ratios.append(self.log_ratio())
            self.accept(0)
        return ratios

    cdef void read(self, Workspace space) noexcept nogil:
        cdef int c
        for c in range(self.outputs):
            (<Output> space.output[c]).background.crosses_all = True
        space.evidence.update_gram(space.current, NULL)
        space.evidence.evaluate(space.current)
        self.work = &space.evidence.work
        for c in range(self.outputs):
            (<Output> space.output[c]).background.crosses_all = False
            self.tabulate(space.current, <Output> space.output[c])

    cdef void tabulate(self, const Model* model, Output output) noexcept nogil:
        """After a pass over the rows of all terms, in which the response comes after the fixed ones."""
        cdef int m = self.functions, leading = output.background.leading, size = output.background.size
        cdef int terms = model.terms, a, b, place
        cdef double* matrix = self.matrix + output.number * m * m
        cdef double* score = self.score + output.number * m
        cdef double* shadows = self.rows
        cdef double* cross = self.others
        cdef double precision = 1 / output.rows.variance
        for a in range(m):
            self.variance[a] = self.offered[a] = output.background.deviation[a] ** 2
            output.background.read_gram(a, cross + a * leading)
            affine(matrix + a * m, precision, cross + a * leading, 0, a + 1)
        output.background.cast(cross, m, shadows)
        for b in range(terms + 1):
            place = model.fixed if b == terms else b + (b >= model.fixed)
            for a in range(m):
                cross[a * (terms + 1) + b] = output.background.cross[place * leading + a]
        add_row_products(-precision, shadows, m, size, size, matrix, m)
        subtract_cross_products(shadows, m, model.shadows[output.number], terms + 1, size, cross, terms + 1)
        for a in range(m):
            product(self.rows + a * terms, precision, cross + a * (terms + 1), output.deviation, terms)
        solve_rows(output.factor, terms, self.rows, m, terms)
        add_row_products(-1, self.rows, m, terms, terms, matrix, m)
        for a in range(m):
            score[a] = precision * cross[a * (terms + 1) + terms] - dot(self.rows + a * terms, output.projection, terms)
        self.work[0] += m * (2 * leading + 0.04 * (size + terms) * (m + size + terms))

    cdef void offer(self, int function, double variance) noexcept nogil:
        """Adds to the change that is being weighed. Offering the same again adds nothing."""
        cdef Change* change = &self.rising if variance > self.variance[function] else &self.falling
        if variance != self.offered[function]:
            change.function[change.count], self.offered[function] = function, variance
            change.scale[change.count] = sqrt(fabs(variance - self.variance[function]))
            change.count += 1

    cdef void withdraw(self) noexcept nogil:
        cdef Change* change
        cdef int sign
        for sign in range(1, -2, -2):
            change = &self.rising if sign > 0 else &self.falling
            while change.count:
                change.count -= 1
                self.offered[change.function[change.count]] = self.variance[change.function[change.count]]

    cdef double log_ratio(self) noexcept nogil:
        """Of the evidence with the change. What falls is weighed given what rises, by a Schur complement."""
        cdef int rises = self.rising.count, falls = self.falling.count, c, a
        cdef double result = 0
        for c in range(self.outputs):
            self.load(c, &self.rising, 1)
            self.load(c, &self.falling, -1)
            result += self.finish(&self.rising, 1)
            if rises and falls:
                for a in range(falls):
                    self.gather(
                        c, self.falling.function[a], self.falling.scale[a], &self.rising, rises, self.rows + a * rises
                    )
                solve_rows(self.rising.factor, rises, self.rows, falls, rises)
                add_row_products(1, self.rows, falls, rises, rises, self.falling.factor, falls)
                for a in range(falls):
                    self.falling.pull[a] -= dot(self.rows + a * rises, self.rising.pull, rises)
            result += self.finish(&self.falling, -1)
            self.work[0] += 300 + (rises + falls) ** 2 * (3 + 0.015 * (rises + falls))
        return result if result > -INFINITY else -INFINITY  # and not NaN

    cdef void accept(self, int first) noexcept nogil:
        """Makes the change. Only the functions from `first` on, which include those that change, stay up to date."""
        cdef int m = self.functions, rest = self.functions - first, sign, count, c, a
        cdef Change* change
        for sign in range(1, -2, -2):
            change = &self.rising if sign > 0 else &self.falling
            count = change.count
            for c in range(self.outputs if count else 0):
                self.load(c, change, sign)
                self.finish(change, sign)
                for a in range(rest):
                    self.gather(c, first + a, 1, change, count, self.rows + a * count)
                solve_rows(change.factor, count, self.rows, rest, count)
                add_row_products(-sign, self.rows, rest, count, count, self.matrix + (c * m + first) * m + first, m)
                for a in range(rest):
                    self.score[c * m + first + a] -= sign * dot(self.rows + a * count, change.pull, count)
                self.work[0] += 500 + rest * (10 + 2 * count + rest * (0.15 + 0.04 * count))
            for a in range(count):
                self.variance[change.function[a]] = self.offered[change.function[a]]
            change.count = 0

    cdef void gather(
        self, int c, int function, double scale, const Change* change, int count, double* out
    ) noexcept nogil:
        """One function's row of S D, times `scale`, for the first `count` of those that change."""
        cdef const double* matrix = self.matrix + c * self.functions * self.functions
        cdef int b, other
        for b in range(count):
            other = change.function[b]
            out[b] = scale * change.scale[b] * matrix[max(function, other) * self.functions + min(function, other)]

    cdef void load(self, int c, Change* change, int sign) noexcept nogil:
        """I +- D S D and D score, to be factorised and solved."""
        cdef int a
        for a in range(change.count):
            self.gather(c, change.function[a], sign * change.scale[a], change, a + 1, change.factor + a * change.count)
            change.factor[a * (change.count + 1)] += 1
            change.pull[a] = change.scale[a] * self.score[c * self.functions + change.function[a]]

    cdef double finish(self, Change* change, int sign) noexcept nogil:
        """Returns the log ratio. There is no factor if the rows are so sure that rounding has swallowed the prior."""
        if not change.count:
            return 0
        if not cholesky(change.factor, change.count):
            return -INFINITY
        solve(change.factor, change.count, change.pull)
        return (
            sign * dot(change.pull, change.pull, change.count) / 2
            - log_diagonal(change.factor, change.count, change.count)
        )
