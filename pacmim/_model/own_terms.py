"""The own terms of the variables that a background's kernel lacks, and the prior that says which of them are in."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from .._core.model.problem import Columns, Priors, SpikeAndSlab
from .kernel import CURVE_DECAY, LEAST_CURVED, curve_terms, limits_of

LINE, CURVE, INTERACTION = range(3)
#: By kind, the chance of size 0 in a variable that is in: where effects are mostly straight, additive, or neither.
_ABSENT = np.array([[0, 0.9, 0.95], [0, 0.3, 0.9], [0, 0.4, 0.5]])
_SIZES, _LOG_VARIANCE_SD = np.exp(np.arange(-4, 5.1, 0.5)), 2
_MOST_CURVED = 6  # functions of one column
_WIDEST = 4  # columns of a factor that has products; a wider one's would leave no room for the other variables' terms
_MOST_FUNCTIONS, _MOST_CELLS = 160, 1_600_000  # past these there are only lines


class Doubts(NamedTuple):
    """What a search leaves to the chains. The first three are by block."""

    is_certain: np.ndarray
    in_kernel: np.ndarray
    is_free: np.ndarray  # it may join and leave the indices
    variance: float  # of the noise, which sets the size of an effect that can be in doubt
    priors: Priors


@dataclass(frozen=True)
class OwnTerms:
    """A line, a curve, and products with a few partners, which are the kernel's smoothest functions.

    Each function is a product of a function of one column and a partner, of which the first is the constant.
    """

    columns: np.ndarray  # among the core's
    limits: np.ndarray  # (2, columns): past these a column is held
    is_transformed: bool
    column: np.ndarray  # by function, as are the next four: its place in `columns`
    order: np.ndarray  # 0 for the column itself, and otherwise a term of its curve
    partner: np.ndarray
    centre: np.ndarray  # of the function of one column
    scale: np.ndarray
    partner_centre: np.ndarray
    prior: SpikeAndSlab
    prior_inclusion: float
    is_free: np.ndarray  # by block: it may join and leave the indices
    decay: float = CURVE_DECAY

    @classmethod
    def of(cls, whole: Columns, some: np.ndarray, is_transformed: bool, partners: np.ndarray, doubts: Doubts) -> Self:
        """From the training rows. The partners are given at `some` of them."""
        points, rows = whole.take(some).on_scale(is_transformed), whole.fixed.shape[1]
        blocks, starts = np.flatnonzero(~doubts.in_kernel), doubts.priors.block_start
        widths = np.diff(starts)[blocks]
        spare = (min(_MOST_FUNCTIONS, _MOST_CELLS // rows) - widths.sum()) / max(widths[widths <= _WIDEST].sum(), 1)
        curved = int(min(np.ceil(spare / 2), _MOST_CURVED)) * (spare >= 2)
        paired = int(np.clip(spare - curved, 0, len(partners)))
        by_variable = [_terms(points, range(*starts[block : block + 2]), curved, paired) for block in blocks]
        kinds, terms = zip(*(pair for own in by_variable for pair in own.items()), strict=True)
        first_term, first_function = (np.cumsum([0, *map(len, each)]) for each in (by_variable, terms))
        read, order, partner = np.concatenate(terms).T
        columns, column = np.unique(read, return_inverse=True)
        alone = _of_one_column(points[columns], column, order, CURVE_DECAY)
        centre, partner_centre = alone.mean(axis=1), partners[:paired].mean(axis=1)
        values = (alone - centre[:, None]) * _with_constant(partners, partner_centre)[partner]
        variances = np.add.reduceat(np.mean(values**2, axis=1), first_function[:-1])
        scale = np.sqrt(doubts.variance / len(doubts.in_kernel) / (variances + 1e-300)).repeat(np.diff(first_function))
        tables, inclusion = _prior(len(doubts.in_kernel), doubts.is_certain.sum(), doubts.priors.sparsity)
        prior = SpikeAndSlab(first_term, first_function, np.array(kinds), blocks, *tables)
        limits, functions = limits_of(whole.on_scale(is_transformed)[columns]), (column, order, partner, centre, scale)
        return cls(columns, limits, is_transformed, *functions, partner_centre, prior, inclusion, doubts.is_free)

    def __len__(self) -> int:
        return len(self.scale)

    def values(self, columns: Columns, partners: np.ndarray) -> np.ndarray:
        """Functions by rows."""
        points = np.clip(columns.on_scale(self.is_transformed)[self.columns].T, *self.limits).T
        alone = _of_one_column(points, self.column, self.order, self.decay) - self.centre[:, None]
        return alone * _with_constant(partners, self.partner_centre)[self.partner] * self.scale[:, None]

    def acting(self, coefficients: np.ndarray, columns: int) -> np.ndarray:
        """Draws by the core's columns, from draws by outputs by the background's functions."""
        lines = np.flatnonzero((self.order == 0) & (self.partner == 0))
        acts = np.zeros((len(coefficients), columns), dtype=bool)
        acts[:, self.columns[self.column[lines]]] = coefficients[:, 0, lines] != 0
        return acts

    def mean_sizes(self, coefficients: np.ndarray) -> np.ndarray:
        """By function: the root mean square of its term's coefficients, which are as for `acting`."""
        first = self.prior.first_function
        squares = np.add.reduceat(np.mean(coefficients[..., : len(self)] ** 2, axis=(0, 1)), first[:-1])
        return np.sqrt(squares / np.diff(first)).repeat(np.diff(first))

    def thinned(self, coefficients: np.ndarray, stay: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One draw's coefficients, as outputs by functions, without some of the variables that matter little.

        The blocks in `stay` remain.
        """
        coefficients, ranges = coefficients.copy(), pairwise(self.prior.first_function[self.prior.first_term])
        for block, (first, end) in zip(self.prior.block, ranges, strict=True):
            own = coefficients[:, first:end]
            own[:] = (own + 1e-6) * (block in stay or np.sum(own**2) > rng.exponential(0.5))  # 0 would mean out
        return coefficients


def _terms(points: np.ndarray, own: range, curved: int, paired: int) -> dict[int, list[tuple[int, int, int]]]:
    """Of the variable with these columns. By kind: each function's column, order and partner."""
    distinct = len(np.unique(points[own[0]]))
    orders = min(curved, 2 * distinct - 2) * (len(own) == 1 and distinct >= LEAST_CURVED)
    terms = {
        LINE: [(j, 0, 0) for j in own],
        CURVE: [(own[0], order + 1, 0) for order in range(orders)],
        INTERACTION: [(j, int(orders > 0), k + 1) for j in own for k in range(paired * (len(own) <= _WIDEST))],
    }
    return {kind: functions for kind, functions in terms.items() if functions}


def _of_one_column(points: np.ndarray, column: np.ndarray, order: np.ndarray, decay: float) -> np.ndarray:
    if not order.any():
        return points[column]
    return np.concatenate([points[:, None], curve_terms(points, order.max(), decay)], axis=1)[column, order]


def _with_constant(partners: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return np.vstack([np.ones(partners.shape[1]), partners[: len(centre)] - centre[:, None]])


def _prior(variables: int, certain: int, sparsity: float) -> tuple[tuple[np.ndarray, ...], float]:
    """The tables of `SpikeAndSlab`, and the mean chance a priori. Fewer variables in means larger terms."""
    count = int(3 * np.sqrt(variables)) + 4  # so that a step is about a posterior standard deviation
    angles = (np.arange(count) + 0.5) / count * np.pi / 2
    chances = np.sin(angles) ** 2
    log_probs = np.log(np.sin(2 * angles)) + (2 - sparsity) * np.log(chances + 1 / variables)
    present = softmax(-0.5 * (np.log(2 * chances[:, None] * _SIZES**2) / _LOG_VARIANCE_SD) ** 2, axis=1)
    absent, styles = _ABSENT[:, None, :, None], len(_ABSENT)
    size_probs = np.concatenate([np.repeat(absent, count, axis=1), present[:, None] * (1 - absent)], axis=3)
    given = np.maximum(softmax(np.tile(log_probs + certain * np.log(chances), styles)), 1e-300)
    tables = np.tile(chances, styles), given, np.append(0, _SIZES), np.concatenate(size_probs)
    return tables, float(softmax(log_probs) @ chances)
