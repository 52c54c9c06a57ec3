"""Draws from the Gaussian approximation to the weights and coefficients of the current model."""

from libc.math cimport sqrt

from ..numerics.linalg cimport solve_transposed
from ..model.output cimport Output
from ..model.structure cimport Model
from ..sizes cimport MAX_BACKGROUND, MAX_DIM, MAX_OPEN
from ..trace cimport Trace
from ..numerics.vectors cimport add, fill, product
from ..workspace cimport Workspace


def draws_around_mode(Workspace space, int count, double stiffness=0):
    """After `Editor.draw`, whose coefficients it overwrites. `stiffness` adds to the weights' prior precision.

    Indices too large to linearise keep their weights. The rows have no groups.
    """
    cdef Trace trace = space.blank_trace(count)
    cdef double mode[MAX_OPEN]
    cdef double change[MAX_OPEN]
    cdef int opened, c, _
    with nogil:
        opened = space.linear.count if linearise(space, stiffness) else 0
        if opened:
            space.tangent.draw(None, 1, mode)
        for _ in range(count):
            if opened:
                space.tangent.draw(space.rng, 1, change)
                add(change, -1, mode, opened)
            for c in range(space.outputs):
                draw_given_weights(space, <Output> space.output[c], change, opened)
            shift_weights(space, space.propose(), change, opened)
            trace.write(space.proposal, &space.values)
    return trace.draws()


cdef void draw_given_weights(Workspace space, Output output, const double* change, int opened) noexcept nogil:
    cdef double shift[MAX_BACKGROUND]
    cdef double* coefficients = output.coefficients
    cdef int terms = space.current.terms, width = output.background.size, a
    for a in range(terms):
        coefficients[a] = output.projection[a] + space.rng.normal()
    for a in range(opened):
        add(coefficients, -change[a], space.linear.cross[output.number] + a * space.linear.stride, terms)
    solve_transposed(output.factor, terms, coefficients)
    product(coefficients, 1, coefficients, output.deviation, terms)
    output.solve_background(space.current, coefficients, space.rng, output.background.coefficients)
    if width and opened:
        fill(shift, 0, width)
        for a in range(opened):
            add(shift, -change[a], output.background.shadows + a * width, width)
        solve_transposed(output.background.factor, width, shift)
        add(output.background.coefficients, 1, shift, width)


cdef bint linearise(Workspace space, double stiffness) noexcept nogil:
    cdef const Model* model = space.current
    cdef bint is_in[MAX_OPEN]
    cdef double ridge[MAX_DIM]
    cdef int k, entry, block
    space.evidence.evaluate(space.current)
    space.linear.close()
    for k in range(model.dim):
        ridge[k] = model.index[k].ridge + stiffness
        for entry in range(model.index[k].first, model.index[k].first + model.index[k].size):
            block = space.prior.block_of[model.column[entry]]
            if space.prior.block_start[block] == model.column[entry]:
                if not space.linear.open(k, block):
                    return False
                is_in[space.linear.items - 1] = True
    if not model.dim:
        return False
    space.linear.compute(model)
    return space.tangent.prepare(is_in, ridge)


cdef void shift_weights(Workspace space, Model* model, const double* change, int opened) noexcept nogil:
    """Leaves each index's scale as it is, to first order."""
    cdef double squares
    cdef int k, entry
    add(model.weight, 1, change, opened)
    for k in range(model.dim):
        squares = 0
        for entry in range(model.index[k].first, model.index[k].first + model.index[k].size):
            squares += model.weight[entry] ** 2
        for entry in range(model.index[k].first, model.index[k].first + model.index[k].size):
            model.weight[entry] /= sqrt(squares)
        model.index[k].inverse_sd *= sqrt(squares)
