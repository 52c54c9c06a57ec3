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
    for (size, is_transformed, inverse_sd, *_), end in zip(draw.indices, ends, strict=True):
        which, weights = draw.entries[end - int(size) : end].T
        rows = columns.transformed_form[which.astype(int)] if is_transformed else which.astype(int)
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


def prior_variances(problem, draw, output=0):
    """Of several responses, those from the output's own on are closed to it."""
    fixed, later = len(problem.columns.fixed), len(np.atleast_2d(problem.response.y)[output + 1 :])
    blocks = [problem.priors.fixed_variance * (np.arange(fixed) < fixed - later)]
    for step, _, shapes in _parts(draw):
        blocks.append(problem.priors.scales[step] * reduce(np.kron, [shape.basis.variances for shape in shapes[::-1]]))
    return np.concatenate(blocks)


def groups(problem, draw, output):
    """For each grouping: the covariance that it gives the rows, and its part of their fitted values."""
    state = draw.groups.reshape(draw.coefficients.shape[1], -1)[output]
    for codes, terms in problem.response.groupings:
        k = terms.shape[1]
        sds, partials, effects, state = np.split(state, np.cumsum([k, k * (k - 1) // 2, k * (codes.max() + 1)]))
        correlation = np.eye(k)
        correlation[np.tril_indices(k, -1)] = partials
        if k == 3:
            correlation[2, 1] = partials[2] * np.sqrt(np.prod(1 - partials[:2] ** 2)) + partials[0] * partials[1]
        covariance = (correlation + correlation.T - np.eye(k)) * np.outer(sds, sds)
        yield (
            terms @ covariance @ terms.T * (codes[:, None] == codes),
            (terms * effects.reshape(-1, k)[codes]).sum(axis=1),
        )


def fitted(problem, draw):
    """Outputs by rows."""
    outputs = draw.coefficients.shape[1]
    result = draw.coefficients.T @ design(problem.columns, draw) + problem.response.offset
    result += draw.background.reshape(outputs, -1) @ problem.columns.background
    for output in range(outputs):
        result[output] += sum(part for _, part in groups(problem, draw, output))
    return result


def log_evidence(problem, draw, sds, integrated=2):
    """Under Gaussian noise, from the response's n by n covariance, given all but so many of the background's terms."""
    terms, response, functions = design(problem.columns, draw), problem.response, problem.columns.background
    total = 0
    for c, (y, smooth) in enumerate(zip(np.atleast_2d(response.y), draw.background.reshape(len(sds), -1), strict=True)):
        covariance = terms.T * prior_variances(problem, draw, c) @ terms + np.diag(sds[c] ** 2 / response.weight)
        covariance += (
            sum(own for own, _ in groups(problem, draw, c)) + functions[:integrated].T @ functions[:integrated]
        )
        rest = y - response.offset[c] - smooth[integrated:] @ functions[integrated:]
        total -= 0.5 * (np.linalg.slogdet(2 * np.pi * covariance)[1] + rest @ np.linalg.solve(covariance, rest))
    return total


def matern(squared_distance):
    r = np.sqrt(5 * squared_distance)
    return (1 + r + r**2 / 3) * np.exp(-r)
