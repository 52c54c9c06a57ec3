"""Hamiltonian steps for the weights and all coefficients, in all outputs at once, under the family's own likelihood.

Where classes are nearly separated, a working regression takes steps far shorter than the posterior is wide.

The position has the weights, and then for each of the link's terms and each of the background's functions a coefficient
in every output. An index's weights v are its direction times a length whose square is Gamma(a, a). So v has the log
prior (2 a - size) log |v| - a |v|^2, and needs no constraint.
"""

from libc.math cimport INFINITY, ceil, log, sqrt
from libc.string cimport memcpy

from ..families.smooth cimport Smooth
from ..model.output cimport Output
from ..model.structure cimport Index, Model, Part
from ..numerics.linalg cimport solve, solve_transposed
from ..numerics.vectors cimport add, affine, dot, fill, product
from ..sizes cimport BLOCK, MAX_TERMS
from ..workspace cimport Workspace
from .move cimport Move

cdef double MOST_STEPS = 24
cdef double LEAST_SHAPE = 10


cpdef double length_shape(int size) noexcept nogil:
    """The a above."""
    return max(0.5 * size, LEAST_SHAPE)


cdef class Hamiltonian(Move):
    cdef int size, dense, first, end
    cdef int weights  # how many are in the position
    cdef bint turns
    cdef double stride, distance
    cdef const double* factor
    cdef const double* widths
    cdef double* position  # this and the next three have `size` entries
    cdef double* momentum
    cdef double* force
    cdef double* change
    cdef double* before  # this and the next two are outputs by rows
    cdef double* held  # the part of the fitted values that the position lacks
    cdef double* slopes
    cdef double* terms
    cdef double* coefficients  # of the link, outputs by MAX_TERMS
    cdef double precisions[MAX_TERMS]

    def __init__(self, factor, widths, functions, bint turns, double stride, double distance, shape):
        """The mass of the position's first entries is factor factor', and the others have these rough `widths`.

        Only the background's `functions`, a range, take part; and the weights only with `turns`, whose supports must
        then be held. The strides of one attempt add up to about `distance`. `shape` is outputs by rows.
        """
        self.factor, self.widths = <double*> self.hold(factor, float), <double*> self.hold(widths, float)
        self.dense, self.size = len(factor), len(factor) + len(widths)
        self.first, self.end, self.turns = functions.start, functions.stop, turns
        self.stride, self.distance = stride, distance
        self.position, self.momentum = self.doubles(self.size), self.doubles(self.size)
        self.force, self.change = self.doubles(self.size), self.doubles(self.size)
        cells = shape[0] * shape[1]
        self.before, self.held, self.slopes = self.doubles(cells), self.doubles(cells), self.doubles(cells)
        self.terms, self.coefficients = self.doubles(MAX_TERMS * BLOCK), self.doubles(shape[0] * MAX_TERMS)
        self.needs_coefficients = True

    cdef void step(self, Workspace space) noexcept nogil:
        cdef Model* model = space.propose()
        cdef Py_ssize_t n = space.design.n
        cdef int steps = <int> min(ceil(self.distance / self.stride), MOST_STEPS), a, c, _
        cdef double stride = self.stride * (0.4 + space.rng.uniform()), start, end = 0, kinetic
        if model.entries * self.turns + space.outputs * (model.terms + self.end - self.first) != self.size:
            return  # the mass is of another model
        self.read(space, model)
        for a in range(self.size):
            self.momentum[a] = space.rng.normal()
        kinetic, start = dot(self.momentum, self.momentum, self.size) / 2, self.find_force(space, model)
        for _ in range(steps):
            add(self.momentum, stride / 2, self.force, self.size)
            self.drift(stride)
            end = self.find_force(space, model)
            if not end > start - 1000:
                break
            add(self.momentum, stride / 2, self.force, self.size)
        space.evidence.work += steps * (
            n * space.outputs * (60 + 0.3 * (self.end - self.first) + model.terms * (2 + model.dim))
            + 0.25 * self.dense * self.dense
        )
        kinetic -= dot(self.momentum, self.momentum, self.size) / 2
        if end > start - 1000 and space.rng.accepts(self.target_power * (end - start) + self.proposal_power * kinetic):
            self.write(space, model)
            self.acceptances += 1
            return
        for c in range(space.outputs):
            memcpy((<Output> space.output[c]).rows.fitted, self.before + c * n, n * sizeof(double))

    cdef void read(self, Workspace space, Model* model) noexcept nogil:
        """Sets the position, the link's prior `precisions`, and what is `held`."""
        cdef Py_ssize_t n = space.design.n
        cdef const Index* index
        cdef const Part* part
        cdef double shape
        cdef int k, a, c
        self.weights = model.entries * self.turns
        for k in range(model.dim * self.turns):
            index, shape = &model.index[k], length_shape(model.index[k].size)
            shape = sqrt(space.rng.gamma(shape) / shape)
            affine(self.position + index.first, shape, model.weight + index.first, 0, index.size)
        self.exchange(space, model, False)
        fill(self.precisions, space.prior.fixed_variance, model.fixed)
        for k in range(model.parts):
            part = &model.part[k]
            space.design.part_variances(part, self.precisions + part.first)
            for a in range(part.first, part.first + part.terms):
                self.precisions[a] *= space.prior.scales[part.step]
        for a in range(model.terms):
            self.precisions[a] = 1 / self.precisions[a]
        fill(self.held, 0, space.outputs * n)
        for c in range(space.outputs):
            memcpy(self.before + c * n, (<Output> space.output[c]).rows.fitted, n * sizeof(double))
        self.place(space, model)
        for c in range(space.outputs):
            affine(self.held + c * n, -1, (<Output> space.output[c]).rows.fitted, 0, n)
        add(self.held, 1, self.before, space.outputs * n)

    cdef void exchange(self, Workspace space, const Model* model, bint back) noexcept nogil:
        """Copies the chain's coefficients to the position, or back."""
        cdef double* own
        cdef double* mine = self.position + self.weights
        cdef int a, c
        for a in range(model.terms + self.end - self.first):
            for c in range(space.outputs):
                if a < model.terms:
                    own = (<Output> space.output[c]).coefficients + a
                else:
                    own = (<Output> space.output[c]).background.coefficients + self.first + a - model.terms
                own[0] = mine[0] = mine[0] if back else own[0]
                mine += 1

    cdef void write(self, Workspace space, Model* model) noexcept nogil:
        cdef double* weights
        cdef int k, size
        for k in range(model.dim * self.turns):
            weights, size = model.weight + model.index[k].first, model.index[k].size
            affine(weights, dot(weights, weights, size) ** -0.5, weights, 0, size)
            space.design.standardise(model, k)
        self.exchange(space, model, True)
        space.accept()
        space.refit()

    cdef void drift(self, double stride) noexcept nogil:
        cdef int dense = self.dense
        memcpy(self.change, self.momentum, dense * sizeof(double))
        solve_transposed(self.factor, dense, self.change)
        product(self.change + dense, 1, self.momentum + dense, self.widths, self.size - dense)
        add(self.position, stride, self.change, self.size)

    cdef bint place(self, Workspace space, Model* model) noexcept nogil:
        """Brings the model and the fitted values to the position. False if an index is constant there."""
        cdef const double* values = (<Output> space.output[0]).background.values
        cdef const double* own = self.position + self.weights
        cdef Py_ssize_t n = space.design.n, start
        cdef int outputs = space.outputs, rows, a, c
        cdef double* fitted
        memcpy(model.weight, self.position, self.weights * sizeof(double))
        for a in range(model.dim * self.turns):
            if not space.design.standardise(model, a):
                return False
        for start from 0 <= start < n by BLOCK:
            rows = self.fill_terms(space, model, start)
            for c in range(outputs):
                fitted = (<Output> space.output[c]).rows.fitted + start
                memcpy(fitted, self.held + c * n + start, rows * sizeof(double))
                for a in range(model.terms):
                    self.coefficients[c * MAX_TERMS + a] = own[a * outputs + c]
                    add(fitted, own[a * outputs + c], self.terms + a * BLOCK, rows)
        own += model.terms * outputs
        for a in range(self.end - self.first):
            for c in range(outputs):
                add((<Output> space.output[c]).rows.fitted, own[a * outputs + c], values + (self.first + a) * n, n)
        return True

    cdef int fill_terms(self, Workspace space, const Model* model, Py_ssize_t start) noexcept nogil:
        """Of a block of rows. Returns how many it has."""
        cdef int rows = min(BLOCK, space.design.n - start), position
        space.design.load_indices(model, start, rows)
        space.design.fill_fixed(start, rows, self.terms)
        for position in range(model.parts):
            space.design.fill_part(
                model, &model.part[position], -1, rows, self.terms + model.part[position].first * BLOCK
            )
        return rows

    cdef double find_force(self, Workspace space, Model* model) noexcept nogil:
        """The log posterior's gradient, where the mass is the identity. Returns the log posterior."""
        if not self.place(space, model):
            return -INFINITY
        cdef const double* values = (<Output> space.output[0]).background.values
        cdef const double* own = self.position + self.weights
        cdef double* force = self.force + self.weights
        cdef double result = (<Smooth> space.family).find_slopes(self.slopes), precision
        cdef Py_ssize_t n = space.design.n, start
        cdef int outputs = space.outputs, rows, a, c, at
        fill(self.force, 0, self.size)
        fill(self.change, 0, self.weights)
        for start from 0 <= start < n by BLOCK:
            rows = self.fill_terms(space, model, start)
            for a in range(model.terms):
                for c in range(outputs):
                    force[a * outputs + c] += dot(self.terms + a * BLOCK, self.slopes + c * n + start, rows)
            for a in range(model.dim * self.turns):
                self.pull_on_weights(space, model, a, start, rows)
        for a in range(model.terms + self.end - self.first):
            precision = self.precisions[a] if a < model.terms else 1
            for c in range(outputs):
                at = a * outputs + c
                if a >= model.terms:
                    force[at] = dot(values + (self.first + a - model.terms) * n, self.slopes + c * n, n)
                force[at] -= precision * own[at]
                result -= precision * own[at] * own[at] / 2
        for a in range(model.dim * self.turns):
            result += self.settle_weights(&model.index[a])
        solve(self.factor, self.dense, self.force)
        product(self.force + self.dense, 1, self.force + self.dense, self.widths, self.size - self.dense)
        return result

    cdef void pull_on_weights(
        self, Workspace space, const Model* model, int k, Py_ssize_t start, int rows
    ) noexcept nogil:
        """From a block of rows, as if the index's scale were fixed. `change` gathers the weights' pull on that."""
        cdef const Index* index = &model.index[k]
        cdef const double* values
        cdef double slope[BLOCK]
        cdef double pull[BLOCK]
        cdef Py_ssize_t n = space.design.n
        cdef int c, entry
        fill(pull, 0, rows)
        for c in range(space.outputs):
            space.design.slope(model, k, self.coefficients + c * MAX_TERMS, rows, slope)
            product(slope, 1, slope, self.slopes + c * n + start, rows)
            add(pull, 1, slope, rows)
        for entry in range(index.first, index.first + index.size):
            values = space.design.column(model.column[entry], index.is_transformed) + start
            self.force[entry] += index.inverse_sd * dot(values, pull, rows)
            self.change[entry] += index.inverse_sd * dot(values, space.design.z + k * BLOCK, rows) / n

    cdef double settle_weights(self, const Index* index) noexcept nogil:
        """Completes the force on one index's weights, and returns their log prior."""
        cdef const double* weights = self.position + index.first
        cdef double* force = self.force + index.first
        cdef double shape = length_shape(index.size), squares = dot(weights, weights, index.size)
        add(force, -dot(force, weights, index.size), self.change + index.first, index.size)
        add(force, (2 * shape - index.size) / squares - 2 * shape, weights, index.size)
        return (shape - 0.5 * index.size) * log(squares) - shape * squares
