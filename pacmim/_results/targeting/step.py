"""Each draw gains unshrunk terms, with coefficients drawn given the rest of it: a one-step correction.

The terms take up whatever the prior kept out of a draw, and cancel its own variation in their span. In its place they
bring the sampling variance of their regression. All else that a question depends on varies as in the posterior.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from ..._contract.inputs import Prior
from ..._data import Rows
from ..fit import LINEAR, Fit, evenly
from ..sampling import leverage_factors, needs_design, units_of
from ..units import Units
from .baselines import CutFit, with_baselines
from .equations import Equations, group_design
from .path import given_path, path_root
from .score import score_and_information
from .terms import Terms

_DRAWS, _VALUES = (200, 1000), 10_000_000  # the least and the most draws, and those times the rows
_ANCHOR_DRAWS, _PARAMETER_DRAWS = 20, 4
_NEWTON_STEPS, _LONGEST_STEP, _SHORT_STEP = 12, 2.0, 0.05
_IMPUTATIONS = 20
_PRIOR_ROWS = 0.25
_FEW_ROWS = 5  # a term that rests on no more has the model's variance, since their residuals say little of their own


@dataclass
class TargetedFit(Fit):
    """Only the draws that `draws` gives can be evaluated."""

    terms: Terms
    chosen: np.ndarray  # ascending, equally many from each chain
    coefficients: np.ndarray  # chosen draws by terms, by the predictor's columns if it has several
    effects: list[np.ndarray]  # of each grouping, in the chosen draws
    best: "TargetedFit | None" = None

    includes_design = True

    @cached_property
    def point(self) -> Fit:
        return self.best or self

    def draws(self, most: int) -> np.ndarray:
        by_chain = self.chosen.reshape(self.posterior.chains, -1)
        return by_chain[:, evenly(by_chain.shape[1], max(most // len(by_chain), 1))].ravel()

    def predictor(self, X: np.ndarray, linear: np.ndarray, draws: np.ndarray) -> np.ndarray:
        coefficients = self.coefficients[np.searchsorted(self.chosen, draws)]
        added = np.einsum("nd,sd...->sn...", self.terms.at(X, linear), coefficients, optimize=True)
        return super().predictor(X, linear, draws) + added

    def group_effects(self, draws: np.ndarray) -> list[np.ndarray]:
        return [own[np.searchsorted(self.chosen, draws)] for own in self.effects]


def targeted(fit: Fit, names: Sequence[str], modifiers: Sequence[str] = (), has_noise: bool = True) -> Fit:
    """With the named variables unshrunk. A published estimator, or one at a set temperature, is left as it is.

    The noise has mean 0 exactly, so the Monte Carlo error of an estimate is that of the draws without it.
    """
    is_default = isinstance(fit.specification.prior, Prior) and fit.specification.lam is None
    if not is_default or (terms := Terms.of(fit, names, modifiers)) is None:
        return fit
    values = _VALUES // (4 if fit.posterior.serial else 1)  # a path's effects are as many as the rows
    cut = with_baselines(fit)
    draws, rng = fit.draws(int(np.clip(values // len(cut.data.y), *_DRAWS))), np.random.default_rng(0)
    parts = 1 if fit.data.observations().completions is None else min(_IMPUTATIONS, len(draws))
    steps = [_Step(cut, terms, draws[k::parts], terms.variables, rng) for k in range(parts)]
    order = np.argsort(np.concatenate([step.draws for step in steps]))
    means, noises = (
        np.vstack(each)[order] for each in zip(*(step.of(cut, step.draws, rng) for step in steps), strict=True)
    )
    coefficients, *effects = _shaped(fit, terms, means + has_noise * (noises - noises.mean(axis=0)))
    found = TargetedFit(fit.data, fit.specification, fit.posterior, terms, draws, coefficients, effects)
    if fit.is_sampled:
        return found
    only = fit.point.draws(1)
    coefficients, *effects = _shaped(fit, terms, np.mean([step.of(cut.point, only, rng)[0] for step in steps], axis=0))
    best = replace(found, posterior=fit.point.posterior, chosen=only, coefficients=coefficients, effects=effects)
    return replace(found, best=best)


def _shaped(fit: Fit, terms: Terms, unknowns: np.ndarray) -> list[np.ndarray]:
    """From draws by the unknowns of `Equations` to the coefficients, and then each grouping's effects."""
    shapes = [
        (len(terms.members), *np.shape(fit.family.centre)),
        *(own.effects.shape[1:] for own in fit.posterior.groups),
    ]
    parts = np.split(unknowns, np.cumsum([np.prod(shape) for shape in shapes[:-1]], dtype=int), axis=1)
    return [part.reshape(-1, *shape) for part, shape in zip(parts, shapes, strict=True)]


class _Step:
    """The log likelihood to second order, about the mean of some draws with the terms fitted to what it leaves."""

    def __init__(self, fit: Fit, terms: Terms, draws: np.ndarray, variables: int, rng: np.random.Generator) -> None:
        self.draws, self._rows, copies = draws, _filled(fit, draws[:1], rng), fit.data.observations().copies
        n, self._columns, family = len(fit.data.y), fit.width(LINEAR), fit.family
        self._terms, self._groups = terms.at(self._rows.X, self._rows.linear), group_design(self._rows.groupings, n)
        self._copies = np.ones((n, 1)) if copies is None else copies[:, None]
        self._group_root, self._named = _group_root(fit, self._columns), self._groups.shape[1] * self._columns
        if fit.posterior.serial:  # the path's effects follow the groups', and are left out of the anchor and the result
            self._groups = sparse.hstack([self._groups, sparse.eye_array(n)], format="csr")
            self._group_root = sparse.block_diag([self._group_root, path_root(fit, self._columns)], format="csr")
        if isinstance(fit, CutFit):  # so do a baseline's levels, which stay in the anchor
            self._groups = sparse.hstack([self._groups, fit.design()], format="csr")
            self._group_root = sparse.block_diag([self._group_root, fit.root(self._columns)], format="csr")
        few = draws[evenly(len(draws), _ANCHOR_DRAWS)]
        blocks = fit.blocks(self._rows, few, "conditional")
        self._anchor = np.concatenate([block.predictor.mean(axis=0) for block in blocks]).reshape(n, -1)
        effects, coefficients = _flat_effects(fit, few).mean(axis=1), np.zeros(self._terms.shape[1] * self._columns)
        precision = self._group_root @ self._group_root.T
        between = np.mean((self._groups @ effects.reshape(-1, self._columns)) ** 2, axis=0)
        for remaining in reversed(range(_NEWTON_STEPS)):
            self._score, self._information = score_and_information(
                fit, self._rows, self._anchor, few[:_PARAMETER_DRAWS]
            )
            if fit.posterior.serial:
                self._score, self._information = given_path(fit, self._score, self._information)
            self._penalty = np.tile(variables / self._prior_variance(fit, between), self._terms.shape[1])
            information = self._copies[..., None] * self._information
            self._equations = Equations(self._terms, self._groups, information, self._penalty, precision)
            if family.is_continuous:
                break
            pull = self._copies * self._score
            sides = (self._terms.T @ pull).ravel(), (self._groups.T @ pull).ravel()
            step = self._equations.solve(sides[0] - self._penalty * coefficients, sides[1] - precision @ effects)
            step[1][self._named :] *= isinstance(fit, CutFit)
            change = self._terms @ step[0].reshape(-1, self._columns) + self._groups @ step[1].reshape(
                -1, self._columns
            )
            if (longest := np.abs(change).max()) < _SHORT_STEP or not remaining:
                break
            share = min(_LONGEST_STEP / longest, 1)
            coefficients, effects = coefficients + share * step[0], effects + share * step[1]
            self._anchor = self._anchor + share * change
        self._own_share, self._units = self._share_of_own_variance(fit), units_of(fit)
        self._leverage = leverage_factors(fit) if self._units else np.empty(0)

    def _prior_variance(self, fit: Fit, between: np.ndarray) -> np.ndarray:
        """Of a coefficient: worth a fraction of a row. Where a row says little, the link's own prior bounds it."""
        information = np.average(np.diagonal(self._information, axis1=1, axis2=2), axis=0, weights=self._copies[:, 0])
        variance = (1 / information + between) / _PRIOR_ROWS
        return variance if fit.family.is_continuous else np.minimum(variance, fit.family.prior_variance + between)

    def of(self, fit: Fit, draws: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draws by unknowns: their means given the rest of the draw, and their random parts."""
        effects, count, root = _flat_effects(fit, draws), len(draws), self._group_root
        prior_noise = np.sqrt(self._penalty)[:, None] * rng.standard_normal((len(self._penalty), count))
        of_terms = np.hstack([np.zeros(prior_noise.shape), prior_noise])
        pulls, noise, by_pool = -root.T @ effects, rng.standard_normal(effects.shape), None
        if units := self._units:  # the rows of a cluster, and the groups within it, share their random numbers
            by_pool = self._leverage[:, None] * units.multipliers(count, rng)
            held = _holding_pools(fit, units, self._columns)
            own = np.flatnonzero(held >= 0)
            noise[own] = pulls[own] * by_pool[held[own]]
        of_groups = root @ np.hstack([pulls, noise])
        for where, _, predictor, _ in fit.blocks(self._rows, draws, "conditional"):
            away = np.atleast_3d(predictor).transpose(1, 2, 0) - self._anchor[where, :, None]
            scores = self._score[where, :, None] - self._information[where] @ away
            pull = np.dstack([self._copies[where, None] * scores, self._noise(fit, where, scores, by_pool, rng)])
            of_terms += (self._terms[where].T @ pull.reshape(len(pull), -1)).reshape(of_terms.shape)
            of_groups += (self._groups[where].T @ pull.reshape(len(pull), -1)).reshape(of_groups.shape)
        coefficients, change = self._equations.solve(of_terms, of_groups)
        change[:, :count] += effects
        means, noises = np.split(np.vstack([coefficients, change[: self._named]]).T, 2)
        return means, noises

    def _noise(
        self, fit: Fit, where: slice, scores: np.ndarray, by_pool: np.ndarray | None, rng: np.random.Generator
    ) -> np.ndarray:
        """With the variance of the rows' summed scores: part from their own squares, and part from the model."""
        values, axes = np.linalg.eigh(self._information[where])
        modelled = (axes * np.sqrt(np.maximum(values, 0))[:, None]) @ rng.standard_normal(scores.shape)
        share = self._own_share[where, None, None]
        if self._units and by_pool is not None:
            share, copies = np.minimum(2 * share, 1), self._copies[where, None]
            own = copies * scores * by_pool[self._units.pool[where], None]
            return np.sqrt(share) * own + np.sqrt((1 - share) * copies) * modelled
        own = scores * rng.standard_normal((len(scores), 1, scores.shape[2]))
        noise = np.sqrt(share) * own + np.sqrt(1 - share) * modelled
        return noise * self._copies[where, None] ** (0.5 if fit.data.sample_weights is None else 1)

    def _share_of_own_variance(self, fit: Fit) -> np.ndarray:
        """A probability or a hazard fixes its own variance, unless a design or a quasi family says otherwise."""
        is_fixed = (fit.family.is_probability or fit.family.is_censored) and not needs_design(fit)
        if is_fixed or fit.posterior.serial:  # residuals that hold the path would count it twice
            return np.zeros(len(self._terms))
        weights = np.trace(self._information, axis1=1, axis2=2)[:, None]
        gram = self._terms.T @ (self._copies * weights * self._terms) + weights.mean() * np.eye(self._terms.shape[1])
        leverage = (weights * self._terms @ np.linalg.inv(gram) * self._terms).sum(axis=1)
        return np.clip(1 - _FEW_ROWS * leverage, 0, 1)


def _flat_effects(fit: Fit, draws: np.ndarray) -> np.ndarray:
    """As `Equations` orders them, by draws."""
    others = fit.count if isinstance(fit, CutFit) else len(fit.data.y) if fit.posterior.serial else 0
    path = np.zeros((len(draws), others * fit.width(LINEAR)))
    return np.hstack([*(own.reshape(len(draws), -1) for own in fit.group_effects(draws)), path]).T


def _holding_pools(fit: Fit, units: Units, columns: int) -> np.ndarray:
    """For each of `_flat_effects`, the pool that holds its group, or else -1."""
    groupings = fit.data.rows().groupings
    return np.hstack(
        [np.empty(0, int), *(units.holding(codes).repeat(terms.shape[1] * columns) for codes, terms in groupings)]
    )


def _group_root(fit: Fit, columns: int) -> sparse.csr_array:
    """Of the effects' prior precision. With few levels their variance is itself unsure, as in Student's t."""
    roots = [sparse.csr_array((0, 0))]
    for own in fit.group_effects(fit.draws(_DRAWS[0])):
        levels, flat = own.shape[1], own.reshape(-1, own.shape[2] * columns)
        variances, axes = np.linalg.eigh(flat.T @ flat / len(flat) * levels / max(levels - 2, 1))
        roots.append(sparse.kron(sparse.eye_array(levels), axes / np.sqrt(variances + 1e-12 * variances[-1])))
    return sparse.csr_array(sparse.block_diag(roots))


def _filled(fit: Fit, draw: np.ndarray, rng: np.random.Generator) -> Rows:
    """The training rows, with any gaps drawn given the response under one draw."""
    data = fit.data.observations()
    rows = Rows(data.X, data.linear, data.offset, data.weights, groupings=data.groupings, design=data.design)
    if (ways := data.completions) is None:
        return rows
    source = np.tile(ways.rows, len(ways.X))
    filled = rows.take(source)._replace(X=np.vstack(list(ways.X)), linear=np.vstack(list(ways.linear)))
    densities = [
        fit.posterior.log_likelihood(data.y[source[where]], predictor, own.X, own.weights, draw, rows=own)
        for where, own, predictor, _ in fit.blocks(filled, draw, "conditional")
    ]
    log_weight = ways.log_weight + np.hstack(densities).reshape(ways.log_weight.shape)
    chosen = (log_weight + rng.gumbel(size=log_weight.shape)).argmax(axis=0), np.arange(len(ways.rows))
    X, linear = data.X.copy(), data.linear.copy()
    X[ways.rows], linear[ways.rows] = ways.X[chosen], ways.linear[chosen]
    return rows._replace(X=X, linear=linear)
