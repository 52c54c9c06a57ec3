"""Moves on the indices of one declared block, which take their proposals from the prior of its weights."""

from libc.math cimport INFINITY, log

from ..model.structure cimport Model, Part, add_index, add_part, count_parts_with, find_part, remove_index, set_weights
from ..model.weight_priors cimport WeightPrior
from ..numerics.vectors cimport fill
from ..sizes cimport MAX_OPEN, STEPS
from ..workspace cimport Workspace
from .move cimport Move


cdef class Perturb(Move):
    cdef int role
    cdef bint holds_support
    cdef double weights[MAX_OPEN]

    def __init__(self, int role, bint holds_support=False):
        self.role, self.holds_support = role, holds_support

    cdef void step(self, Workspace space) noexcept nogil:
        cdef const Model* model = space.current
        cdef void* own = space.prior.weight_prior[self.role]
        cdef int k = choose_index(space, self.role), entry
        if k < 0:
            return
        fill(self.weights, 0, (<WeightPrior> own).width)
        for entry in range(model.index[k].first, model.index[k].first + model.index[k].size):
            self.weights[model.column[entry] - (<WeightPrior> own).first] = model.weight[entry]
        (<WeightPrior> own).perturb(space.rng, self.weights, self.holds_support)
        if write(space, space.propose(), k, <WeightPrior> own, self.weights):
            space.evidence.work += 0.3 * space.design.n * model.index[k].size
            self.decide(
                space, self.gain(space), space.prior.log_weights(model, k) - space.prior.log_weights(space.proposal, k)
            )


cdef class BlockBirth(Move):
    """The birth, from its prior, or the death of an index that interacts with no other."""

    cdef int role
    cdef const double* shape_probs
    cdef double weights[MAX_OPEN]

    def __init__(self, int role, shape_probs):
        self.role, self.shape_probs = role, <double*> self.hold(shape_probs, float)

    cdef void step(self, Workspace space) noexcept nogil:
        cdef void* own = space.prior.weight_prior[self.role]
        cdef int count = space.prior.count_indices(space.current, self.role), k = space.current.dim
        cdef Model* model
        cdef Part* part
        if space.rng.uniform() < 0.5:
            if count == (<WeightPrior> own).most or k == space.prior.max_dim:
                return
            model = space.propose()
            add_index(model, space.prior.can_transform and space.rng.uniform() < 0.5)
            (<WeightPrior> own).draw(space.rng, self.weights)
            part = add_part(model, &k, 1)
            if part != NULL and write(space, model, k, <WeightPrior> own, self.weights):
                part.shape[0], part.step = space.rng.choose(self.shape_probs, space.prior.shapes), STEPS - 1
                self.decide_on_birth(space, -self.log_density(space, model, k))
        elif count and (<WeightPrior> own).log_count[count - 1] > -INFINITY:
            k = choose_index(space, self.role)
            if count_parts_with(space.current, k) == 1:
                remove_index(space.propose(), k)
                self.decide_on_death(space, find_part(space.current, &k, 1), self.log_density(space, space.current, k))

    cdef double log_density(self, Workspace space, const Model* model, int k) noexcept nogil:
        """Of a birth giving index k, in one of all the places, against a death choosing it among the block's own."""
        cdef double chance = self.shape_probs[model.part[find_part(model, &k, 1)].shape[0]]
        return space.prior.log_index(model, k) + log(chance * space.prior.count_indices(model, self.role) / model.dim)


cdef int choose_index(Workspace space, int role) noexcept nogil:
    """One of the block's, or -1."""
    cdef int count = space.prior.count_indices(space.current, role), left, k = -1
    left = space.rng.below(count) if count else -1
    while left >= 0:
        k += 1
        left -= space.prior.role(space.current, k) == role
    return k


cdef bint write(Workspace space, Model* model, int k, WeightPrior own, double* weights) noexcept nogil:
    """Overwrites `weights`. False if they make no index."""
    cdef int columns[MAX_OPEN]
    cdef int size = 0, a
    for a in range(own.width):
        if weights[a]:
            columns[size], weights[size] = own.first + a, weights[a]
            size += 1
    return size and set_weights(model, k, columns, weights, size) and space.design.standardise(model, k)
