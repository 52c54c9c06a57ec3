"""The prior density of a model, up to a constant that is the same for all."""

from libc.math cimport INFINITY, M_LN2, lgamma, log, log1p

import numpy as np
from scipy.special import gammaln

from .weight_priors import KINDS

from .structure cimport count_parts
from .weight_priors cimport Smooth, WeightPrior
from ..sizes cimport MAX_ENTRIES, STEPS

_HALF = np.arange(1, MAX_ENTRIES + 1) / 2
_LOG_AREAS = np.append(0, np.log(2) + _HALF * np.log(np.pi) - gammaln(_HALF))  # of the unit sphere in each dimension


cdef class Prior(Owner):
    def __init__(self, priors):
        if not len(priors.scales) == len(priors.scale_probs) == STEPS:
            raise ValueError(f"the grid has {STEPS} steps")
        self.roles, self.blocks = priors.allowed.shape
        self.min_dim, self.max_dim, self.max_order = priors.min_dim, priors.max_dim, priors.max_order
        self.bars_twins, self.fixed_variance = priors.bars_twins, priors.fixed_variance
        self.log_dim = <double*> self.hold(priors.log_dim, float)
        self.can_transform, self.shapes = priors.can_transform, priors.shape_probs.shape[1]
        self.block_start = <int*> self.hold(priors.block_start, np.intc)
        self.block_of = <int*> self.hold(np.repeat(np.arange(self.blocks), np.diff(priors.block_start)), np.intc)
        self.allowed_table = <int*> self.hold(priors.allowed, np.intc)
        self.log_support_table = <double*> self.hold(priors.log_support, float)
        self.join_probs = <double*> self.hold(priors.join_probs, float)
        self.shape_table = <double*> self.hold(priors.shape_probs, float)
        self.scales = <double*> self.hold(priors.scales, float)
        self.scale_probs = <double*> self.hold(priors.scale_probs, float)
        self.log_areas = <double*> self.hold(_LOG_AREAS, float)
        self.usual_step = np.argmax(priors.scale_probs)
        self.declared, role_of = len(priors.declared), np.zeros(self.blocks)
        if self.declared > MAX_DIM:
            raise ValueError(f"there may be at most {MAX_DIM} blocks")
        for role, declared in enumerate(priors.declared, 1):
            own = KINDS[declared.weights](declared, priors.block_start)
            self.held.append(own)
            self.weight_prior[role], self.is_smooth[role] = <void*> own, isinstance(own, Smooth)
            role_of[declared.start : declared.stop] = role
        self.role_of = <int*> self.hold(role_of, np.intc)

    cdef int role(self, const Model* model, int k) noexcept nogil:
        """The number of the declared block to which index k belongs, or 0."""
        return self.role_of[self.block_of[model.column[model.index[k].first]]] if self.declared else 0

    cdef int count_indices(self, const Model* model, int role) noexcept nogil:
        cdef int k, count = 0
        for k in range(model.dim):
            count += self.role(model, k) == role
        return count

    cdef bint is_uniform(self, const Model* model, int k) noexcept nogil:
        cdef int role = self.role(model, k)
        return not role or (<WeightPrior> self.weight_prior[role]).is_uniform

    cdef bint is_allowed(self, const Model* model, int k, int block) noexcept nogil:
        if self.declared:
            return self.role_of[block] == self.role(model, k)
        return self.allowed_table[k % self.roles * self.blocks + block]

    cdef int width(self, int block) noexcept nogil:
        return self.block_start[block + 1] - self.block_start[block]

    cdef int count_blocks(self, const Model* model, int k) noexcept nogil:
        cdef int entry, column, count = 0
        for entry in range(model.index[k].first, model.index[k].first + model.index[k].size):
            column = model.column[entry]
            count += column == self.block_start[self.block_of[column]]
        return count

    cdef double log_support(self, int k, int role, int blocks) noexcept nogil:
        if role:
            return (<WeightPrior> self.weight_prior[role]).log_support[blocks]
        return self.log_support_table[k % self.roles * (self.blocks + 1) + blocks]

    cdef const double* scale_probs_of(self, const Model* model, const Part* part) noexcept nogil:
        cdef int role = self.role(model, part.member[0]) if part.order == 1 else 0
        return (<WeightPrior> self.weight_prior[role]).scale_probs if role else self.scale_probs

    cdef const double* shape_probs(self, int order) noexcept nogil:
        return self.shape_table + (order > 1) * self.shapes

    cdef double log_shapes(self, const Part* part) noexcept nogil:
        cdef double probability = 1
        cdef int place
        for place in range(part.order):
            probability *= self.shape_probs(part.order)[part.shape[place]]
        return log(probability)

    cdef double log_weights(self, const Model* model, int k) noexcept nogil:
        """Of index k's direction, given its support."""
        cdef int role = self.role(model, k), size = model.index[k].size
        if role:
            return (<WeightPrior> self.weight_prior[role]).log_density(model.weight + model.index[k].first, size)
        return -self.log_areas[size]

    cdef double log_members(self, const Model* model, int k) noexcept nogil:
        """Of index k's support, where each block that is allowed joins by its own chance."""
        cdef int entry = model.index[k].first, end = entry + model.index[k].size, block
        cdef double chance, product = 1, result = 0
        for block in range(self.blocks):
            chance = self.join_probs[block] * self.allowed_table[block]
            if entry < end and model.column[entry] == self.block_start[block]:
                entry += self.width(block)
            else:
                chance = 1 - chance
            product *= chance
            if product < 1e-200:
                result, product = result + log(product), 1
        return result + log(product)

    cdef double log_index(self, const Model* model, int k) noexcept nogil:
        """Its support, its direction, and a fair coin for its scale."""
        cdef int role = self.role(model, k), first = model.index[k].first, entry
        for entry in range(first, first + model.index[k].size if self.declared else first):
            if self.role_of[self.block_of[model.column[entry]]] != role:
                return -INFINITY
        return (
            (self.log_members(model, k) if self.join_probs else self.log_support(k, role, self.count_blocks(model, k)))
            + self.log_weights(model, k)
            - self.can_transform * M_LN2
        )

    cdef double log_counts(self, const Model* model) noexcept nogil:
        """Of the numbers of indices in each declared block and outside them, and of their order."""
        cdef int count = self.count_indices(model, 0), role
        cdef double result = self.log_dim[count] + lgamma(count + 1) - lgamma(model.dim + 1)
        for role in range(1, self.declared + 1):
            count = self.count_indices(model, role)
            if count > (<WeightPrior> self.weight_prior[role]).most:
                return -INFINITY
            result += (<WeightPrior> self.weight_prior[role]).log_count[count] + lgamma(count + 1)
        return result

    cdef double log_density(self, const Model* model) noexcept nogil:
        cdef double result, subsets = model.dim, chance = 1
        cdef const Part* part
        cdef int k, order, present
        if model.dim > self.max_dim or (self.bars_twins and has_twins(model)):
            return -INFINITY
        result = self.log_counts(model) if self.declared else self.log_dim[model.dim]
        for k in range(model.dim):
            result += self.log_index(model, k)
        for k in range(model.parts):
            part = &model.part[k]
            result += self.log_shapes(part) + log(self.scale_probs_of(model, part)[part.step])
        # Each set of `order` indices interacts with probability d^(1 - order): about d / order! sets do.
        for order in range(2, min(self.max_order, model.dim) + 1):
            subsets *= (model.dim - order + 1.0) / order
            chance /= model.dim
            present = count_parts(model, order)
            result += present * log(chance) + (subsets - present) * log1p(-chance)
        return result


cdef bint has_twins(const Model* model) noexcept nogil:
    cdef int k, other
    for k in range(model.dim):
        for other in range(k if model.index[k].size == 1 else 0):
            if model.index[other].size == 1:
                if model.column[model.index[other].first] == model.column[model.index[k].first]:
                    return True
    return False
