"""A small, lopsided problem, and an independent simulator of its prior."""

from dataclasses import replace
from itertools import combinations
from math import comb

import numpy as np

from core import slow
from pacmim._core.bases.shapes import catalogue
from pacmim._core.draws import Draws
from pacmim._core.model.factor import first_state
from pacmim._core.model.problem import Columns, Priors, Problem, Response
from pacmim._core.moves.shape import Shape
from pacmim._core.workspace import Workspace
from pacmim._inference.sampler.tuning import neighbours
from pacmim._model.priors import log_dim

SIZE_PROBS = np.array([0, 0.5, 0.25, 0.15, 0.1])
BASE = 1.3


def shape(kind, terms):
    return next(i for i, each in enumerate(catalogue()) if each.kind == kind and each.basis.terms == terms)


def distribution_on(chances, size):
    distribution = np.zeros(size)
    distribution[list(chances)] = list(chances.values())
    return distribution


def problem(n=14, groups=False, background=False, seed=0, outputs=1, strength=1):
    """Three single columns, two of them correlated and one with a second form, and a block of two.

    The groupings are one with a slope, one nested in it, and one that crosses both. "slopes" gives one with two.
    """
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((6, n))
    values[1] += 1.5 * values[0]
    values[2], values[5] = np.exp(2 * values[2]), values[2].copy()
    values = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
    line, cubic, cosine, wavelet = shape("linear", 1), shape("hermite", 3), shape("fourier", 2), shape("wavelet", 4)
    chances = {line: 0.4, cubic: 0.3, cosine: 0.2, wavelet: 0.1}, {line: 0.7, cosine: 0.3}
    scale_probs = np.exp(-np.arange(20) / 8)
    priors = Priors(
        block_start=np.array([0, 1, 2, 3, 5]),
        allowed=np.ones((1, 4), bool),
        log_support=np.array([[-np.inf] + [np.log(SIZE_PROBS[s] / comb(4, s)) for s in range(1, 5)]]),
        min_dim=0,
        max_dim=3,
        log_dim=log_dim(3, BASE, SIZE_PROBS[1] / 4, 3),
        bars_twins=True,
        max_order=3,
        can_transform=True,
        shape_probs=np.array([distribution_on(each, len(catalogue())) for each in chances]),
        scales=np.geomspace(0.05, 3, 20) * strength**2,
        scale_probs=scale_probs / scale_probs.sum(),
        fixed_variance=0.5,
    )
    columns = Columns(values, np.array([0, 1, 5, 3, 4]), np.vstack([np.ones(n), rng.standard_normal(n)]), values[:0])
    if background:
        columns = replace(
            columns, background=0.6 * strength * np.cos(values[:5] + values[1:]), level=np.tanh(values[[0, 3]])
        )
    y, weight, offset = rng.standard_normal(n), rng.uniform(0.5, 2, n), rng.normal(0, 0.3, (outputs, n))
    outer, terms = np.arange(n) % 3 * (np.arange(n) % 5 > 0), strength * np.column_stack([np.ones(n), *values[[3, 0]]])
    nested = np.unique(2 * outer + np.arange(n) % 2, return_inverse=True)[1]
    full = (outer, 0.6 * terms[:, :2]), (nested, 0.6 * terms[:, :1]), (np.arange(n) * 4 // n, 0.6 * terms[:, :1])
    groupings = ((outer, terms),) if groups == "slopes" else full if groups else ()
    return Problem(columns, priors, Response(y, weight, offset, None, groupings))


def with_response(problem, **changes):
    return replace(problem, response=replace(problem.response, **changes))


def workspace(problem, family, seed=1, most_integrated=2, **options):
    family.shape, family.rate = 4, 3
    return Workspace(problem, family, np.random.default_rng(seed), np.zeros(1, np.intc), most_integrated, **options)


def features(problem):
    """What a family's Python methods read."""
    level = np.zeros((2, len(problem.response.weight))) if problem.columns.level is None else problem.columns.level
    return np.vstack([problem.columns.transformed, level])


def prior_sd(rng):
    return np.sqrt(3 / rng.gamma(4))


def _prior_indices(priors, rng):
    chances = BASE ** -np.arange(priors.max_dim + 1)
    dim = rng.choice(len(chances), p=chances / chances.sum())
    while True:
        indices = []
        for _ in range(dim):
            blocks = np.sort(rng.permutation(4)[: rng.choice(5, p=SIZE_PROBS)])
            columns = np.concatenate([np.arange(*priors.block_start[b : b + 2]) for b in blocks])
            indices.append((columns, rng.standard_normal(len(columns)), rng.random() < 0.5))
        singles = [columns[0] for columns, *_ in indices if len(columns) == 1]
        if len(set(singles)) == len(singles):
            return indices


def _prior_groups(codes, terms, rng):
    """Uniform correlations, by rejection."""
    k = terms.shape[1]
    while True:
        lower = np.tril(rng.uniform(-1, 1, (k, k)), -1)
        if np.linalg.eigvalsh(np.eye(k) + lower + lower.T)[0] > 0:
            break
    root, sds = np.linalg.cholesky(np.eye(k) + lower + lower.T), rng.exponential(size=k)
    partials = [root[a, b] / np.sqrt(1 - root[a, :b] @ root[a, :b]) for a in range(k) for b in range(a)]
    return [*sds, *partials, *(rng.standard_normal((codes.max() + 1, k)) @ root.T * sds).ravel()]


def prior_draw(problem, parameters, rng):
    priors = problem.priors
    indices, parts = _prior_indices(priors, rng), []
    for order in (1, 2, 3):
        for members in combinations(range(len(indices)), order):
            if rng.random() < len(indices) ** (1.0 - order):
                shapes = rng.choice(len(catalogue()), order, p=priors.shape_probs[int(order > 1)])
                parts.append((members, shapes, rng.choice(20, p=priors.scale_probs)))
    return with_coefficients(problem, as_draw(problem, indices, parts, parameters), rng)


def with_coefficients(problem, draw, rng):
    """Those of the link, the groups and the background, from their priors."""
    groupings = problem.response.groupings
    for output, coefficients in enumerate(draw.coefficients.T):
        coefficients[:] = rng.normal(0, np.sqrt(slow.prior_variances(problem, draw, output)))
    draw.groups[0] = [value for _ in draw.coefficients.T for each in groupings for value in _prior_groups(*each, rng)]
    draw.background[:] = rng.standard_normal(draw.background.shape)
    return draw


def as_draw(problem, indices, parts, parameters):
    """From (columns, weights, is_transformed) and (members, shapes, step), with all coefficients 0."""
    index_rows, entries = [], []
    for columns, weights, is_transformed in indices:
        weights = np.array(weights) / np.linalg.norm(weights)
        z = weights @ problem.columns.values[problem.columns.transformed_form[columns] if is_transformed else columns]
        index_rows.append([len(columns), is_transformed, 1 / z.std(), z.min() / z.std(), z.max() / z.std()])
        entries += zip(columns, weights, strict=True)
    part_rows = [[len(m), step, *m, *[-1] * (3 - len(m)), *s, *[-1] * (3 - len(m))] for m, s, step in parts]
    terms = len(problem.columns.fixed) + sum(np.prod([catalogue()[i].basis.terms for i in s]) for _, s, _ in parts)
    scalars = [len(indices), len(entries), len(parts), terms, 1, 0, 0, 0, -np.inf, np.inf]
    tables = ([scalars], 10), ([parameters], len(parameters)), (index_rows, 5), (entries, 2), (part_rows, 8)
    arrays = [np.array(rows, float).reshape(len(rows), width) for rows, width in tables]
    outputs, groups = (
        len(problem.response.offset),
        [x for each in problem.response.groupings for x in first_state(*each)],
    )
    background = np.zeros((1, outputs * len(problem.columns.background)))
    return Draws(*arrays, np.zeros((int(terms), outputs)), background, np.tile(groups, (1, outputs)))


def statistics(draws):
    """For each draw, numbers that a wrong move would disturb."""

    def total(table, values):
        return np.diff(np.append(0, np.cumsum(values))[draws.starts[:, table]])

    column, weight = draws.entries.T
    first = draws.starts[:-1, 3]
    found = {name: draws.scalar(name) for name in ("dim", "size", "parts", "terms")}
    found |= {f"column {j}": total(1, column == j) for j in range(4)}
    found |= {f"weight {j}": total(1, (column == j) * weight**2) for j in range(4)}
    found |= {f"background {j}": values**2 for j, values in enumerate(draws.background.T)}
    found |= {f"groups {j}": np.tanh(values**2) for j, values in enumerate(draws.groups.T[:22])}
    return found | {
        "evenness": total(1, weight**4),
        "is_transformed": total(0, draws.indices[:, 1]),
        "cancelling": total(0, np.log(draws.indices[:, 2])),
        "steps": total(2, draws.parts[:, 1]),
        "triples": total(2, draws.parts[:, 0] == 3),
        "intercept": draws.coefficients[first, 0] ** 2,
        "covariate": draws.coefficients[first + 1, -1] ** 2,
    }


def shape_move(priors):
    return Shape(neighbours(priors.shape_probs, priors.shape_probs**4))
