"""The core's kernels again, from their definitions. Each function takes one draw."""

from functools import reduce
from math import factorial

import numpy as np
from scipy.special import eval_hermitenorm

from pacmim._core.bases.daubechies import STEPS_PER_UNIT, daubechies
from pacmim._core.bases.shapes import catalogue


def basis_values(shape, z):
    basis = shape.basis
    if shape.kind == "fourier":
        return np.cos(np.arange(1, basis.terms + 1)[:, None] * (np.pi / 2 - np.arctan(z / basis.width)))
    if shape.kind != "wavelet":
        return np.array([eval_hermitenorm(k, z) / factorial(k) ** 0.5 for k in range(1, basis.terms + 1)])
    t, psi = z / np.hypot(1.5, z), daubechies(basis.order).psi
    grid, wraps = np.arange(len(psi)) / STEPS_PER_UNIT, np.arange(2 * basis.order + 1)[:, None]
    wavelets = [
        np.interp(2**level * ((1 + t) / 2 + wraps) - shift, grid, psi, 0, 0).sum(axis=0)
        for level in range(basis.levels)
        for shift in range(2**level)
    ]
    return np.array([t, *wavelets])


def index_values(columns, draw):
    ends, values = draw.indices[:, 0].cumsum().astype(int), []
    for (size, straight, inverse_sd, *_), end in zip(draw.indices, ends, strict=True):
        which, weights = draw.entries[end - int(size) : end].T
        rows = columns.straight_form[which.astype(int)] if straight else which.astype(int)
        values.append(inverse_sd * weights @ columns.values[rows])
    return values


def _parts(draw):
    for order, step, *rest in draw.parts.astype(int):
        yield step, rest[:order], [catalogue()[shape] for shape in rest[3 : 3 + order]]


def design(columns, draw):
    """Terms by rows."""
    Z, blocks = index_values(columns, draw), [columns.fixed]
    for _, members, shapes in _parts(draw):
        factors = [basis_values(shape, Z[k]) for k, shape in zip(members, shapes, strict=True)]
        blocks.append(reduce(lambda inner, outer: (outer[:, None] * inner).reshape(-1, inner.shape[1]), factors))
    return np.vstack(blocks)


def prior_variances(problem, draw):
    blocks = [np.full(len(problem.columns.fixed), problem.laws.fixed_variance)]
    for step, _, shapes in _parts(draw):
        blocks.append(problem.laws.scales[step] * reduce(np.kron, [shape.basis.variances for shape in shapes[::-1]]))
    return np.concatenate(blocks)


def fitted(problem, draw):
    return draw.coefficients[:, 0] @ design(problem.columns, draw) + (
        draw.background[0] @ problem.columns.background + problem.response.offset
    )


def log_evidence(problem, draw, sd, integrated=2):
    """Under Gaussian noise, from the response's n by n covariance, given all but so many of the background's terms."""
    terms, response = design(problem.columns, draw), problem.response
    covariance = terms.T * prior_variances(problem, draw) @ terms + np.diag(sd**2 / response.weight)
    if response.group is not None:
        covariance += draw.scalar("group_sd") ** 2 * (response.group[:, None] == response.group)
    functions = problem.columns.background
    covariance += functions[:integrated].T @ functions[:integrated]
    y = response.y - response.offset - draw.background[0, integrated:] @ functions[integrated:]
    return -0.5 * (np.linalg.slogdet(2 * np.pi * covariance)[1] + y @ np.linalg.solve(covariance, y))


def matern(squared_distance):
    r = np.sqrt(5 * squared_distance)
    return (1 + r + r**2 / 3) * np.exp(-r)
