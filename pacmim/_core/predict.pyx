"""Stored draws, evaluated on new rows."""

import numpy as np

from .model.design cimport Design
from .numerics.memory cimport Owner
from .model.structure cimport Model
from .sizes cimport BLOCK, MAX_TERMS
from .trace cimport Measures, Trace
from .numerics.vectors cimport affine, clip


cdef void bounded_link(
    Design design, const Model* model, const double* coefficients, const Measures* measures, int rows, double* out
) noexcept nogil:
    """The curves leave the range that they had in training by up to half of it, and less the noisier the data."""
    cdef double width = measures.curve_high - measures.curve_low
    cdef double margin = 0.5 * width**3 / (width**2 + (20 * measures.noise) ** 2) if width else 0
    design.curves(model, coefficients, rows, out)
    clip(out, out, measures.curve_low - margin, measures.curve_high + margin, rows)
    design.add_lines(model, coefficients, rows, out)


def predictor(Trace trace, columns, chosen):
    """The link plus the linear terms, as chosen draws by outputs by rows."""
    cdef Owner scratch = Owner()
    cdef Design design = Design(columns, False)
    cdef Model* model = <Model*> scratch.allocate(sizeof(Model))
    cdef const long long* draws = <long long*> scratch.hold(np.arange(trace.length)[chosen], np.int64)
    cdef Py_ssize_t count = len(chosen), s, start
    cdef double* coefficients = scratch.doubles(trace.outputs * MAX_TERMS)
    cdef double* block
    cdef Measures measures
    cdef int rows, c
    result = np.empty((count, trace.outputs, design.n))
    cdef double* out = <double*> scratch.hold(result, float)
    model.fixed = design.fixed
    with nogil:
        for s in range(count):
            trace.read_link(draws[s], model, coefficients, &measures)
            design.lay_out(model)
            for start from 0 <= start < design.n by BLOCK:
                rows = min(BLOCK, design.n - start)
                design.load_indices(model, start, rows)
                for c in range(trace.outputs):
                    block = out + (s * trace.outputs + c) * design.n + start
                    bounded_link(design, model, coefficients + c * MAX_TERMS, &measures, rows, block)
                    design.add_linear(coefficients + c * MAX_TERMS, start, rows, block)
    return result


def link(Trace trace, Py_ssize_t draw, indices):
    """One draw's link, as outputs by rows, where `indices` is a `Columns` whose values are those of the indices."""
    cdef Owner scratch = Owner()
    cdef Design design = Design(indices, False)
    cdef Model* model = <Model*> scratch.allocate(sizeof(Model))
    cdef Measures measures
    cdef double* coefficients = scratch.doubles(trace.outputs * MAX_TERMS)
    cdef Py_ssize_t start
    cdef int rows, k
    trace.read_link(range(trace.length)[draw], model, coefficients, &measures)
    if len(indices.values) != model.dim:
        raise ValueError(f"the draw has {model.dim} indices, not {len(indices.values)}")
    result = np.empty((trace.outputs, design.n))
    cdef double* out = <double*> scratch.hold(result, float)
    model.fixed = design.fixed
    design.lay_out(model)
    for start from 0 <= start < design.n by BLOCK:
        rows = min(BLOCK, design.n - start)
        for k in range(model.dim):
            affine(design.z + k * BLOCK, 1, design.column(k, False) + start, 0, rows)
        for k in range(trace.outputs):
            bounded_link(design, model, coefficients + k * MAX_TERMS, &measures, rows, out + k * design.n + start)
    return result
