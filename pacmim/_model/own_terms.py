"""The own terms of the variables that a background's kernel lacks, and the prior that says which of them are in."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from .._core.model.problem import CURVE, INTERACTION, Columns, Priors, SpikeAndSlab
from .dictionary import Variable, dictionary
from .kernel import curve_terms, limits_of

#: By kind, the chance of size 0 in a variable that is in: where effects are mostly straight, additive, or neither.
_ABSENT = np.array([[0, 0.8, 0.95], [0, 0.15, 0.8], [0, 0.2, 0.4]])
#: By kind: a term's usual variance, against the noise's over 2 q p, and the standard deviation of its logarithm.
_USUAL, _LOG_VARIANCE_SD = np.array([[4], [1], [1]]), np.array([[1.3], [2], [2]])
_SIZES = np.exp(np.arange(-4, 5.1, 0.5))
#: In all; of curves and products, however many lines there are; and the rows times the square of those.
_MOST_FUNCTIONS, _LEAST_SPARE, _MOST_WORK = 160, 60, 5e7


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
        variables = [Variable(b, doubts.rank[b], read[starts[b] : starts[b + 1]], doubts.in_kernel[b]) for b in ranked]
        terms = dictionary(points, variables, spare)
        functions, amplitudes = zip(*(pair for own in terms.values() for pair in own.items()), strict=True)
        distinct, factors = np.unique(np.reshape(functions, (-1, 2)), axis=0, return_inverse=True)
        (column, order), factors = distinct[1:].T, factors.reshape(-1, 2).T - 1
        alone = _of_one_column(points[column], column, order)
        values = _products(alone - (centre := alone.mean(axis=1))[:, None], factors)
        first_function = np.cumsum([0, *map(len, terms.values())])
        scale = _scales(values, np.array(amplitudes), first_function) * np.sqrt(doubts.variance / len(ranked))
        owner, kinds, partner = np.transpose(list(terms))
        place = np.full(len(ranked) + 1, -1)  # of each block among the variables; the last stands for no block
        place[blocks] = np.arange(len(blocks))
        first_term = np.searchsorted(place[owner], np.arange(len(blocks) + 1))
        tables, inclusion = _prior(len(ranked), doubts.certain, doubts.priors.sparsity)
        prior = SpikeAndSlab(first_term, first_function, kinds, blocks, place[partner], *tables)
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


def _scales(values: np.ndarray, amplitudes: np.ndarray, first: np.ndarray) -> np.ndarray:
    """By function. A term has variance 1, unless even its simplest function has begun to fade."""
    variances = np.add.reduceat(amplitudes**2 * values.var(axis=1), first[:-1])
    largest = np.maximum.reduceat(amplitudes, first[:-1])
    return amplitudes * (largest / np.sqrt(variances + 1e-300)).repeat(np.diff(first))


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
