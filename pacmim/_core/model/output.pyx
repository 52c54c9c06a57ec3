"""The density of one column's working regression under a model, with its coefficients integrated out."""

from libc.math cimport INFINITY, log, sqrt
from libc.string cimport memcpy

from ..numerics.linalg cimport (
    add_products, cholesky, log_diagonal, solve, solve_transposed, subtract_cross_products, tridiagonalise
)
from .structure cimport Part
from ..sizes cimport BLOCK, MAX_PARTS, STEPS
from ..numerics.vectors cimport dot, fill, product


cdef class Output(Owner):
    def __init__(self, int number, int closed, Design design, Prior prior, Background background, coefficients):
        """The evidence that it joins lends it `stop`, `work`, `block` and `products`."""
        self.number, self.closed, self.design, self.prior = number, closed, design, prior
        self.background, self.rows = background, background.rows
        self.rows.intercept = self.coefficients = <double*> self.hold(coefficients, float)
        self.factor = self.doubles(MAX_TERMS**2)
        self.projection, self.deviation = self.doubles(MAX_TERMS), self.doubles(MAX_TERMS)

    cdef void update_gram(self, Model* model, const Model* source) noexcept nogil:
        """Copies the entries of unchanged parts from `source` (if not NULL), and computes the rest."""
        cdef double* gram = model.gram[self.number]
        cdef bint is_stale[MAX_PARTS]
        cdef int origin[MAX_TERMS + 1]
        cdef int size = model.terms + 1, width = self.background.size, kept, position, a, b
        cdef const double* old
        cdef double* new
        cdef Part* part
        for position in range(model.parts):
            is_stale[position] = source == NULL or model.part[position].origin < 0
        kept = self.pass_over_rows(model, is_stale, source == NULL)
        if kept:
            for a in range(model.fixed):
                origin[a] = a
            origin[model.terms] = source.terms
            for position in range(model.parts):
                part = &model.part[position]
                for a in range(part.terms):
                    origin[part.first + a] = part.origin + a
        for a in range(kept):
            new = gram + self.order[a] * size
            old = source.gram[self.number] + origin[self.order[a]] * (source.terms + 1)
            for b in range(kept):
                new[self.order[b]] = old[origin[self.order[b]]]
            old = source.shadows[self.number] + origin[self.order[a]] * width
            memcpy(model.shadows[self.number] + self.order[a] * width, old, width * sizeof(double))
        for a in range(kept, size):
            old = self.products + (a - kept) * size
            for b in range(a + 1):
                gram[self.order[a] * size + self.order[b]] = old[b]
                gram[self.order[b] * size + self.order[a]] = old[b]
        if width and kept < size:
            self.cast_shadows(model, kept)

    cdef void cast_shadows(self, Model* model, int kept) noexcept nogil:
        """Takes what the background can mimic out of the stale terms' inner products."""
        cdef int size = model.terms + 1, width = self.background.size, a, b
        cdef const double* shadows = self.background.shadows
        cdef double* own = model.shadows[self.number]
        cdef double* gram = model.gram[self.number]
        self.work[0] += self.background.end_pass(size - kept) + 0.05 * (size - kept) * size * width
        for a in range(kept, size):
            memcpy(own + self.order[a] * width, shadows + (a - kept) * width, width * sizeof(double))
        fill(self.products, 0, (size - kept) * size)
        subtract_cross_products(shadows, size - kept, own, size, width, self.products, size)
        for a in range(kept, size):
            for b in range(a + 1):
                gram[self.order[a] * size + self.order[b]] += self.products[(a - kept) * size + self.order[b]]
                gram[self.order[b] * size + self.order[a]] = gram[self.order[a] * size + self.order[b]]

    cdef int pass_over_rows(self, const Model* model, const bint* is_stale, bint everything) noexcept nogil:
        """Puts the stale terms last in `order` and their inner products in `products`; returns how many are not."""
        cdef int slot[MAX_PARTS]
        cdef int size = model.terms + 1, count = model.fixed + 1, kept = 0, stale, position, term, rows
        cdef Py_ssize_t start
        for term in range(model.fixed):
            self.order[term] = term
        self.order[model.fixed] = model.terms
        for stale in range(2):
            kept = 0 if everything else count
            for position in range(model.parts):
                if is_stale[position] == stale:
                    slot[position] = count
                    for term in range(model.part[position].terms):
                        self.order[count] = model.part[position].first + term
                        count += 1
        if kept == size:
            return kept
        fill(self.products, 0, (size - kept) * size)
        self.background.begin_pass(size - kept)
        self.work[0] += self.rows.n * (0.5 * size + 0.3 * model.entries + 0.035 * (size - kept) * (size + kept))
        for start from 0 <= start < self.rows.n by BLOCK:
            if self.stop[0]:
                break
            rows = min(BLOCK, self.rows.n - start)
            self.design.load_indices(model, start, rows)
            self.design.fill_fixed(start, rows, self.block)
            self.rows.fill_target(start, rows, self.block + model.fixed * BLOCK)
            for position in range(model.parts):
                self.design.fill_part(model, &model.part[position], -1, rows, self.block + slot[position] * BLOCK)
            self.rows.whiten(self.block, size, start, rows)
            add_products(self.block, kept, size, rows, self.products)
            self.background.pass_over(self.block + kept * BLOCK, size - kept, start, rows)
        return kept

    cdef double factorise(self, const Model* model, int last) noexcept nogil:
        """The log evidence. Part number `last`, unless that is -1, goes last in the factor and has scale 1."""
        cdef int size = model.terms, count = model.fixed, turn, position, a, b
        cdef double precision = 1 / self.rows.variance, scale
        cdef const double* gram = model.gram[self.number]
        cdef const Part* part
        cdef const double* source
        cdef double* row
        for a in range(model.fixed):
            self.order[a], self.deviation[a] = a, sqrt(self.prior.fixed_variance) * (a < model.fixed - self.closed)
        for turn in range(model.parts + (last >= 0)):
            if turn != last:
                position = last if turn == model.parts else turn
                part = &model.part[position]
                scale = 1 if position == last else self.prior.scales[part.step]
                self.design.part_variances(part, self.deviation + count)
                for a in range(part.terms):
                    self.order[count], self.deviation[count] = part.first + a, sqrt(scale * self.deviation[count])
                    count += 1
        for a in range(size):
            source, row = gram + self.order[a] * (size + 1), self.factor + a * size
            for b in range(a + 1):
                row[b] = source[self.order[b]]
            product(row, self.deviation[a] * precision, row, self.deviation, a + 1)
            row[a] += 1
            self.projection[a] = source[size] * self.deviation[a] * precision
        self.work[0] += 2000 + size * size * (3 + 0.015 * size)
        if not cholesky(self.factor, size):
            return -INFINITY
        solve(self.factor, size, self.projection)
        return (
            self.rows.log_constant()
            - self.background.log_determinant
            - log_diagonal(self.factor, size, size)
            + 0.5 * (dot(self.projection, self.projection, size) - gram[size * (size + 2)] * precision)
        )

    cdef void solve_coefficients(self, const Model* model, Rng rng, double* out) noexcept nogil:
        """A posterior draw, or the mean if `rng` is None, for the model that was evaluated last."""
        cdef int a
        for a in range(model.terms):
            out[a] = self.projection[a] + (0 if rng is None else rng.normal())
        solve_transposed(self.factor, model.terms, out)
        product(out, 1, out, self.deviation, model.terms)

    cdef void solve_background(self, const Model* model, const double* others, Rng rng, double* out) noexcept nogil:
        """The same for the background's coefficients, given the others."""
        self.background.complete(model.shadows[self.number], model.terms, others, rng, out)

    cdef bint add_ladder(self, const Model* model, int position, double* out) noexcept nogil:
        """Adds the log evidence at each step of one part's scale. False if there is none.

        Given the other terms, the part has information S and score r. At scale s the evidence gains
        (s r'(I + s S)^-1 r - log det(I + s S)) / 2, which takes O(terms) once S is tridiagonal and r on an axis.
        """
        cdef double without = self.factorise(model, position), scale, pivot, pivots, log_pivots
        cdef int size = model.terms, terms = model.part[position].terms, first = size - terms, a, b, step
        cdef const double* corner = self.factor + first * (size + 1)
        cdef const double* tail = self.projection + first
        cdef double* bordered = self.products
        cdef double* diagonal = bordered + (terms + 1) ** 2
        cdef double* beside = diagonal + terms + 1
        if not without > -INFINITY:
            return False
        without += log_diagonal(corner, size, terms) - 0.5 * dot(tail, tail, terms)
        for a in range(terms):  # I + S = corner corner', and r = corner tail
            for b in range(a + 1):
                bordered[a * (terms + 1) + b] = dot(corner + a * size, corner + b * size, b + 1) - (a == b)
            bordered[terms * (terms + 1) + a] = dot(corner + a * size, tail, a + 1)
        bordered[terms * (terms + 2)] = 0
        tridiagonalise(bordered, terms + 1, diagonal, beside, beside + terms + 1)
        self.work[0] += 3000 + terms * terms * (10 + 0.3 * terms)
        for step in range(STEPS):
            scale, pivot, pivots, log_pivots = self.prior.scales[step], INFINITY, 1, 0
            for a in range(terms):
                pivot = max(1 + scale * diagonal[a] - ((scale * beside[a - 1]) ** 2 / pivot if a else 0), 1)
                pivots *= pivot
                if pivots > 1e200:
                    log_pivots, pivots = log_pivots + log(pivots), 1
            out[step] += without + 0.5 * (scale * beside[terms - 1] ** 2 / pivot - log_pivots - log(pivots))
        return True
