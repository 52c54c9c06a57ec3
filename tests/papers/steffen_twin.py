"""The prior of Steffen (2025) written straight from the paper, slowly: bases, weights and exact draws."""

from functools import cache
from itertools import product

import numpy as np

from pacmim import bounds
from pacmim._core.bases.daubechies import STEPS_PER_UNIT, daubechies


@cache
def members(prior, dim, level):
    """The index set Z as (l_1, l_2, l_3), or each trigonometric function's ranks, in the kernels' order."""
    if prior.link == "fourier":
        return list(product(range(1, level + 2), repeat=dim))
    if prior.link == "pursuit":
        ridges = product(range(dim), range(2, level + 2))
        return [(1,) * dim] + [tuple(rank if axis == k else 1 for axis in range(dim)) for k, rank in ridges]
    kinds = [kind[::-1] for kind in product((0, 1), repeat=dim)]
    return [
        (j, shift, kind)
        for j in range(level + 1)
        for kind in kinds
        if j == 0 or any(kind)
        for shift in product(range(-(2**j) * prior.shifts, 2**j * prior.shifts + 1), repeat=dim)
    ]


@cache
def weights(prior, dim, level):
    if prior.link != "wavelet":
        return np.prod(members(prior, dim, level), axis=1).astype(float)
    L = bounds.wavelet_ball(1, 0, radius=1, wavelet=prior.wavelet).terms["L"]
    return np.array([L**dim * 2 ** (j * (dim / 2 + 1)) for j, _, _ in members(prior, dim, level)])


def design(prior, Z, level):
    """Rows by basis functions."""
    dim = Z.shape[1]
    if prior.link != "wavelet":
        ranks = np.array(members(prior, dim, level))
        angle = np.pi * (ranks // 2) * Z[:, None, :]
        return np.where((ranks % 2 == 0) | (ranks == 1), np.cos(angle), np.sin(angle)).prod(axis=2)
    j, shift, kind = map(np.array, zip(*members(prior, dim, level), strict=True))
    table, x = daubechies(prior.wavelet), 2.0 ** j[:, None] * Z[:, None, :] - shift
    grid = np.arange(len(table.phi)) / STEPS_PER_UNIT
    factors = np.where(kind, np.interp(x, grid, table.psi, 0, 0), np.interp(x, grid, table.phi, 0, 0))
    return 2 ** (j * dim / 2) * factors.prod(axis=2)


def _geometric(first, last, base, rng):
    while (value := first - 1 + rng.geometric(1 - 1 / base)) > last:
        pass
    return int(value)


def draw(prior, n, p, dims, rng):
    """(W, level, beta) from the prior, conditioned on at most `max_terms` coefficients."""
    while True:
        dim = _geometric(dims[0], dims[-1], prior.base, rng)
        level = _geometric(0, min(n if prior.link == "wavelet" else n - 1, 12), prior.base, rng)
        if (prior.link != "wavelet" or 2 ** (dim * level) < prior.max_terms) and (
            len(w := weights(prior, dim, level)) <= prior.max_terms
        ):
            break
    size = _geometric(dim, dim * p, prior.base, rng)
    while not (support := rng.permutation(dim * p).reshape(dim, p) < size).any(axis=1).all():
        pass
    norm = 1 if prior.link == "fourier" else 2
    W = support * (rng.laplace if norm == 1 else rng.normal)(size=(dim, p))
    spacings = rng.laplace(size=len(w) + 1)
    beta = prior.ball_radius * spacings[1:] / np.abs(spacings).sum() / w
    return W / np.linalg.norm(W, norm, axis=1, keepdims=True), level, beta
