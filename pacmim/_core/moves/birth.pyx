"""The birth or death of an index that interacts with no other, and is of no declared block.

A newborn is one promising block, a draw from the prior, or a copy, turned a little, of a whole index that some chain
met in its warm-up. Indices are exchangeable, so the newborn's place among them cancels the choice of which one dies.
"""

from libc.math cimport INFINITY, M_PI, exp, fabs, log, log1p, sqrt
from libc.string cimport memcmp

import numpy as np
from scipy.special import gammaln

from ..model.structure cimport Model, Part, add_index, add_part, count_parts_with, find_part, remove_index, set_weights
from ..sizes cimport MAX_ENTRIES
from ..numerics.vectors cimport add, affine, dot
from ..workspace cimport Workspace
from .move cimport Move

cdef enum:
    SPREADS = 3

cdef double[SPREADS] SPREAD = [0.04, 0.12, 0.35]
cdef double SAME_SCALE = 0.8  # the chance that a copy reads skewed columns as its original did


cdef class Birth(Move):
    cdef const double* interest
    cdef const double* size_probs
    cdef const double* shape_probs
    cdef int known, blocks
    cdef double copy_share, prior_share, birth_share
    cdef const int* known_start
    cdef const int* known_transformed
    cdef const int* known_column
    cdef const double* known_weight
    cdef int columns[MAX_ENTRIES]
    cdef double weights[MAX_ENTRIES]

    def __init__(self, double birth_share, interest, priors, indices, entries):
        """`interest` is the distribution of a promising block. The known indices are rows of the tables in `Draws`.

        A death needs no pass over the rows, so births are the smaller share of the attempts.
        """
        self.blocks = blocks = len(interest) - sum([each.stop - each.start for each in priors.declared])
        sizes = np.arange(blocks + 1)
        log_ways = gammaln(blocks + 1) - gammaln(sizes + 1) - gammaln(blocks + 1 - sizes)
        self.size_probs = <double*> self.hold(np.exp(priors.log_support[0, : blocks + 1] + log_ways), float)
        self.birth_share, self.interest = birth_share, <double*> self.hold(interest, float)
        self.shape_probs = <double*> self.hold(priors.shape_probs[0], float)
        self.known, self.copy_share = len(indices), 0.3 if len(indices) else 0
        self.prior_share = 0.35 if priors.join_probs is None else 1 - self.copy_share  # a lone block is then unlikely
        self.known_start = <int*> self.hold(np.append(0, indices[:, 0].cumsum()), np.intc)
        self.known_transformed = <int*> self.hold(indices[:, 1], np.intc)
        self.known_column = <int*> self.hold(entries[:, 0], np.intc)
        self.known_weight = <double*> self.hold(entries[:, 1], float)

    cdef void step(self, Workspace space) noexcept nogil:
        if space.rng.uniform() < self.birth_share:
            if space.current.dim < space.prior.max_dim:
                self.give_birth(space)
        elif space.current.dim > space.prior.min_dim:
            self.kill(space)

    cdef void give_birth(self, Workspace space) noexcept nogil:
        cdef Model* model = space.propose()
        cdef int k = model.dim, size
        add_index(model, space.prior.can_transform and space.rng.uniform() < 0.5)
        cdef double source = space.rng.uniform()
        if source < self.copy_share:
            size = self.draw_copy(space)
        elif source < self.copy_share + self.prior_share:
            size = self.draw_from_prior(space)
        else:
            size = self.append_block(space, space.rng.choose(self.interest, space.prior.blocks), 0)
        cdef Part* part = add_part(model, &k, 1)
        if part != NULL and 0 < size <= MAX_ENTRIES and set_weights(model, k, self.columns, self.weights, size):
            part.shape[0] = space.rng.choose(self.shape_probs, space.prior.shapes)
            if space.design.standardise(model, k) and space.prior.log_index(model, k) > -INFINITY:
                self.decide_on_birth(space, -self.log_density(space, model, k))

    cdef void kill(self, Workspace space) noexcept nogil:
        cdef int k = space.rng.below(space.current.dim)
        if count_parts_with(space.current, k) == 1 and not space.prior.role(space.current, k):
            remove_index(space.propose(), k)
            self.decide_on_death(space, find_part(space.current, &k, 1), self.log_density(space, space.current, k))

    cdef int append_block(self, Workspace space, int block, int size) noexcept nogil:
        cdef int a
        for a in range(min(space.prior.width(block), MAX_ENTRIES - size)):
            self.columns[size + a], self.weights[size + a] = space.prior.block_start[block] + a, space.rng.normal()
        return size + space.prior.width(block)

    cdef int draw_from_prior(self, Workspace space) noexcept nogil:
        cdef int blocks = self.blocks, left = space.rng.choose(self.size_probs, blocks + 1), size = 0, block
        for block in range(space.prior.blocks):
            if space.prior.join_probs:
                if space.rng.uniform() < space.prior.join_probs[block] * space.prior.allowed_table[block]:
                    size = self.append_block(space, block, size)
            elif not space.prior.role_of[block]:
                if left and space.rng.below(blocks) < left:
                    size, left = self.append_block(space, block, size), left - 1
                blocks -= 1
        return size

    cdef int draw_copy(self, Workspace space) noexcept nogil:
        """A Gaussian step in the plane that touches the sphere at the original, or at its opposite."""
        cdef int which = space.rng.below(self.known), first = self.known_start[which], a
        cdef int size = self.known_start[which + 1] - first
        cdef double spread = SPREAD[space.rng.below(SPREADS)] / sqrt(size)
        for a in range(size):
            self.columns[a], self.weights[a] = self.known_column[first + a], spread * space.rng.normal()
        add(self.weights, 1 - dot(self.weights, self.known_weight + first, size), self.known_weight + first, size)
        affine(self.weights, 1 if space.rng.uniform() < 0.5 else -1, self.weights, 0, size)
        if space.prior.can_transform:
            space.proposal.index[space.current.dim].is_transformed = (
                self.known_transformed[which] == (space.rng.uniform() < SAME_SCALE)
            )
        return size

    cdef double log_density(self, Workspace space, const Model* model, int k) noexcept nogil:
        """Of a birth giving index k and the shape of its part, against that of attempting a death."""
        cdef int size = model.index[k].size, which, first, s
        cdef const int* columns = model.column + model.index[k].first
        cdef int block = space.prior.block_of[columns[0]]
        cdef double coin = 0.5 if space.prior.can_transform else 1, cosine, variance
        cdef double total = log(self.prior_share) + space.prior.log_index(model, k)
        cdef double share = 1 - self.copy_share - self.prior_share
        if size == space.prior.width(block) and share > 1e-9:
            total = log_add(total, log(share * self.interest[block] * coin) - space.prior.log_areas[size])
        for which in range(self.known):
            first = self.known_start[which]
            if self.known_start[which + 1] - first != size:
                continue
            if memcmp(self.known_column + first, columns, size * sizeof(int)):
                continue
            if space.prior.can_transform:
                coin = SAME_SCALE if self.known_transformed[which] == model.index[k].is_transformed else 1 - SAME_SCALE
            cosine = fabs(dot(model.weight + model.index[k].first, self.known_weight + first, size))
            for s in range(SPREADS):
                variance = SPREAD[s] ** 2 / size
                total = log_add(
                    total,
                    log(self.copy_share * coin / (2 * SPREADS * self.known))
                    - 0.5 * (size - 1) * log(2 * M_PI * variance)
                    - 0.5 * (1 / cosine**2 - 1) / variance
                    - size * log(cosine),
                )
        total += log(self.birth_share / (1 - self.birth_share))
        return total + log(self.shape_probs[model.part[find_part(model, &k, 1)].shape[0]])


cdef inline double log_add(double a, double b) noexcept nogil:
    return max(a, b) + log1p(exp(-fabs(a - b)))
