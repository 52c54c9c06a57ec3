"""Moves some of an index's blocks into a new index with a straight link, or merges such an index into another.

Where a link is nearly straight the two fit alike, but births and deaths join them only through unlikely models. Either
way, a sketch of the new model is linearised, and the weights of the indices concerned are drawn from that.
"""

from libc.math cimport INFINITY, M_LN2, lgamma, log
from libc.string cimport memcpy

from ..model.structure cimport (
    Index, Model, Part, add_index, add_part, copy, count_parts_with, find_part, remove_index, set_weights
)
from ..numerics.vectors cimport affine, dot, fill, total
from ..sizes cimport MAX_DIM, MAX_OPEN, STEPS
from ..workspace cimport Workspace
from .move cimport Move

cdef int LINE = 0  # among the shapes
cdef double SPLIT_SHARE = 0.2  # most merges are refused at no cost
cdef double LONE_SHARE = 0.6  # of splits take one block; the others take any number


cdef class Split(Move):
    cdef int size  # of the whole index; the next three are by its entries
    cdef int columns[MAX_OPEN]
    cdef bint is_leaving[MAX_OPEN]
    cdef double weights[MAX_OPEN]
    cdef double leaving[MAX_OPEN]  # the sketch's weights for the new index
    cdef bint all_in[MAX_OPEN]

    def __init__(self):
        for item in range(MAX_OPEN):
            self.all_in[item] = True

    cdef void step(self, Workspace space) noexcept nogil:
        if space.rng.uniform() < SPLIT_SHARE:
            if 0 < space.current.dim < space.prior.max_dim:
                self.split(space, space.rng.below(space.current.dim))
        elif space.current.dim > max(space.prior.min_dim, 1):
            self.merge(space, space.rng.below(space.current.dim))

    cdef void split(self, Workspace space, int k) noexcept nogil:
        cdef int new = space.current.dim, count
        cdef bint is_transformed = space.prior.can_transform and space.rng.uniform() < 0.5
        if not self.choose_leavers(space, k):
            return
        count = self.read_leavers(space.current, k, 1 if space.rng.uniform() < 0.5 else -1)
        cdef double forward = self.sketch_split(space, space.proposal, space.current, k, is_transformed, -1)
        if not (forward > -INFINITY and self.draw(space)):
            return
        if not dot(weights_of(space.proposal, new), self.leaving, count) > 0:  # a merge would infer the other sign
            return
        forward += space.tangent.log_density(self.weights, 1)
        cdef double gain = self.gain(space)
        if gain > -INFINITY and self.sketch_merge(space, space.spare, space.proposal, k, new):
            self.decide(space, gain, space.tangent.log_density(weights_of(space.current, k), 1) - forward)

    cdef void merge(self, Workspace space, int old) noexcept nogil:
        cdef const Model* model = space.current
        cdef const Part* part = &model.part[find_part(model, &old, 1)]
        cdef int heir = space.rng.below(model.dim - 1), k = heir + (heir >= old), count = model.index[old].size
        if space.prior.role(model, k) or space.prior.role(model, old):
            return
        if part.shape[0] != LINE or count_parts_with(model, old) > 1 or not self.unite(model, k, old):
            return
        if not (self.sketch_merge(space, space.proposal, model, k, old) and self.draw(space)):
            return
        cdef double forward = space.tangent.log_density(self.weights, 1), gain = self.gain(space)
        if not gain > -INFINITY:
            return
        self.read_leavers(space.proposal, heir, 1)
        if dot(weights_of(model, old), self.leaving, count) < 0:
            affine(self.leaving, -1, self.leaving, 0, count)
        cdef double reverse = self.sketch_split(
            space, space.spare, space.proposal, heir, model.index[old].is_transformed, part.step
        )
        if reverse > -INFINITY:
            memcpy(self.weights, weights_of(model, k), (self.size - count) * sizeof(double))
            memcpy(self.weights + self.size - count, weights_of(model, old), count * sizeof(double))
            self.decide(space, gain, reverse + space.tangent.log_density(self.weights, 1) - forward)

    cdef bint choose_leavers(self, Workspace space, int k) noexcept nogil:
        cdef const Index* index = &space.current.index[k]
        cdef int blocks = space.prior.count_blocks(space.current, k), left, a
        cdef bint is_leaving = False
        if blocks == 1 or index.size > MAX_OPEN or space.prior.role(space.current, k):
            return False
        self.size, left = index.size, 1 if space.rng.uniform() < LONE_SHARE else 1 + space.rng.below(blocks - 1)
        for a in range(self.size):
            self.columns[a] = space.current.column[index.first + a]
            if starts_block(space, self.columns[a]):
                is_leaving = space.rng.below(blocks) < left
                blocks, left = blocks - 1, left - is_leaving
            self.is_leaving[a] = is_leaving
        return True

    cdef bint unite(self, const Model* model, int k, int old) noexcept nogil:
        """False if the two indices share a column."""
        cdef int own = model.index[k].first, own_end = own + model.index[k].size, a
        cdef int other = model.index[old].first, other_end = other + model.index[old].size
        self.size = model.index[k].size + model.index[old].size
        for a in range(min(self.size, MAX_OPEN)):
            self.is_leaving[a] = own == own_end or (other < other_end and model.column[other] < model.column[own])
            self.columns[a] = model.column[other if self.is_leaving[a] else own]
            own, other = own + (not self.is_leaving[a]), other + self.is_leaving[a]
            if a and self.columns[a] == self.columns[a - 1]:
                return False
        return self.size <= MAX_OPEN

    cdef int read_leavers(self, const Model* whole, int k, double sign) noexcept nogil:
        cdef int count = 0, a
        for a in range(self.size):
            if self.is_leaving[a]:
                self.leaving[count] = sign * weights_of(whole, k)[a]
                count += 1
        return count

    cdef double sketch_split(
        self, Workspace space, Model* model, const Model* whole, int k, bint is_transformed, int step
    ) noexcept nogil:
        """Draws the line's scale if `step` is -1. Returns the log probability of all choices, against a merge's."""
        cdef int columns[2][MAX_OPEN]
        cdef int counts[2]
        cdef int new = whole.dim, side, a
        counts[0] = counts[1] = 0
        for a in range(self.size):
            side = self.is_leaving[a]
            columns[side][counts[side]], self.weights[counts[0]] = self.columns[a], weights_of(whole, k)[a]
            counts[side] += 1
        copy(model, whole)
        set_weights(model, k, columns[0], self.weights, counts[0])
        add_index(model, is_transformed)
        set_weights(model, new, columns[1], self.leaving, counts[1])
        cdef Part* part = add_part(model, &new, 1)
        if part == NULL or not (space.design.standardise(model, k) and space.design.standardise(model, new)):
            return -INFINITY
        part.shape[0] = LINE
        if not space.evidence.update_gram(model, whole):
            return -INFINITY
        if not space.evidence.sum_out_scale(model, model.parts - 1) > -INFINITY:
            return -INFINITY
        part.step = space.rng.choose(space.evidence.scale_weights, STEPS) if step < 0 else step
        cdef double result = log(space.evidence.scale_weights[part.step] / total(space.evidence.scale_weights, STEPS))
        result += log_chance_of_blocks(space.prior.count_blocks(whole, k), space.prior.count_blocks(model, new))
        result += log(SPLIT_SHARE / (1 - SPLIT_SHARE)) - (1 + space.prior.can_transform) * M_LN2
        space.linear.close()
        open_columns(space, k, columns[0], counts[0])
        open_columns(space, new, columns[1], counts[1])
        return result if self.linearise(space, model) else -INFINITY

    cdef bint sketch_merge(self, Workspace space, Model* model, const Model* parted, int k, int old) noexcept nogil:
        copy(model, parted)
        remove_index(model, old)
        space.linear.close()
        open_columns(space, k - (k > old), self.columns, self.size)
        return space.evidence.update_gram(model, parted) and self.linearise(space, model)

    cdef bint linearise(self, Workspace space, Model* model) noexcept nogil:
        cdef double ridge[MAX_DIM]
        cdef int a
        fill(ridge, 0, model.dim)
        for a in range(space.linear.count):
            ridge[space.linear.owner[a]] += 1
        if not space.evidence.evaluate(model) > -INFINITY:
            return False
        space.linear.compute(model)
        return space.tangent.prepare(self.all_in, ridge)

    cdef bint draw(self, Workspace space) noexcept nogil:
        space.tangent.draw(space.rng, 1, self.weights)
        return space.linear.write_weights(space.proposal, self.all_in, self.weights)


cdef inline const double* weights_of(const Model* model, int k) noexcept nogil:
    return model.weight + model.index[k].first


cdef inline bint starts_block(Workspace space, int column) noexcept nogil:
    return column == space.prior.block_start[space.prior.block_of[column]]


cdef void open_columns(Workspace space, int k, const int* columns, int count) noexcept nogil:
    cdef int a
    for a in range(count):
        if starts_block(space, columns[a]):
            space.linear.open(k, space.prior.block_of[columns[a]])


cdef double log_chance_of_blocks(int blocks, int leaving) noexcept nogil:
    cdef double chance = LONE_SHARE * (leaving == 1) + (1 - LONE_SHARE) / (blocks - 1)
    return log(chance) + lgamma(leaving + 1) + lgamma(blocks - leaving + 1) - lgamma(blocks + 1)
