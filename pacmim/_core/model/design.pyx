"""From columns to indices, and from indices to the link's terms, a block of rows at a time."""

from libc.math cimport INFINITY, sqrt

import numpy as np

from ..bases.shapes import catalogue

from ..bases.basis cimport Basis
from .structure cimport Index, place_in
from ..sizes cimport BLOCK, MAX_DIM, MAX_SHAPE, MAX_TERMS
from ..numerics.vectors cimport add, affine, clip, dot, fill, product, widen

cdef double LEAST_VARIANCE = 1e-10  # of an index whose columns cancel


cdef inline bint is_line(const Part* part) noexcept nogil:
    return part.order == 1 and part.terms == 1


cdef class Design(Owner):
    def __init__(self, columns, bint is_training, reference=None):
        self.n, self.fixed, self.is_training = columns.values.shape[1], len(columns.fixed), is_training
        self.values = <double*> self.hold(columns.values, float)
        self.reference = self.values if reference is None else <double*> self.hold(reference, float)
        self.fixed_values = <double*> self.hold(columns.fixed, float)
        self.level = <double*> self.hold(columns.level, float)
        self.transformed_form = <int*> self.hold(columns.transformed_form, np.intc)
        shapes = catalogue()  # cached, so its bases outlive this object
        self.bases = <void**> self.allocate(len(shapes) * sizeof(void*))
        for position, shape in enumerate(shapes):
            basis = shape.basis
            self.bases[position] = <void*> basis
        self.z, self.terms = self.doubles(MAX_DIM * BLOCK), self.doubles(MAX_TERMS * BLOCK)
        self.factors = self.doubles(MAX_SHAPE * BLOCK)

    cdef const double* column(self, int j, bint is_transformed) noexcept nogil:
        return self.values + self.n * (self.transformed_form[j] if is_transformed else j)

    cdef bint lay_out(self, Model* model) noexcept nogil:
        """Gives each part its place among the coefficients. False if they are too many."""
        cdef Part* part
        cdef int position, place
        model.terms = model.fixed
        for position in range(model.parts):
            part = &model.part[position]
            part.first, part.terms = model.terms, 1
            for place in range(part.order):
                part.terms *= (<Basis> self.bases[part.shape[place]]).terms
            model.terms += part.terms
        return model.terms <= MAX_TERMS

    cdef void index_values(self, const Model* model, int k, Py_ssize_t start, int rows, double* out) noexcept nogil:
        cdef const Index* index = &model.index[k]
        cdef const double* values
        cdef int entry
        for entry in range(index.first, index.first + index.size):
            values = self.column(model.column[entry], index.is_transformed) + start
            if entry == index.first:
                affine(out, model.weight[entry] * index.inverse_sd, values, 0, rows)
            else:
                add(out, model.weight[entry] * index.inverse_sd, values, rows)

    cdef bint standardise(self, Model* model, int k) noexcept nogil:
        """Finds the scale and range of index k, whose mean is 0 as its columns' are. False if it is constant."""
        cdef Index* index = &model.index[k]
        cdef double squares = 0, low = INFINITY, high = -INFINITY
        cdef Py_ssize_t start
        cdef int rows
        cdef const double* values = self.values
        index.inverse_sd, self.values = 1, self.reference
        for start from 0 <= start < self.n by BLOCK:
            rows = min(BLOCK, self.n - start)
            self.index_values(model, k, start, rows, self.z)
            squares += dot(self.z, self.z, rows)
            widen(self.z, rows, &low, &high)
        index.inverse_sd, self.values = sqrt(self.n / squares), values
        index.low, index.high = low * index.inverse_sd, high * index.inverse_sd
        return squares > LEAST_VARIANCE * self.n

    cdef void load_indices(self, const Model* model, Py_ssize_t start, int rows) noexcept nogil:
        """Sets the rows that `fill_part`, `curves`, `add_lines` and `slope` work on."""
        cdef int k
        for k in range(model.dim):
            self.index_values(model, k, start, rows, self.z + k * BLOCK)

    cdef void fill_fixed(self, Py_ssize_t start, int rows, double* out) noexcept nogil:
        cdef int j
        for j in range(self.fixed):
            affine(out + j * BLOCK, 1, self.fixed_values + j * self.n + start, 0, rows)

    cdef void fill_part(self, const Model* model, const Part* part, int sloped, int rows, double* out) noexcept nogil:
        """The part's terms, the first member varying fastest; or their slopes in member number `sloped`, if not -1."""
        cdef double held[BLOCK]
        cdef const double* z
        cdef const Index* index
        cdef double* target
        cdef double reach
        cdef int place, size, a, b, done = 1
        for place in range(part.order):
            size = (<Basis> self.bases[part.shape[place]]).terms
            z, target = self.z + part.member[place] * BLOCK, self.factors if place else out
            if not self.is_training:
                # Past the data, a basis is followed for a share of the range that falls with its size, then held.
                index = &model.index[part.member[place]]
                reach = (index.high - index.low) * (1 if is_line(part) else 0.5 / size)
                clip(held, z, index.low - reach, index.high + reach, rows)
                z = held
            if place == sloped:
                (<Basis> self.bases[part.shape[place]]).slopes(z, rows, target)
            else:
                (<Basis> self.bases[part.shape[place]]).values(z, rows, target)
            if place:
                for b in reversed(range(size)):  # the last to be overwritten are the first `done`
                    for a in range(done):
                        product(out + (b * done + a) * BLOCK, 1, out + a * BLOCK, target + b * BLOCK, rows)
            done *= size

    cdef void part_variances(self, const Part* part, double* out) noexcept nogil:
        """The prior variances of the part's coefficients at scale 1."""
        cdef const double* variance
        cdef int place, size, a, b, done = 1
        out[0] = 1
        for place in range(part.order):
            size = (<Basis> self.bases[part.shape[place]]).terms
            variance = (<Basis> self.bases[part.shape[place]]).variance
            for b in reversed(range(size)):
                for a in range(done):
                    out[b * done + a] = out[a] * variance[b]
            done *= size

    cdef void curves(self, const Model* model, const double* coefficients, int rows, double* out) noexcept nogil:
        """The intercept, and the parts that are not straight lines."""
        cdef const Part* part
        cdef int position, term
        fill(out, coefficients[0], rows)
        for position in range(model.parts):
            part = &model.part[position]
            if not is_line(part):
                self.fill_part(model, part, -1, rows, self.terms)
                for term in range(part.terms):
                    add(out, coefficients[part.first + term], self.terms + term * BLOCK, rows)

    cdef void add_lines(self, const Model* model, const double* coefficients, int rows, double* out) noexcept nogil:
        """The rest of g."""
        cdef int position
        for position in range(model.parts):
            if is_line(&model.part[position]):
                self.fill_part(model, &model.part[position], -1, rows, self.terms)
                add(out, coefficients[model.part[position].first], self.terms, rows)

    cdef void slope(self, const Model* model, int k, const double* coefficients, int rows, double* out) noexcept nogil:
        """The derivative of g in index k."""
        cdef const Part* part
        cdef int position, term
        fill(out, 0, rows)
        for position in range(model.parts):
            part = &model.part[position]
            if place_in(part, k) >= 0:
                self.fill_part(model, part, place_in(part, k), rows, self.terms)
                for term in range(part.terms):
                    add(out, coefficients[part.first + term], self.terms + term * BLOCK, rows)

    cdef void add_linear(self, const double* coefficients, Py_ssize_t start, int rows, double* out) noexcept nogil:
        cdef int j
        for j in range(1, self.fixed):
            add(out, coefficients[j], self.fixed_values + j * self.n + start, rows)
