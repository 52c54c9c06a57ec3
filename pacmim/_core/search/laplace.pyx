"""Draws from the Gaussian approximation to the weights and coefficients of the current model."""

from libc.math cimport sqrt

from ..numerics.linalg cimport solve_transposed
from ..model.structure cimport Model
from ..sizes cimport MAX_BACKGROUND, MAX_DIM, MAX_OPEN, MAX_TERMS
from ..tape cimport Tape
from ..numerics.vectors cimport add, fill, product
from ..workspace cimport Workspace


def draws_around_mode(Workspace space, int count):
    """After `Editor.draw`. Indices too large to linearise keep their weights."""
    cdef Tape tape = space.blank_tape(count)
    cdef double mode[MAX_OPEN]
    cdef double change[MAX_OPEN]
    cdef double coefficients[MAX_TERMS]
    cdef double smooth[MAX_BACKGROUND]
    cdef double shift[MAX_BACKGROUND]
    cdef int terms = space.current.terms, width = space.background.size, opened, a, _
    with nogil:
        opened = space.linear.count if linearise(space) else 0
        if opened:
            space.tangent.draw(None, 1, mode)
        for _ in range(count):
            if opened:
                space.tangent.draw(space.rng, 1, change)
                add(change, -1, mode, opened)
            for a in range(terms):
                coefficients[a] = space.evidence.projection[a] + space.rng.normal()
            for a in range(opened):
                add(coefficients, -change[a], space.linear.cross + a * space.linear.stride, terms)
            solve_transposed(space.evidence.factor, terms, coefficients)
            product(coefficients, 1, coefficients, space.evidence.deviation, terms)
            space.background.complete(space.current, coefficients, space.rng, smooth)
            if width and opened:
                fill(shift, 0, width)
                for a in range(opened):
                    add(shift, -change[a], space.background.shadows + a * width, width)
                solve_transposed(space.background.factor, width, shift)
                add(smooth, 1, shift, width)
            shift_weights(space, space.propose(), change, opened)
            tape.write(space.proposal, coefficients, space.family.value, smooth, &space.measures)
    return tape.draws()


cdef bint linearise(Workspace space) noexcept nogil:
    cdef const Model* model = space.current
    cdef bint is_in[MAX_OPEN]
    cdef double ridge[MAX_DIM]
    cdef int k, entry, block
    space.evidence.evaluate(space.current)
    space.linear.close()
    for k in range(model.dim):
        ridge[k] = model.index[k].ridge
        for entry in range(model.index[k].first, model.index[k].first + model.index[k].size):
            block = space.prior.block_of[model.column[entry]]
            if space.prior.block_start[block] == model.column[entry]:
                if space.linear.count + space.prior.width(block) > MAX_OPEN:
                    return False
                is_in[space.linear.items] = space.linear.open(k, block)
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
