"""Gives an index that has most of the blocks all of them, or takes several from one that has all.

The prior's whole tail lies on the full support, so one block at a time a chain would seldom leave it, or come back.
"""

from libc.math cimport INFINITY, exp, log1p
from libc.string cimport memcpy

from ..model.structure cimport Model
from ..sizes cimport MAX_DIM, MAX_OPEN
from ..workspace cimport Workspace
from .move cimport Move

cdef double LEAST_LOG_ODDS = -3.5, MOST_LOG_ODDS = -1  # that a block goes, before the data have their say


cdef class FullSupport(Move):
    cdef bint is_in[2][MAX_OPEN]  # now, and in the proposal
    cdef double weights[2][MAX_OPEN]
    cdef double ridge[MAX_DIM]
    cdef double log_odds

    cdef void step(self, Workspace space) noexcept nogil:
        if not space.current.dim:
            return
        cdef int k = space.rng.below(space.current.dim), blocks = space.prior.count_blocks(space.current, k), i
        if not space.prior.is_uniform(space.current, k):
            return
        space.linear.close()
        for i in range(space.prior.blocks):
            if space.prior.is_allowed(space.current, k, i):
                if not (space.linear.items < 2 * blocks and space.linear.open(k, i)):
                    return
        cdef bint is_full = blocks == space.linear.items
        if space.linear.items == 1:
            return
        self.log_odds = LEAST_LOG_ODDS + (MOST_LOG_ODDS - LEAST_LOG_ODDS) * space.rng.uniform()
        space.evidence.evaluate(space.current)
        self.linearise(space, space.current, k)
        for i in range(space.linear.items):
            self.is_in[0][i], self.is_in[1][i] = space.linear.item[i].is_in, True
        memcpy(self.weights[0], space.linear.weight, space.linear.count * sizeof(double))
        cdef double forward = self.thin(space, k, self.is_in[1], True) if is_full else 0
        if is_full and not space.linear.items <= 2 * space.support_odds.blocks[k] < 2 * space.linear.items:
            return
        if not space.tangent.prepare(self.is_in[1], self.ridge):
            return
        space.tangent.draw(space.rng, 1, self.weights[1])
        forward += space.tangent.log_density(self.weights[1], 1)
        if not space.linear.write_weights(space.propose(), self.is_in[1], self.weights[1]):
            return
        cdef double gain = self.gain(space)
        if not (gain > -INFINITY and forward > -INFINITY):
            return
        self.linearise(space, space.proposal, k)
        cdef double reverse = 0 if is_full else self.thin(space, k, self.is_in[0], False)
        if space.tangent.prepare(self.is_in[0], self.ridge):
            self.decide(space, gain, reverse + space.tangent.log_density(self.weights[0], 1) - forward)

    cdef void linearise(self, Workspace space, const Model* model, int k) noexcept nogil:
        space.linear.compute(model)
        self.ridge[k] = model.index[k].size

    cdef double thin(self, Workspace space, int k, bint* is_in, bint draws) noexcept nogil:
        """The log probability that a pass over the full support leaves these blocks, which it draws if asked."""
        cdef double result = 0, odds
        cdef int i, blocks, role = space.prior.role(space.current, k)
        space.support_odds.prepare(self.ridge)
        for i in range(space.linear.items):
            blocks, odds = space.support_odds.blocks[k], space.support_odds.log_odds(i)
            if blocks > 1:
                odds += (
                    self.log_odds
                    + space.prior.log_support(k, role, blocks)
                    - space.prior.log_support(k, role, blocks - 1)
                )
            if draws:
                is_in[i] = space.rng.uniform() * (1 + exp(-odds)) >= 1
            result -= log1p(exp(odds if is_in[i] else -odds))
            if not is_in[i]:
                space.support_odds.flip(i)
        return result
