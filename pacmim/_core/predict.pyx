"""Stored draws, evaluated on new rows."""

import numpy as np

from .model.design cimport Design
from .numerics.memory cimport Owner
from .model.structure cimport Model
from .sizes cimport BLOCK
from .tape cimport Measures, Tape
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


def predictor(Tape tape, columns, chosen):
    """The link plus the linear terms, as chosen draws by rows."""
    cdef Owner scratch = Owner()
    cdef Design design = Design(columns, False)
    cdef Model* model = <Model*> scratch.allocate(sizeof(Model))
    cdef const long long* draws = <long long*> scratch.hold(np.arange(tape.length)[chosen], np.int64)
    cdef Py_ssize_t count = len(chosen), s, start
    cdef const double* coefficients
    cdef Measures measures
    cdef int rows
    result = np.empty((count, design.n))
    cdef double* out = <double*> scratch.hold(result, float)
    model.fixed = design.fixed
    with nogil:
        for s in range(count):
            coefficients = tape.read(draws[s], model, &measures)
            design.lay_out(model)
            for start from 0 <= start < design.n by BLOCK:
                rows = min(BLOCK, design.n - start)
                design.load_indices(model, start, rows)
                bounded_link(design, model, coefficients, &measures, rows, out + s * design.n + start)
                design.add_linear(coefficients, start, rows, out + s * design.n + start)
    return result


def link(Tape tape, Py_ssize_t draw, indices):
    """One draw's link, where `indices` is a `Columns` whose values are those of the indices."""
    cdef Owner scratch = Owner()
    cdef Design design = Design(indices, False)
    cdef Model* model = <Model*> scratch.allocate(sizeof(Model))
    cdef Measures measures
    cdef const double* coefficients = tape.read(range(tape.length)[draw], model, &measures)
    cdef Py_ssize_t start
    cdef int rows, k
    if len(indices.values) != model.dim:
        raise ValueError(f"the draw has {model.dim} indices, not {len(indices.values)}")
    result = np.empty(design.n)
    cdef double* out = <double*> scratch.hold(result, float)
    model.fixed = design.fixed
    design.lay_out(model)
    for start from 0 <= start < design.n by BLOCK:
        rows = min(BLOCK, design.n - start)
        for k in range(model.dim):
            affine(design.z + k * BLOCK, 1, design.column(k, False) + start, 0, rows)
        bounded_link(design, model, coefficients, &measures, rows, out + start)
    return result
