"""Each draw gains small, shrunken functions by which the other columns may change a named one's effect.

The prior on indices asks much of a weak interaction, which matters little to an average and much to a single row. So
each column gets a curve, and each pair a product, with a prior that is 0 or else on a grid of scales. They multiply
what the other columns leave of the named one, and so cannot take up main effects (Nie and Wager, 2021). They are drawn
given the rest of a draw, by a few Gibbs sweeps.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.special import softmax

from ..._data import Rows
from ..fit import LINEAR, Fit
from ..structure.inclusion import inclusion_probs
from .score import score_and_information
from .step import TargetedFit
from .terms import _columns

_MOST_NAMED, _MOST_CURVED, _MOST_CROSSED, _MOST_ROWS = 4, 20, 8, 20_000
_SCALES = np.array([0, 0.03, 0.06, 0.12, 0.25, 0.5])  # of a function, in standard deviations of a row's noise
_EXPECTED = 1.5  # curves a priori, and as many products
_KNOTS, _SWEEPS = (np.arange(6) + 1) / 7, 4


@dataclass(frozen=True)
class Modifiers:
    """Functions of the other columns' ranks. A group of them has mean 0 and a variance of 1 in all."""

    named: list[int]
    others: list[int]
    values: list[np.ndarray]  # of each other column, rising and distinct
    ranks: list[np.ndarray]
    centre: np.ndarray | float = 0.0
    unit: np.ndarray | float = 1.0

    def at(self, X: np.ndarray) -> np.ndarray:
        return (np.hstack(self.groups(X)) - self.centre) / self.unit

    def groups(self, X: np.ndarray) -> list[np.ndarray]:
        ranks = [np.interp(X[:, j], self.values[k], self.ranks[k]) for k, j in enumerate(self.others)]
        curves = [np.column_stack([4 * (own - 0.5), np.tanh(12 * (own[:, None] - _KNOTS))]) for own in ranks]
        pairs = combinations(ranks[:_MOST_CROSSED], 2)
        return curves + [((one - 0.5) * (other - 0.5))[:, None] for one, other in pairs]


@dataclass
class ModifiedFit(Fit):
    base: Fit
    modifiers: Modifiers
    propensity: np.ndarray  # the named columns' regression on a constant and the functions
    chosen: np.ndarray
    coefficients: np.ndarray  # chosen draws by named columns by functions

    includes_design = True

    @cached_property
    def point(self) -> Fit:
        if self.is_sampled:
            return self
        best, mean = self.base.point, self.coefficients.mean(axis=0, keepdims=True)
        return replace(self, posterior=best.posterior, base=best, chosen=best.draws(1), coefficients=mean)

    def draws(self, most: int) -> np.ndarray:
        return self.base.draws(most)

    def group_effects(self, draws: np.ndarray) -> list[np.ndarray]:
        return self.base.group_effects(draws)

    def predictor(self, X: np.ndarray, linear: np.ndarray, draws: np.ndarray) -> np.ndarray:
        coefficients = self.coefficients[np.searchsorted(self.chosen, draws)].reshape(len(draws), -1)
        return self.base.predictor(X, linear, draws) + coefficients @ _design(self.modifiers, self.propensity, X).T


def modified(fit: Fit, names: Sequence[str], draws: np.ndarray) -> Fit:
    """Of a targeted fit with one predictor and independent rows, whose options allow interactions."""
    data, options = fit.data, fit.specification
    is_open = options.interactions > 1 and options.dim is None and not options.blocks
    if (
        not isinstance(fit, TargetedFit)
        or not is_open
        or fit.width(LINEAR) > 1
        or data.design.time
        or data.design.cluster
    ):
        return fit
    varies = np.not_equal(*data.exog.range) & ~fit.is_pooled
    named = [j for j in _columns(data, names) if j < len(varies) and varies[j]]
    likely = np.argsort(-inclusion_probs(fit).to_numpy(), kind="stable").tolist()
    others = [j for j in likely if varies[j] and j not in named][:_MOST_CURVED]
    if not others or not 0 < len(named) <= _MOST_NAMED:
        return fit
    some, rows = fit.some_rows(_MOST_ROWS), data.rows_at(np.arange(len(data.y)), {})._replace(completions=None)
    modifiers, sizes = _modifiers(rows.X[some], named, others)
    known = np.column_stack([np.ones(len(some)), modifiers.at(rows.X[some])])
    ridge = np.diag(np.arange(known.shape[1]) > 0) * 1.0
    propensity = np.linalg.solve(known.T @ known + ridge, known.T @ rows.X[some][:, named])
    gram, pulls, unit = _regression(fit, rows, draws, modifiers, propensity)
    spreads = [np.ptp(own) if len(np.unique(own)) == 2 else 2 * own.std() for own in rows.X[:, named].T]
    is_curve = np.arange(len(sizes)) < len(others)
    chances = np.minimum(_EXPECTED / np.bincount(is_curve)[1 * is_curve], 0.5)
    found = _gibbs(
        gram,
        pulls,
        np.tile(sizes, len(named)),
        np.tile(chances, len(named)),
        np.repeat(unit / np.array(spreads), len(sizes)),
    )
    coefficients = found.reshape(len(draws), len(named), -1)
    return ModifiedFit(data, options, fit.posterior, fit, modifiers, propensity, draws, coefficients)


def _modifiers(X: np.ndarray, named: list[int], others: list[int]) -> tuple[Modifiers, list[int]]:
    """With the sizes of their groups."""
    values, counts = zip(*(np.unique(X[:, j], return_counts=True) for j in others), strict=True)
    raw = Modifiers(named, others, list(values), [(own.cumsum() - own / 2) / len(X) for own in counts])
    groups = raw.groups(X)
    sizes, units = [own.shape[1] for own in groups], [np.sqrt(own.var(axis=0).sum()) or 1 for own in groups]
    return replace(raw, centre=np.hstack(groups).mean(axis=0), unit=np.repeat(units, sizes)), sizes


def _design(modifiers: Modifiers, propensity: np.ndarray, X: np.ndarray) -> np.ndarray:
    functions = modifiers.at(X)
    left = X[:, modifiers.named] - propensity[0] - functions @ propensity[1:]
    return (left[:, :, None] * functions[:, None]).reshape(len(X), -1)


def _regression(
    fit: Fit, rows: Rows, draws: np.ndarray, modifiers: Modifiers, propensity: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The information, each draw's score, and a row's noise on the predictor's scale."""
    few, copies = fit.draws(20), fit.data.observations().copies
    anchor = np.concatenate([block.predictor.mean(axis=0) for block in fit.blocks(rows, few, "conditional")])
    score, information = (each.ravel() for each in score_and_information(fit, rows, anchor[:, None], few[::5]))
    copies, information = np.ones(len(anchor)) if copies is None else copies, np.maximum(information, 0)
    gram, pulls = np.zeros(()), np.zeros(())
    for where, own, predictor, _ in fit.blocks(rows, draws, "conditional"):
        design = _design(modifiers, propensity, own.X)
        gram = gram + (design.T * (copies * information)[where]) @ design
        pulls = pulls + (copies[where] * (score[where] - information[where] * (predictor - anchor[where]))) @ design
    noise = np.average(information, weights=copies) ** -0.5
    return gram, pulls, noise if fit.family.is_continuous else min(noise, np.sqrt(fit.family.prior_variance))


def _gibbs(
    gram: np.ndarray, pulls: np.ndarray, sizes: np.ndarray, chances: np.ndarray, units: np.ndarray
) -> np.ndarray:
    """Each group's scale and then its coefficients, for all draws at once."""
    rng, found = np.random.default_rng(0), np.zeros(pulls.shape)
    groups = np.split(np.arange(len(gram)), sizes.cumsum()[:-1])
    for k in np.tile(np.arange(len(groups)), _SWEEPS):
        own = groups[k]
        values, axes = np.linalg.eigh(gram[np.ix_(own, own)])
        found[:, own] = 0
        pull, prior = (pulls[:, own] - found @ gram[:, own]) @ axes, (units[k] * _SCALES[:, None]) ** 2
        variances = prior / (1 + prior * values)
        odds = np.log(np.where(_SCALES > 0, chances[k] / (len(_SCALES) - 1), 1 - chances[k]))
        odds = odds + (pull**2 @ variances.T - np.log1p(prior * values).sum(axis=1)) / 2
        variance = variances[(softmax(odds, axis=1).cumsum(axis=1)[:, :-1] < rng.random((len(pull), 1))).sum(axis=1)]
        found[:, own] = (variance * pull + np.sqrt(variance) * rng.standard_normal(pull.shape)) @ axes.T
    return found
