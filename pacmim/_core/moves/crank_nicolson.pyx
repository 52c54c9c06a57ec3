"""Moves one output's coefficients toward a draw from their prior, under the family's own likelihood.

Where classes are separated the likelihood is flat over a wide region, which a working regression crosses only in small
steps. This is a Crank-Nicolson step (Cotter, Roberts, Stuart and White, 2013), so the prior drops out of its ratio.
"""

from libc.math cimport exp, sqrt
from libc.string cimport memcpy

from ..model.output cimport Output
from ..model.structure cimport Model, Part
from ..numerics.vectors cimport add, affine, fill
from ..sizes cimport BLOCK, MAX_TERMS
from ..workspace cimport Workspace
from .move cimport Move

cdef double LOG_RANGE = 3  # of the steps' sizes, which end at a whole new draw


cdef class CrankNicolson(Move):
    cdef double* fitted
    cdef double change[MAX_TERMS]

    def __init__(self, Py_ssize_t rows):
        self.fitted, self.needs_coefficients = self.doubles(rows), True

    cdef void step(self, Workspace space) noexcept nogil:
        cdef void* output = space.output[space.rng.below(space.outputs)]
        cdef double* fitted = (<Output> output).rows.fitted
        cdef Py_ssize_t size = space.design.n * sizeof(double)
        cdef double before = space.family.log_likelihood(space.family.value)
        self.draw_change(space, (<Output> output).coefficients)
        memcpy(self.fitted, fitted, size)
        self.add_change(space, fitted)
        space.evidence.work += space.design.n * (60 * space.outputs + space.current.terms)
        if space.rng.accepts(self.target_power * (space.family.log_likelihood(space.family.value) - before)):
            add((<Output> output).coefficients, 1, self.change, space.current.terms)
            space.refit()
            self.acceptances += 1
        else:
            memcpy(fitted, self.fitted, size)

    cdef void draw_change(self, Workspace space, const double* coefficients) noexcept nogil:
        cdef const Model* model = space.current
        cdef const Part* part
        cdef double stride = exp(-LOG_RANGE * space.rng.uniform())
        cdef double* variances = self.change
        cdef int a
        fill(variances, space.prior.fixed_variance, model.fixed)
        for a in range(model.parts):
            part = &model.part[a]
            space.design.part_variances(part, variances + part.first)
            affine(variances + part.first, space.prior.scales[part.step], variances + part.first, 0, part.terms)
        for a in range(model.terms):
            self.change[a] = stride * sqrt(variances[a]) * space.rng.normal()
        add(self.change, sqrt(1 - stride * stride) - 1, coefficients, model.terms)

    cdef void add_change(self, Workspace space, double* fitted) noexcept nogil:
        cdef double values[BLOCK]
        cdef Py_ssize_t start
        cdef int rows
        for start from 0 <= start < space.design.n by BLOCK:
            rows = min(BLOCK, space.design.n - start)
            space.design.load_indices(space.current, start, rows)
            space.design.curves(space.current, self.change, rows, values)
            space.design.add_lines(space.current, self.change, rows, values)
            space.design.add_linear(self.change, start, rows, values)
            add(fitted + start, 1, values, rows)
