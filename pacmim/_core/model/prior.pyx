"""The prior density of a model, up to a constant that is the same for all."""

from libc.math cimport INFINITY, M_LN2, log, log1p

import numpy as np
from scipy.special import gammaln

from .structure cimport count_parts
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
        self.shape_table = <double*> self.hold(priors.shape_probs, float)
        self.scales = <double*> self.hold(priors.scales, float)
        self.scale_probs = <double*> self.hold(priors.scale_probs, float)
        self.log_areas = <double*> self.hold(_LOG_AREAS, float)
        self.usual_step = np.argmax(priors.scale_probs)

    cdef bint is_allowed(self, int k, int block) noexcept nogil:
        return self.allowed_table[k % self.roles * self.blocks + block]

    cdef int width(self, int block) noexcept nogil:
        return self.block_start[block + 1] - self.block_start[block]

    cdef int count_blocks(self, const Model* model, int k) noexcept nogil:
        cdef int entry, column, count = 0
        for entry in range(model.index[k].first, model.index[k].first + model.index[k].size):
            column = model.column[entry]
            count += column == self.block_start[self.block_of[column]]
        return count

    cdef double log_support(self, int k, int blocks) noexcept nogil:
        return self.log_support_table[k % self.roles * (self.blocks + 1) + blocks]

    cdef const double* shape_probs(self, int order) noexcept nogil:
        return self.shape_table + (order > 1) * self.shapes

    cdef double log_shapes(self, const Part* part) noexcept nogil:
        cdef double probability = 1
        cdef int place
        for place in range(part.order):
            probability *= self.shape_probs(part.order)[part.shape[place]]
        return log(probability)

    cdef double log_index(self, const Model* model, int k) noexcept nogil:
        """Its support, a uniform direction, and a fair coin for its scale."""
        return (
            self.log_support(k, self.count_blocks(model, k))
            - self.log_areas[model.index[k].size]
            - self.can_transform * M_LN2
        )

    cdef double log_density(self, const Model* model) noexcept nogil:
        cdef double result, subsets = model.dim, chance = 1
        cdef int k, order, present
        if model.dim > self.max_dim or (self.bars_twins and has_twins(model)):
            return -INFINITY
        result = self.log_dim[model.dim]
        for k in range(model.dim):
            result += self.log_index(model, k)
        for k in range(model.parts):
            result += self.log_shapes(&model.part[k]) + log(self.scale_probs[model.part[k].step])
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
