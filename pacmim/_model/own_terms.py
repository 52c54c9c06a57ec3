"""The own terms of the variables that a background's kernel lacks, and the prior that says which of them are in."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from .._core.model.problem import Columns, Priors, SpikeAndSlab
from .kernel import CURVE_TERMS, LEAST_CURVED, curve_terms, limits_of

LINE, CURVE, INTERACTION = range(3)
#: By kind, the chance of size 0 in a variable that is in: where effects are mostly straight, additive, or neither.
_ABSENT = np.array([[0, 0.8, 0.95], [0, 0.15, 0.8], [0, 0.2, 0.4]])
#: By kind: a term's usual variance, against the noise's over 2 q p, and the standard deviation of its logarithm.
_USUAL, _LOG_VARIANCE_SD = np.array([[4], [1], [1]]), np.array([[1.3], [2], [2]])
_SIZES = np.exp(np.arange(-4, 5.1, 0.5))
#: A function's complexity is the product over its variables of their order, their width's root, and 1 + rank / this.
_DOUBLING_RANK = 6
_PRODUCT, _MOST_COMPLEX = 2, 20  # a product's is so many times that; and none is kept above this
#: In all; of curves and products, however many lines there are; and the rows times the square of those.
_MOST_FUNCTIONS, _LEAST_SPARE, _MOST_WORK = 160, 60, 5e7

Factor = tuple[int, int]  # a row of `Columns.values`, and 0 for itself or the number of a term of its curve
Function = tuple[Factor, Factor]
TermKey = tuple[int, int]  # its kind, and its partner's place among the variables, which is negative in a kernel
Terms = dict[TermKey, list[Function]]
_ONE = (-1, 0)


class Doubts(NamedTuple):
    """What a search leaves to the chains."""

    rank: np.ndarray  # by block, as is the next: about how many others seem to matter more
    in_kernel: np.ndarray
    certain: int  # so many of those are surely in
    variance: float  # of the noise, which sets the size of an effect that can be in doubt
    is_transformed: bool  # skewed columns are read on their log scale
    priors: Priors


@dataclass(frozen=True)
class OwnTerms:
    """A line, a curve, and a product with each other variable.

    Each function is the product of two factors, which are centred functions of one column, or the constant.
    """

    column: np.ndarray  # by factor, as are the next three: a row of `Columns.values`
    order: np.ndarray  # 0 for the column itself, and otherwise a term of its curve
    limits: np.ndarray  # (2, factors): past these a column is held
    centre: np.ndarray
    factors: np.ndarray  # (2, functions), where -1 is the constant
    scale: np.ndarray  # by function
    prior: SpikeAndSlab
    prior_inclusion: float

    @classmethod
    def of(cls, whole: Columns, some: np.ndarray, doubts: Doubts) -> Self:
        """From the training rows, of which `some` give the centres and scales."""
        points, starts = whole.take(some).values, doubts.priors.block_start
        ranked = np.lexsort([doubts.rank, ~doubts.in_kernel])
        blocks = ranked[~doubts.in_kernel[ranked]]
        read = whole.transformed_form if doubts.is_transformed else np.arange(starts[-1])
        spare = max(_MOST_FUNCTIONS * (not doubts.in_kernel.any()) - np.diff(starts)[blocks].sum(), _LEAST_SPARE)
        spare = min(spare, int(np.sqrt(_MOST_WORK / whole.fixed.shape[1])))
        by_variable = _terms(points, read, ranked, doubts, spare)
        keys, terms = zip(*(pair for own in by_variable for pair in own.items()), strict=True)
        first_term, first_function = (np.cumsum([0, *map(len, each)]) for each in (by_variable, terms))
        distinct, factors = np.unique(np.concatenate(terms).reshape(-1, 2), axis=0, return_inverse=True)
        (column, order), factors = distinct[1:].T, factors.reshape(-1, 2).T - 1
        alone = _of_one_column(points[column], column, order)
        values = _products(alone - (centre := alone.mean(axis=1))[:, None], factors)
        variances = np.add.reduceat(values.var(axis=1), first_function[:-1])
        scale = np.sqrt(doubts.variance / len(doubts.in_kernel) / (variances + 1e-300)).repeat(np.diff(first_function))
        kinds, partner = np.transpose(keys)
        tables, inclusion = _prior(len(doubts.in_kernel), doubts.certain, doubts.priors.sparsity)
        prior = SpikeAndSlab(first_term, first_function, kinds, blocks, np.maximum(partner, -1), *tables)
        return cls(column, order, limits_of(whole.values[column]), centre, factors, scale, prior, inclusion)

    def __len__(self) -> int:
        return len(self.scale)

    def values(self, columns: Columns) -> np.ndarray:
        """Functions by rows."""
        alone = _of_one_column(np.clip(columns.values[self.column].T, *self.limits).T, self.column, self.order)
        return _products(alone - self.centre[:, None], self.factors) * self.scale[:, None]

    def acting(self, coefficients: np.ndarray, block_start: np.ndarray) -> np.ndarray:
        """Draws by the core's columns, from draws by outputs by the background's functions."""
        acts = np.zeros((len(coefficients), len(block_start) - 1), dtype=bool)
        acts[:, self.prior.block] = coefficients[:, 0, self._first[:-1]] != 0
        return acts.repeat(np.diff(block_start), axis=1)

    def is_curved(self, blocks: int) -> np.ndarray:
        """By block: whether it has a curve."""
        return np.isin(np.arange(blocks), self.prior.block[self.prior.owner[self.prior.kind == CURVE]])

    @property
    def _first(self) -> np.ndarray:
        """Each variable's first function."""
        return np.asarray(self.prior.first_function[self.prior.first_term])

    def mean_sizes(self, coefficients: np.ndarray) -> np.ndarray:
        """By function: the root mean square of its term's coefficients, which are as for `acting`."""
        first = self.prior.first_function
        squares = np.add.reduceat(np.mean(coefficients[..., : len(self)] ** 2, axis=(0, 1)), first[:-1])
        return np.sqrt(squares / np.diff(first)).repeat(np.diff(first))

    def thinned(self, coefficients: np.ndarray, stay: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One draw's coefficients, as outputs by functions, without some of the variables that matter little.

        The blocks in `stay` remain.
        """
        own, rest = np.split(coefficients, [len(self)], axis=1)
        sizes = np.add.reduceat(np.sum(own**2, axis=0), self._first[:-1])
        is_in = np.isin(self.prior.block, stay) | (sizes > rng.exponential(0.5, len(sizes)))
        acts = is_in[self.prior.owner] & np.append(is_in, True)[self.prior.partner]
        return np.hstack([(own + 1e-6) * acts.repeat(np.diff(self.prior.first_function)), rest])  # 0 would mean out


def _terms(points: np.ndarray, read: np.ndarray, ranked: np.ndarray, doubts: Doubts, spare: int) -> list[Terms]:
    """Of each variable that the kernel lacks, in this order. A product is listed with the later of its two.

    The `spare` least complex curves and products are kept, which is a hyperbolic cross.
    """
    found: list[Terms] = []
    earlier: list[tuple[float, int, Factor]] = []  # each with its complexity and its variable
    offered: list[tuple[float, Terms, TermKey, Function]] = []
    for place, block in enumerate(ranked, -doubts.in_kernel.sum()):
        own = read[slice(*doubts.priors.block_start[block : block + 2])]
        distinct, least = len(np.unique(points[own[0]])), np.sqrt(len(own)) * (1 + doubts.rank[block] / _DOUBLING_RANK)
        is_curved = len(own) == 1 and distinct >= LEAST_CURVED
        orders = range(1, min(CURVE_TERMS, 2 * distinct - 2) + 1) if is_curved else [0]
        factors = [(cost, (j, k)) for j in own for k in orders if (cost := least * max(k, 1)) < _MOST_COMPLEX]
        if place >= 0:
            found.append(terms := {(LINE, -1): [((j, 0), _ONE) for j in own]})
            offered += [(cost, terms, (CURVE, -1), (factor, _ONE)) for cost, factor in factors * is_curved]
            for (a, f), (b, partner, g) in product(factors, earlier):
                if (cost := _PRODUCT * a * b) < _MOST_COMPLEX:
                    offered.append((cost, terms, (INTERACTION, partner), (f, g)))
        earlier += [(cost, place, factor) for cost, factor in factors]
    limit = min([np.inf, *sorted(each[0] for each in offered)[spare:]])
    for cost, terms, key, function in offered:
        if cost < limit:
            terms.setdefault(key, []).append(function)
    return found


def _of_one_column(points: np.ndarray, column: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Each row of `points` itself, or that term of its curve."""
    values, is_curved = points.copy(), order > 0
    _, first, which = np.unique(column[is_curved], return_index=True, return_inverse=True)
    values[is_curved] = curve_terms(points[is_curved][first])[which, order[is_curved] - 1]
    return values


def _products(alone: np.ndarray, factors: np.ndarray) -> np.ndarray:
    alone = np.vstack([alone, np.ones(alone.shape[1])])
    return alone[factors[0]] * alone[factors[1]]


def _prior(variables: int, certain: int, sparsity: float) -> tuple[tuple[np.ndarray, ...], float]:
    """The tables of `SpikeAndSlab`, and the mean chance a priori. Fewer variables in means larger terms."""
    count = int(3 * np.sqrt(variables)) + 4  # so that a step is about a posterior standard deviation
    angles = (np.arange(count) + 0.5) / count * np.pi / 2
    chances = np.sin(angles) ** 2
    log_probs = np.log(np.sin(2 * angles)) + (4 - sparsity) * np.log(chances + 1 / variables)
    usual = _USUAL / (2 * chances[:, None, None])
    usual[:, INTERACTION] /= 1 + chances[:, None] * variables / 2  # about the number of products for each variable
    departures = np.log(_SIZES**2 / usual) / _LOG_VARIANCE_SD
    present = softmax(-0.5 * departures**2, axis=2)
    absent, styles = _ABSENT[:, None, :, None], len(_ABSENT)
    size_probs = np.concatenate([np.repeat(absent, count, axis=1), present * (1 - absent)], axis=3)
    given = np.maximum(softmax(np.tile(log_probs + certain * np.log(chances), styles)), 1e-300)
    tables = np.tile(chances, styles), given, np.append(0, _SIZES), np.concatenate(size_probs)
    return tables, float(softmax(log_probs) @ chances)
