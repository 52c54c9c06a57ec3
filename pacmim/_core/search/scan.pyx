"""Score statistics for adding each block to an index, as if the columns were uncorrelated."""

import numpy as np

from ..numerics.memory cimport Owner
from ..model.output cimport Output
from ..model.structure cimport Model
from ..sizes cimport BLOCK, MAX_BACKGROUND, MAX_DIM
from ..numerics.vectors cimport add, dot, fill, product


cdef void scan(Workspace space, const int* indices, int count, double* out) noexcept nogil:
    """out[i, j] is the z statistic of column j for index indices[i]. The current model was evaluated last."""
    cdef double information[MAX_DIM]
    cdef int p = space.prior.block_start[space.prior.blocks], i, j
    fill(out, 0, count * p)
    fill(information, 0, count)
    for i in range(space.outputs):
        add_scores(space, <Output> space.output[i], indices, count, out, information)
    for i in range(count):
        for j in range(p):
            out[i * p + j] /= (information[i] + 1e-300) ** 0.5


cdef void add_scores(
    Workspace space, Output output, const int* indices, int count, double* out, double* information
) noexcept nogil:
    cdef const Model* model = space.current
    cdef double* coefficients = space.linear.coefficients
    cdef double* residual = space.evidence.block
    cdef double* slope
    cdef double smooth[MAX_BACKGROUND]
    cdef int p = space.prior.block_start[space.prior.blocks], rows, i, j
    cdef Py_ssize_t start
    output.solve_coefficients(model, None, coefficients)
    output.solve_background(model, coefficients, None, smooth)
    space.evidence.work += output.rows.n * (1.5 * model.terms + 0.3 * count * p)
    for start from 0 <= start < output.rows.n by BLOCK:
        if space.evidence.stop[0]:
            return
        rows = min(BLOCK, output.rows.n - start)
        space.design.load_indices(model, start, rows)
        space.design.curves(model, coefficients, rows, residual + BLOCK)
        space.design.add_lines(model, coefficients, rows, residual + BLOCK)
        space.design.add_linear(coefficients, start, rows, residual + BLOCK)
        output.background.add_fit(smooth, start, rows, residual + BLOCK)
        output.rows.fill_target(start, rows, residual)
        add(residual, -1, residual + BLOCK, rows)
        for i in range(count):
            space.design.slope(model, indices[i], coefficients, rows, residual + (i + 1) * BLOCK)
        output.rows.whiten(residual, count + 1, start, rows)
        for i in range(count):
            slope = residual + (i + 1) * BLOCK
            information[i] += dot(slope, slope, rows) / output.rows.variance
            product(slope, 1 / output.rows.variance, slope, residual, rows)
        for j in range(p):
            for i in range(count):
                out[i * p + j] += dot(
                    residual + (i + 1) * BLOCK,
                    space.design.column(j, model.index[indices[i]].is_transformed) + start,
                    rows,
                )


def column_scores(Workspace space):
    """Indices by columns."""
    cdef Owner scratch = Owner()
    cdef int* indices = <int*> scratch.hold(np.arange(MAX_DIM), np.intc)
    result = np.zeros((space.current.dim, space.prior.block_start[space.prior.blocks]))
    cdef double* out = <double*> scratch.hold(result, float)
    with nogil:
        space.evidence.evaluate(space.current)
        scan(space, indices, space.current.dim, out)
    return result
