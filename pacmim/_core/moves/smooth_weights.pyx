"""Redraws smooth weights from the linearised model.

Given a level of roughness and a precision, their prior is Gaussian. Both are drawn given the present weights. A bold
move then changes them for one index, so that they move as if the weights were integrated out.
"""

from libc.math cimport INFINITY, exp, log
from libc.string cimport memcpy

from ..model.structure cimport Model
from ..model.weight_priors cimport Smooth
from ..sizes cimport MAX_DIM, MAX_OPEN
from ..workspace cimport Workspace
from .move cimport Move

cdef double CHANGE_SHARE = 0.6


cdef class SmoothWeights(Move):
    cdef bint all_indices
    cdef double boldness
    cdef bint all_in[MAX_DIM]
    cdef double no_ridge[MAX_DIM]
    cdef int level[2][MAX_DIM]  # by item: now, and in the proposal
    cdef double precision[2][MAX_DIM]  # of the weights that give the index variance 1
    cdef double weights[2][MAX_OPEN]

    def __init__(self, bint all_indices, double boldness=1):
        self.all_indices, self.boldness = all_indices, boldness
        for item in range(MAX_DIM):
            self.all_in[item] = True

    cdef void step(self, Workspace space) noexcept nogil:
        if not (self.open_indices(space) and self.draw_roughness(space)):
            return
        space.evidence.evaluate(space.current)
        if not self.linearise(space, space.current, 1):
            return
        memcpy(self.weights[0], space.linear.weight, space.linear.count * sizeof(double))
        space.tangent.draw(space.rng, self.boldness, self.weights[1])
        cdef double forward = space.tangent.log_density(self.weights[1], self.boldness)
        if not space.linear.write_weights(space.propose(), self.all_in, self.weights[1]):
            return
        cdef double gain = self.gain(space)
        if gain > -INFINITY and forward > -INFINITY and self.linearise(space, space.proposal, 0):
            forward += self.log_chance(space, space.current, 0) - self.log_chance(space, space.proposal, 1)
            self.decide(space, gain, space.tangent.log_density(self.weights[0], self.boldness) - forward)

    cdef bint open_indices(self, Workspace space) noexcept nogil:
        cdef const Model* model = space.current
        cdef int found[MAX_DIM]
        cdef int count = 0, k
        for k in range(model.dim):
            if space.prior.is_smooth[space.prior.role(model, k)] and model.index[k].size > 1:
                found[count] = k
                count += 1
        if count and not self.all_indices:
            found[0], count = found[space.rng.below(count)], 1
        space.linear.close()
        for k in range(count):
            if not space.linear.open(found[k], space.prior.block_of[model.column[model.index[found[k]].first]]):
                return False
        return count > 0

    cdef void* prior_of(self, Workspace space, int i) noexcept nogil:
        return space.prior.weight_prior[space.prior.role_of[space.linear.item[i].block]]

    cdef double roughness(self, Workspace space, const Model* model, int i, int side) noexcept nogil:
        cdef int k = space.linear.item[i].index
        cdef const double* weights = model.weight + model.index[k].first
        cdef double of_direction = (<Smooth> self.prior_of(space, i)).roughness(weights, self.level[side][i])
        return of_direction * model.index[k].inverse_sd ** 2

    cdef bint draw_roughness(self, Workspace space) noexcept nogil:
        """False if the proposal's is off the grid."""
        cdef const Model* model = space.current
        cdef const double* weights
        cdef int i
        for i in range(space.linear.items):
            weights = model.weight + model.index[space.linear.item[i].index].first
            self.level[0][i] = (<Smooth> self.prior_of(space, i)).draw_level(space.rng, weights)
            self.precision[0][i] = space.rng.gamma(0.5 * space.linear.item[i].width)
            self.precision[0][i] *= 2 / self.roughness(space, model, i, 0)
            self.level[1][i], self.precision[1][i] = self.level[0][i], self.precision[0][i]
        if self.boldness < 1 or space.rng.uniform() > CHANGE_SHARE:
            return True
        i = space.rng.below(space.linear.items)
        self.level[1][i] += space.rng.below(5) - 2
        self.precision[1][i] *= exp(0.5 * space.rng.normal())
        return 0 <= self.level[1][i] < (<Smooth> self.prior_of(space, i)).levels

    cdef double log_chance(self, Workspace space, const Model* model, int side) noexcept nogil:
        """Of the levels and the logarithms of the precisions, given the model's weights."""
        cdef double result = 0, half
        cdef void* own
        cdef int i, width
        for i in range(space.linear.items):
            own, width = self.prior_of(space, i), space.linear.item[i].width
            (<Smooth> own).log_density(model.weight + model.index[space.linear.item[i].index].first, width)
            half = 0.5 * self.precision[side][i] * self.roughness(space, model, i, side)
            result += log((<Smooth> own).chances[self.level[side][i]]) + 0.5 * width * log(half) - half
        return result

    cdef bint linearise(self, Workspace space, const Model* model, int side) noexcept nogil:
        cdef const double* precisions
        cdef double* information
        cdef double factor
        cdef int i, a, first, width
        space.linear.compute(model)
        information = space.linear.information
        for i in range(space.linear.items):
            first, width = space.linear.item[i].first, space.linear.item[i].width
            precisions = (<Smooth> self.prior_of(space, i)).precisions + self.level[side][i] * width
            factor = self.precision[side][i] * model.index[space.linear.item[i].index].inverse_sd ** 2
            for a in range(width):
                information[(first + a) * (space.linear.stride + 1)] += factor * precisions[a]
        return space.tangent.prepare(self.all_in, self.no_ridge)
