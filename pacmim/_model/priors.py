"""The default prior, as the tables that the core reads. docs/model.md states it in words."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import gammaln

from .._contract.family import FAMILIES
from .._contract.inputs import MAX_DIM, Specification
from .._core.bases.shapes import catalogue
from .._core.model.problem import Priors
from .scaling import Scaling

SCALES = np.geomspace(1e-5, 3e2, 20)  # a part's prior variance, as a share of the response's
_USUAL_SCALE, _LOG_SCALE_SD = 0.2, 3.0
_SIZE_PENALTY = (1.5, 2.5)  # a shape's probability falls as this power of its size: alone, and in an interaction
_LARGEST_MEMBER = 15  # functions that one index brings to an interaction
_FIXED_VARIANCE = 100.0


def default_priors(specification: Specification, scaling: Scaling) -> Priors:
    widths = np.diff(scaling.block_start)
    blocks = len(widths)
    roles = specification.indices
    allowed = np.ones((1, blocks), bool) if roles is None else np.array([scaling.blocks_among(role) for role in roles])
    most = min(specification.max_dim or min(MAX_DIM, blocks**2), MAX_DIM if len(widths) > 1 or widths[0] > 1 else 1)
    most = most if specification.dim is None else specification.dim
    most *= bool(len(scaling.mixing_value))
    bars_twins = roles is None and (blocks > 1 or specification.dim is None)
    scale_probs = np.exp(-0.5 * (np.log(SCALES / _USUAL_SCALE) / _LOG_SCALE_SD) ** 2)
    supports = np.array([log_support(count, blocks, specification.prior.sparsity) for count in allowed.sum(axis=1)])
    return Priors(
        block_start=scaling.block_start,
        allowed=allowed,
        log_support=supports,
        min_dim=specification.dim or 0,
        max_dim=most,
        log_dim=log_dim(most, specification.prior.base, np.exp(supports[0, 1]), np.sum(widths == 1) * bars_twins),
        bars_twins=bars_twins,
        max_order=specification.interactions,
        can_transform=bool(len(scaling.skewed)),
        shape_probs=shape_probs(specification.basis),
        scales=SCALES * FAMILIES[specification.family].prior_variance,
        scale_probs=scale_probs / scale_probs.sum(),
        fixed_variance=_FIXED_VARIANCE,
    )


def stored_priors(payload: dict[str, Any]) -> Priors:
    """The prior that a fit was drawn under. A shape that was added since has no part in it."""
    return replace(Priors(**payload), shape_probs=for_all_shapes(payload["shape_probs"]))


def for_all_shapes(table: np.ndarray) -> np.ndarray:
    return np.pad(table, [(0, 0), (0, len(catalogue()) - table.shape[1])])


def limit_shapes(priors: Priors, most_terms: int) -> Priors:
    distribution = priors.shape_probs * [shape.basis.terms <= most_terms for shape in catalogue()]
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
    sizes, allowed = np.arange(priors.log_support.shape[1]), priors.allowed.sum(axis=1, keepdims=True)
    log_ways = gammaln(allowed + 1) - gammaln(sizes + 1) - gammaln(np.maximum(allowed - sizes, 0) + 1)
    avoids = 1 - np.exp(priors.log_support + log_ways) @ sizes / allowed[:, 0]
    if len(priors.allowed) > 1:
        return 1 - np.where(priors.allowed, avoids[:, None], 1).prod(axis=0)
    is_single, chance = (np.diff(priors.block_start) == 1) & priors.bars_twins, np.exp(priors.log_support[0, 1])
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
