"""Redraws indices' weights, and perhaps their supports, from the linearised model.

Some blocks outside an index are opened at random. Each opened block is then switched in or out with its odds in the
linearised model, and the weights are drawn for the support that results. The reverse move visits the same blocks
backwards, from the linearisation at the proposal. Were the model linear in the weights, all would be accepted.
"""

from libc.math cimport INFINITY, exp, log, log1p
from libc.string cimport memcpy

from ..model.structure cimport Model
from ..sizes cimport MAX_DIM, MAX_OPEN
from ..workspace cimport Workspace
from .move cimport Move


cdef class Weights(Move):
    cdef bint all_indices
    cdef double boldness
    cdef const double* openness
    cdef int visit[MAX_OPEN]
    cdef bint is_in[2][MAX_OPEN]  # now, and in the proposal
    cdef double weights[2][MAX_OPEN]
    cdef double ridge[MAX_DIM]

    def __init__(self, bint all_indices, double boldness=1, openness=None):
        """`openness` is each block's chance of being opened; with None, supports stay. It needs boldness 1."""
        self.all_indices, self.boldness = all_indices, boldness
        self.openness = <double*> self.hold(openness, float)

    cdef void step(self, Workspace space) noexcept nogil:
        cdef double forward, reverse, gain
        cdef int i
        if not space.current.dim or not self.open_blocks(space):
            return
        space.evidence.evaluate(space.current)
        self.linearise(space, space.current)
        for i in range(space.linear.items):
            self.is_in[0][i] = self.is_in[1][i] = space.linear.item[i].is_in
        memcpy(self.weights[0], space.linear.weight, space.linear.count * sizeof(double))
        forward = self.switch_forward(space) if self.openness else 0
        if not space.tangent.prepare(self.is_in[1], self.ridge):
            return
        space.tangent.draw(space.rng, self.boldness, self.weights[1])
        forward += space.tangent.log_density(self.weights[1], self.boldness)
        if not space.linear.write_weights(space.propose(), self.is_in[1], self.weights[1]):
            return
        gain = self.gain(space)
        if not (gain > -INFINITY and forward > -INFINITY):
            return
        self.linearise(space, space.proposal)
        reverse = self.switch_back(space) if self.openness else 0
        if space.tangent.prepare(self.is_in[0], self.ridge):
            self.decide(space, gain, reverse + space.tangent.log_density(self.weights[0], self.boldness) - forward)

    cdef bint open_blocks(self, Workspace space) noexcept nogil:
        cdef const Model* model = space.current
        cdef int first = 0 if self.all_indices else space.rng.below(model.dim), k, block, entry, opened = 0
        cdef bint is_open
        space.linear.close()
        for k in range(first, model.dim if self.all_indices else first + 1):
            if not space.prior.is_uniform(model, k):
                continue
            entry, opened = model.index[k].first, opened + 1
            for block in range(space.prior.blocks):
                is_open = (
                    entry < model.index[k].first + model.index[k].size
                    and model.column[entry] == space.prior.block_start[block]
                )
                if is_open:
                    entry += space.prior.width(block)
                elif self.openness:
                    is_open = space.rng.uniform() < self.openness[block] and space.prior.is_allowed(model, k, block)
                if is_open and not space.linear.open(k, block):
                    return False
        return space.linear.count > (0 if self.openness else opened)

    cdef void linearise(self, Workspace space, const Model* model) noexcept nogil:
        cdef int k
        space.linear.compute(model)
        for k in range(model.dim):  # on a plane, the uniform distribution of directions is close to N(0, 1 / size)
            self.ridge[k] = model.index[k].size
        if self.openness:
            space.support_odds.prepare(self.ridge)

    cdef double log_odds(self, Workspace space, int i) noexcept nogil:
        """A block that is in is always opened, so the odds make up for how seldom it is when out."""
        cdef double bias = log(self.openness[space.linear.item[i].block])
        return space.support_odds.log_odds(i) + (bias if space.support_odds.is_in[i] else -bias)

    cdef double switch_forward(self, Workspace space) noexcept nogil:
        """Chooses the proposal's supports, and returns their log probability."""
        cdef double result = 0, odds
        cdef int turn, other, i
        for turn in range(space.linear.items):
            other = space.rng.below(turn + 1)
            self.visit[turn] = self.visit[other]
            self.visit[other] = turn
        for turn in range(space.linear.items):
            i = self.visit[turn]
            odds = self.log_odds(space, i)
            if space.rng.uniform() * (1 + exp(-odds)) < 1:
                self.is_in[1][i] = not self.is_in[1][i]
            result += self.follow(space, i, odds)
        return result

    cdef double switch_back(self, Workspace space) noexcept nogil:
        cdef double result = 0
        cdef int turn
        for turn in reversed(range(space.linear.items)):
            result += self.follow(space, self.visit[turn], self.log_odds(space, self.visit[turn]))
        return result

    cdef double follow(self, Workspace space, int i, double odds) noexcept nogil:
        """Switches item i if the two models differ in it. Returns the log probability of that, and of its opening."""
        if self.is_in[0][i] == self.is_in[1][i]:
            return log_logistic(-odds)
        space.support_odds.flip(i)
        return log_logistic(odds) + space.support_odds.is_in[i] * log(self.openness[space.linear.item[i].block])


cdef inline double log_logistic(double odds) noexcept nogil:
    return -log1p(exp(-odds)) if odds > 0 else odds - log1p(exp(odds))
