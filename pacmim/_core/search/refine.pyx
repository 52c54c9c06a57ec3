"""Gauss-Newton steps on some indices' weights, adding and dropping entries in the linearised model."""

from libc.math cimport INFINITY, log
from libc.string cimport memcpy

from ..numerics.memory cimport Owner
from ..model.structure cimport Model, place_in
from ..sizes cimport MAX_DIM, MAX_OPEN
from ..numerics.vectors cimport add, affine
from ..workspace cimport Workspace
from .scan cimport scan
from .score cimport fit_scale, fit_variance, score

cdef double CLOSE = 0.3  # a step that would gain less log evidence is not taken
cdef double TAKEN = INFINITY, BARRED = -INFINITY


cdef class Refiner(Owner):
    cdef Workspace space
    cdef int count, p
    cdef int indices[MAX_DIM]
    cdef double ridge[MAX_DIM]
    cdef bint is_in[MAX_OPEN]
    cdef double target[MAX_OPEN]
    cdef double weights[MAX_OPEN]
    cdef double* scores
    cdef double* promise

    def __init__(self, Workspace space):
        self.space, self.p = space, space.prior.block_start[space.prior.blocks]
        self.scores, self.promise = self.doubles(MAX_DIM * self.p), self.doubles(space.prior.blocks)

    def refine(self, indices, int steps, int extra):
        """At each step, an index may take in its `extra` most promising blocks; -1 keeps the supports as they are."""
        cdef int _
        self.count = len(indices)
        for position, k in enumerate(sorted(indices)):
            self.indices[position] = k
        with nogil:
            for _ in range(steps if self.count else 0):
                if self.space.evidence.stop[0] or not self.step(extra):
                    break

    cdef bint step(self, int extra) noexcept nogil:
        """False if there was nothing to gain."""
        cdef int i, k, flips = 0
        if not self.space.evidence.evaluate(self.space.current) > -INFINITY:
            return False
        if not (self.open_blocks(extra) or self.open_blocks(0)):
            return False
        self.space.linear.compute(self.space.current)
        for k in range(self.space.current.dim):
            self.ridge[k] = self.space.current.index[k].ridge
        for i in range(self.space.linear.count):
            k = self.space.linear.owner[i]
            self.space.linear.pull[i] = self.space.linear.pull[i] + self.anchor(k) * self.space.linear.weight[i]
        self.space.support_odds.prepare(self.ridge)
        for i in range(self.count):
            self.ridge[self.indices[i]] = max(1, self.space.support_odds.determined(self.indices[i]))
        memcpy(self.is_in, self.space.support_odds.is_in, self.space.linear.items * sizeof(bint))
        if not self.space.tangent.prepare(self.is_in, self.ridge):
            return False
        self.set_volumes(self.space.current)
        while extra >= 0 and flips < 3 * self.space.linear.items and self.flip_best():
            flips += 1
        if flips:
            if self.space.tangent.prepare(self.space.support_odds.is_in, self.ridge):
                if self.advance(self.space.support_odds.is_in):
                    return True
            self.space.tangent.prepare(self.is_in, self.ridge)
        return self.space.tangent.distance_to_mode() > 2 * CLOSE and self.advance(self.is_in)

    cdef double anchor(self, int k) noexcept nogil:
        """The share of the ridge that only damps the step. Shrinking weights that the data settle would just grow the
        link to match, without end."""
        return self.space.current.index[k].ridge ** 2 / max(self.space.current.index[k].size, self.ridge[k])

    cdef bint open_blocks(self, int extra) noexcept nogil:
        cdef const Model* model = self.space.current
        cdef int blocks = self.space.prior.blocks, i, k, block, column, best, _
        if 0 < extra < blocks:
            scan(self.space, self.indices, self.count, self.scores)
        self.space.linear.close()
        for i in range(self.count):
            k = self.indices[i]
            for block in range(blocks):
                self.promise[block] = 0 if self.space.prior.is_allowed(model, k, block) else BARRED
            for column in range(self.p if 0 < extra < blocks else 0):
                self.promise[self.space.prior.block_of[column]] += self.scores[i * self.p + column] ** 2
            for column in range(model.index[k].first, model.index[k].first + model.index[k].size):
                self.promise[self.space.prior.block_of[model.column[column]]] = TAKEN
            for _ in range(min(extra, blocks)):
                best = -1
                for block in range(blocks):
                    if BARRED < self.promise[block] < TAKEN and (best < 0 or self.promise[block] > self.promise[best]):
                        best = block
                if best >= 0:
                    self.promise[best] = TAKEN
            for block in range(blocks):
                if self.promise[block] == TAKEN and not self.space.linear.open(k, block):
                    return False
        return True

    cdef bint flip_best(self) noexcept nogil:
        cdef double odds, most = 1e-3
        cdef int i, best = -1
        for i in range(self.space.linear.items):
            odds = self.space.support_odds.log_odds(i)
            if odds > most:
                most, best = odds, i
        if best >= 0:
            self.space.support_odds.flip(best)
        return best >= 0

    cdef void set_volumes(self, Model* model) noexcept nogil:
        """Laplace's approximation, with N(0, 1 / ridge) as uniform prior, which also suits undetermined weights."""
        cdef int i, k, size
        for i in range(self.count):
            k, size = self.indices[i], self.space.tangent.plane_start[i + 1] - self.space.tangent.plane_start[i]
            model.index[k].ridge = self.ridge[k]
            model.index[k].volume = 0.5 * ((size - 1) * log(self.ridge[k]) + 1 - self.ridge[k])
            model.index[k].volume -= self.space.tangent.log_height[i]

    cdef bint advance(self, const bint* is_in) noexcept nogil:
        """Towards the tangent's mode, by the first of three strides that raises the score."""
        cdef double before = score(self.space, self.space.current), stride = 1, shrinkage, spread
        cdef int count = self.space.linear.count, i, k, _
        cdef Model* model
        self.space.tangent.draw(None, 1, self.target)
        for _ in range(3):
            affine(self.weights, stride, self.target, 0, count)
            add(self.weights, 1 - stride, self.space.linear.weight, count)
            model, stride, shrinkage = self.space.propose(), 0.4 * stride, 0
            if self.space.linear.write_weights(model, is_in, self.weights) and self.space.update_proposal():
                self.space.evidence.evaluate(model)
                self.set_volumes(model)
                for i in range(self.count):  # the ridge's pull towards directions in which the columns vary most
                    k = self.indices[i]
                    spread = log(self.space.current.index[k].inverse_sd / model.index[k].inverse_sd)
                    shrinkage += max(self.ridge[k] - self.anchor(k), 0) * spread
                if score(self.space, model) + shrinkage > before:
                    self.space.accept()
                    self.rescale()
                    return True
        return False

    cdef void rescale(self) noexcept nogil:
        """A lone index may be new, and its link may grow quickly."""
        cdef int position
        fit_variance(self.space)
        for position in range(self.space.current.parts if self.count == 1 else 0):
            if place_in(&self.space.current.part[position], self.indices[0]) >= 0:
                fit_scale(self.space, self.space.current, position)
