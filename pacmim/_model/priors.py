"""The default prior, as the tables that the core reads. docs/model.md states it in words."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import gammaln, softmax

from .._contract.family import FAMILIES
from .._contract.inputs import MAX_DIM, MAX_SMOOTH, DeclaredBlock, Specification
from .._core.bases.shapes import catalogue
from .._core.model.problem import Declared, Priors
from .scaling import Scaling
from .smooth import precisions

SCALES = np.geomspace(1e-5, 3e2, 20)  # a part's prior variance, as a share of the response's
_USUAL_SCALE, _LOG_SCALE_SD = 0.2, 3.0
_SIZE_PENALTY = (1.5, 2.5)  # a shape's probability falls as this power of its size: alone, and in an interaction
_LARGEST_MEMBER = 15  # functions that one index brings to an interaction
_FIXED_VARIANCE = 100.0
_UNSHRUNK = 50  # a kept block's least scale, in sampling variances of a slope


def default_priors(specification: Specification, scaling: Scaling) -> Priors:
    scale_probs = np.exp(-0.5 * (np.log(SCALES / _USUAL_SCALE) / _LOG_SCALE_SD) ** 2)
    declared = tuple(_declared(each, specification, scaling, scale_probs) for each in specification.blocks)
    reserved, total = sum(len(each.log_count) - 1 for each in declared), len(scaling.block_start) - 1
    widths = np.diff(scaling.block_start)[: declared[0].start if declared else None]
    blocks = len(widths)
    roles = specification.indices
    allowed = (np.arange(total) < blocks)[None] if roles is None else np.array(list(map(scaling.blocks_among, roles)))
    most = min(specification.max_dim or blocks**2, MAX_DIM - reserved if widths.sum() > 1 else blocks)
    most = most if specification.dim is None else specification.dim
    most *= bool(len(scaling.mixing_value))
    bars_twins = roles is None and (blocks > 1 or specification.dim is None)
    supports = np.array([log_support(count, total, specification.prior.sparsity) for count in allowed.sum(axis=1)])
    by_dim = log_dim(most, specification.prior.base, np.exp(supports[0, 1]), np.sum(widths == 1) * bars_twins)
    return Priors(
        block_start=scaling.block_start,
        allowed=allowed,
        log_support=supports,
        min_dim=specification.dim or 0,
        max_dim=most + reserved,
        log_dim=np.pad(by_dim, (0, reserved), constant_values=-np.inf),
        bars_twins=bars_twins,
        max_order=specification.interactions,
        can_transform=bool(len(scaling.skewed)),
        shape_probs=shape_probs(specification.basis),
        scales=SCALES * FAMILIES[specification.family].prior_variance,
        scale_probs=scale_probs / scale_probs.sum(),
        fixed_variance=_FIXED_VARIANCE,
        declared=declared,
        base=specification.prior.base,
        sparsity=specification.prior.sparsity,
    )


def _declared(
    block: DeclaredBlock, specification: Specification, scaling: Scaling, scale_probs: np.ndarray
) -> Declared:
    own = np.flatnonzero(scaling.blocks_among(block.columns))
    start, stop, is_smooth = int(own[0]), int(own[-1]) + 1, block.weights == "smooth"
    width, sizes = int(scaling.block_start[stop] - scaling.block_start[start]), np.arange(len(own) + 1)
    counts = specification.prior.base ** -np.arange(min(MAX_SMOOTH, width) if is_smooth else 1, dtype=float)
    log_count = np.append(-np.inf if block.is_kept else 0, np.log(counts / counts.sum()))
    supports = log_support(len(own), len(own), specification.prior.sparsity)
    if block.weights == "positive":  # every size is as likely: a mixture is not expected to be sparse
        supports[1:] = (gammaln(sizes + 1) + gammaln(sizes[::-1] + 1) - gammaln(len(own) + 1) - np.log(len(own)))[1:]
    if block.is_kept:
        scale_probs = scale_probs * (min(_UNSHRUNK / scaling.rows, SCALES[scale_probs.argmax()]) <= SCALES)
    table = precisions(width) if is_smooth else None
    return Declared(block.weights, start, stop, log_count, supports, scale_probs / scale_probs.sum(), table)


def stored_priors(payload: dict[str, Any]) -> Priors:
    """The prior that a fit was drawn under. A shape that was added since has no part in it."""
    declared = tuple(Declared(**each) for each in payload.get("declared", ()))
    return replace(Priors(**payload), shape_probs=for_all_shapes(payload["shape_probs"]), declared=declared)


def for_all_shapes(table: np.ndarray) -> np.ndarray:
    return np.pad(table, [(0, 0), (0, len(catalogue()) - table.shape[1])])


def limit_shapes(priors: Priors, most_terms: int) -> Priors:
    """Those of a part that has one index."""
    distribution = priors.shape_probs.copy()
    distribution[0] *= [shape.basis.terms <= most_terms for shape in catalogue()]
    return replace(priors, shape_probs=distribution / distribution.sum(axis=1, keepdims=True))


def log_dim(most: int, base: float, chance: float, columns: int) -> np.ndarray:
    """Makes P(d) fall as base^-d, although twins are barred. An index is any one of so many columns by this chance."""
    return -np.arange(most + 1) * np.log(base) - np.log(_no_twins(most, chance, columns))


def _no_twins(most: int, chance: float, columns: int, mass: float = 1) -> np.ndarray:
    """By d: the probability that no indices are twins, and that all fall among some supports of this mass."""
    # lone[m]: the same for the indices so far, when m of them are single columns.
    lone, taken, no_twins = np.eye(most + 1)[0], np.arange(most + 1), []
    for _ in range(most + 1):
        no_twins.append(lone.sum())
        lone = lone * (mass - columns * chance) + np.roll(lone * np.maximum(columns - taken, 0) * chance, 1)
    return np.array(no_twins)


def prior_inclusion(priors: Priors) -> np.ndarray:
    """By block: the probability that some index holds it."""
    found = _outside_declared(priors) if priors.allowed.any() else np.zeros(priors.allowed.shape[1])
    for each in priors.declared:
        sizes = np.arange(len(each.log_support))
        size_probs = np.exp(each.log_support + gammaln(len(sizes)) - gammaln(sizes + 1) - gammaln(sizes[::-1] + 1))
        found[each.start : each.stop] = (1 - softmax(each.log_count)[0]) * (size_probs @ sizes) / sizes[-1]
    return found


def _outside_declared(priors: Priors) -> np.ndarray:
    sizes, allowed = np.arange(priors.log_support.shape[1]), priors.allowed.sum(axis=1, keepdims=True)
    log_ways = gammaln(allowed + 1) - gammaln(sizes + 1) - gammaln(np.maximum(allowed - sizes, 0) + 1)
    avoids = 1 - np.exp(priors.log_support + log_ways) @ sizes / allowed[:, 0]
    if len(priors.allowed) > 1:
        return 1 - np.where(priors.allowed, avoids[:, None], 1).prod(axis=0)
    is_single = (np.diff(priors.block_start) == 1) & priors.allowed[0] & priors.bars_twins
    chance = np.exp(priors.log_support[0, 1])
    distribution = np.exp(priors.log_dim) * (np.arange(priors.max_dim + 1) >= priors.min_dim)
    out = [distribution @ _no_twins(priors.max_dim, chance, max(is_single.sum() - own, 0), avoids[0]) for own in (0, 1)]
    return priors.allowed[0] * (
        1 - np.where(is_single, *out[::-1]) / (distribution @ _no_twins(priors.max_dim, chance, is_single.sum()))
    )


def log_support(allowed: int, blocks: int, sparsity: float) -> np.ndarray:
    """Of one support of each size. P(size >= s) = s^-sparsity, so the full support keeps the whole tail."""
    sizes = np.arange(1.0, allowed + 1)
    log_sizes = -sparsity * np.log(sizes)
    log_sizes[:-1] += np.log(-np.expm1(np.diff(log_sizes)))
    table = np.full(blocks + 1, -np.inf)
    table[1 : allowed + 1] = log_sizes - gammaln(allowed + 1) + gammaln(sizes + 1) + gammaln(allowed - sizes + 1)
    return table


def shape_probs(basis: str) -> np.ndarray:
    """A straight line belongs to every basis."""
    shapes = catalogue()
    terms = np.array([shape.basis.terms for shape in shapes])
    weights = np.array([shape.weight * (basis == "auto" or shape.kind in (basis, "linear")) for shape in shapes])
    distribution = weights / terms ** np.array(_SIZE_PENALTY)[:, None]
    distribution[1, terms > _LARGEST_MEMBER] = 0
    return distribution / distribution.sum(axis=1, keepdims=True)
