"""The current model, linearised on some rows."""

from typing import NamedTuple

import numpy as np

from ..model.output cimport Output
from ..model.design cimport Design
from ..numerics.memory cimport Owner
from ..model.structure cimport Model
from ..sizes cimport BLOCK, MAX_TERMS
from ..numerics.vectors cimport affine
from ..workspace cimport Workspace

Span = NamedTuple("Span", [(name, np.ndarray) for name in ("terms", "values", "slopes", "deviations")])


def span(Workspace space, columns, int number):
    """By rows, in one output: the terms times their prior `deviations`, the indices, and the link's slopes."""
    cdef Owner scratch = Owner()
    cdef Design design = Design(columns, True)
    cdef Output output = space.evidence.outputs[number]
    cdef const Model* model = space.current
    cdef double coefficients[MAX_TERMS]
    cdef double* block = space.evidence.block
    cdef Py_ssize_t n = design.n, start
    cdef int rows, position, a, k
    result = Span(np.empty((model.terms, n)), np.empty((model.dim, n)), np.empty((model.dim, n)), np.empty(model.terms))
    cdef double* terms = <double*> scratch.hold(result.terms, float)
    cdef double* values = <double*> scratch.hold(result.values, float)
    cdef double* slopes = <double*> scratch.hold(result.slopes, float)
    space.evidence.evaluate(space.current)
    output.solve_coefficients(model, None, coefficients)
    result.deviations[:] = <double[:model.terms]> output.deviation
    for start from 0 <= start < n by BLOCK:
        rows = min(BLOCK, n - start)
        design.load_indices(model, start, rows)
        design.fill_fixed(start, rows, block)
        for position in range(model.parts):
            design.fill_part(model, &model.part[position], -1, rows, block + model.part[position].first * BLOCK)
        for a in range(model.terms):
            affine(terms + a * n + start, output.deviation[a], block + a * BLOCK, 0, rows)
        for k in range(model.dim):
            design.index_values(model, k, start, rows, values + k * n + start)
            design.slope(model, k, coefficients, rows, slopes + k * n + start)
    return result
