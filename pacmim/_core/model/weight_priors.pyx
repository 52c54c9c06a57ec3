"""Priors for the weights of a declared block's index, each with its density and its proposal.

`draw` and `perturb` work on one weight for each of the block's columns, with 0 for a column that is out, on any scale.
"""

from libc.math cimport INFINITY, M_LN2, M_PI, exp, lgamma, log, sqrt

import numpy as np
from scipy.special import comb

from ..numerics.vectors cimport affine, total


cdef class WeightPrior(Owner):
    """Sparse weights of any sign, whose direction is uniform."""

    def __init__(self, declared, block_start):
        self.first, self.width = block_start[declared.start], block_start[declared.stop] - block_start[declared.start]
        self.most, self.is_uniform = len(declared.log_count) - 1, type(self) is WeightPrior
        if self.width > MAX_OPEN:
            raise ValueError(f"a block may have at most {MAX_OPEN} columns")
        blocks = declared.stop - declared.start
        self.log_count = <double*> self.hold(declared.log_count, float)
        self.log_support = <double*> self.hold(declared.log_support, float)
        self.size_probs = <double*> self.hold(np.exp(declared.log_support) * comb(blocks, np.arange(blocks + 1)), float)
        self.scale_probs = <double*> self.hold(declared.scale_probs, float)

    cdef double log_density(self, const double* weights, int size) noexcept nogil:
        """On the unit sphere of the columns that are in."""
        return lgamma(0.5 * size) - M_LN2 - 0.5 * size * log(M_PI)

    cdef void draw(self, Rng rng, double* weights) noexcept nogil:
        cdef int left = rng.choose(self.size_probs, self.width + 1), a
        for a in range(self.width):
            weights[a] = self.draw_one(rng) if rng.below(self.width - a) < left else 0
            left -= weights[a] != 0

    cdef double draw_one(self, Rng rng) noexcept nogil:
        return rng.normal()

    cdef void perturb(self, Rng rng, double* weights, bint holds_support) noexcept nogil:
        """From weights of length 1. It is reversible under `log_density` with all supports equally likely."""


cdef class Positive(WeightPrior):
    """The shares of the columns that are in are uniform on their simplex, as those of independent exponentials are."""

    cdef double log_density(self, const double* weights, int size) noexcept nogil:
        cdef int a
        for a in range(size):
            if not weights[a] > 0:
                return -INFINITY
        return lgamma(size) - size * log(total(weights, size))

    cdef double draw_one(self, Rng rng) noexcept nogil:
        return rng.exponential()

    cdef void perturb(self, Rng rng, double* weights, bint holds_support) noexcept nogil:
        cdef int size = 0, a = rng.below(self.width), b = rng.below(self.width), j
        cdef double kind = rng.uniform(), both, kept
        for j in range(self.width):
            size += weights[j] > 0
        affine(weights, rng.gamma(size) / total(weights, self.width), weights, 0, self.width)
        if kind < 0.4 and not holds_support:
            weights[a] = 0 if weights[a] else rng.exponential()
        elif kind < 0.6 and not holds_support:
            weights[a], weights[b] = weights[b], weights[a]
        elif kind < 0.8 and a != b and weights[a] and weights[b]:
            both = weights[a] + weights[b]
            weights[a] = both * rng.uniform()
            weights[b] = both - weights[a]
        else:  # an exponential is half the squared length of a Gaussian pair, which takes a Crank-Nicolson step
            both = exp(-4 * rng.uniform())
            kept = sqrt(1 - both * both)
            for j in range(self.width):
                if weights[j]:
                    weights[j] = (kept * sqrt(2 * weights[j]) + both * rng.normal()) ** 2
                    weights[j] = 0.5 * (weights[j] + (both * rng.normal()) ** 2)


cdef class Smooth(WeightPrior):
    """The direction of independent Gaussians, whose precisions are those of one of some equally likely levels of
    roughness. The core's columns are cosines of the user's. The level is summed out."""

    def __init__(self, declared, block_start):
        super().__init__(declared, block_start)
        self.levels = len(declared.precisions)
        if self.levels > MAX_LEVELS or declared.precisions.shape[1] != self.width:
            raise ValueError("the table of precisions does not suit its block")
        self.precisions = <double*> self.hold(declared.precisions, float)
        self.log_roots = <double*> self.hold(0.5 * np.log(declared.precisions).sum(axis=1), float)

    cdef double roughness(self, const double* weights, int level) noexcept nogil:
        cdef double result = 0
        cdef int a
        for a in range(self.width):
            result += self.precisions[level * self.width + a] * weights[a] * weights[a]
        return result

    cdef double log_density(self, const double* weights, int size) noexcept nogil:
        """Leaves the levels' probabilities, given the weights, in `chances`."""
        cdef double best = -INFINITY, whole = 0
        cdef int level
        for level in range(self.levels):
            self.chances[level] = self.log_roots[level] - 0.5 * size * log(self.roughness(weights, level))
            best = max(best, self.chances[level])
        for level in range(self.levels):
            self.chances[level] = exp(self.chances[level] - best)
            whole += self.chances[level]
        affine(self.chances, 1 / whole, self.chances, 0, self.levels)
        return best + log(whole / self.levels) + WeightPrior.log_density(self, weights, size)

    cdef int draw_level(self, Rng rng, const double* weights) noexcept nogil:
        self.log_density(weights, self.width)
        return rng.choose(self.chances, self.levels)

    cdef void draw(self, Rng rng, double* weights) noexcept nogil:
        cdef int level = rng.below(self.levels), a
        for a in range(self.width):
            weights[a] = rng.normal() / sqrt(self.precisions[level * self.width + a])

    cdef void perturb(self, Rng rng, double* weights, bint holds_support) noexcept nogil:
        """A Crank-Nicolson step of the standardised weights, which may then be read at another level."""
        cdef int level = self.draw_level(rng, weights), other = level + rng.below(5) - 2, a
        cdef double stride = exp(-3 * rng.uniform())
        cdef double squares = 2 * rng.gamma(0.5 * self.width)
        cdef double kept = sqrt((1 - stride * stride) * squares / self.roughness(weights, level))
        other = other if 0 <= other < self.levels else level
        for a in range(self.width):
            weights[a] = kept * weights[a] * sqrt(self.precisions[level * self.width + a]) + stride * rng.normal()
            weights[a] /= sqrt(self.precisions[other * self.width + a])


KINDS = {"free": WeightPrior, "positive": Positive, "smooth": Smooth}
