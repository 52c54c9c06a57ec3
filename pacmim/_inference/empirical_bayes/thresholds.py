"""Finds the steps that a fit with a smooth background has missed.

With C the covariance of the whitened response y, a function s has the score s'C^-1 y, of variance s'C^-1 s. Running
sums give the score at every threshold. They give its variance roughly too, from a few simulated responses.
"""

from itertools import pairwise
from math import lgamma
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.sparse import csr_array
from scipy.special import softmax

from ..._core.search.span import span
from ..._model.steps import Steps
from ..search.moments import standardise
from ..search.stages import Search

_MOST_ROWS, _LEAST_ROWS = 20_000, 8  # in the search, and on each side of a threshold
_MOST_FEATURES, _BINS, _SIMULATIONS = 64, 32, 15
_MOST_STEPS, _MOST_CONDITIONS, _MOST_FAILURES = 24, 3, 4
_PAIR_CELLS = 2e7  # rows times features, summed over the first conditions of the pairs that are scanned
_CLEAR = 3.0  # log odds, from which a step is taken as certain
_SAME = 0.999  # a correlation


class Condition(NamedTuple):
    feature: int
    side: int  # 1 above the threshold, and -1 below
    threshold: float


Rule = tuple[Condition, ...]


def more_steps(search: Search, steps: Steps | None) -> Steps | None:
    """`steps` are those that the search's background has. They come back themselves if there are no more."""
    if len(search.space.rows) > 1 or search.job.problem.response.gaps is not None:  # a serial path looks like steps
        return steps
    scan, failures = Scan(search), 0
    for rule in scan.seeds():
        if failures == _MOST_FAILURES or (steps and len(steps.heights) == _MOST_STEPS):
            break
        search.draft.check_for_stop()
        if scan.gain(rule := scan.improved(rule)) > _CLEAR:
            steps, failures = _joined(steps, scan.admit(rule)), 0
        else:
            failures += 1
    return steps


def _joined(steps: Steps | None, one: Steps) -> Steps:
    if steps is None:
        return one
    directions, ends = np.vstack([steps.directions, one.directions]), np.hstack([steps.ends, one.ends])
    owner = np.append(steps.owner, one.owner + len(steps.heights))
    return Steps(directions, ends, owner, np.append(steps.heights, one.heights), steps.cost + one.cost)


class Scan:
    def __init__(self, search: Search) -> None:
        job, [rows], some = search.job, search.space.rows, search.job.some_rows(_MOST_ROWS)
        columns = job.problem.columns.take(some)
        self._directions = _directions(columns.on_scale(False), job.problem.priors.block_start)
        self._features = (self._directions @ columns.on_scale(False)).round(9)
        self._root = np.sqrt(rows.precision_array[some] / rows.variance)
        search.draft.fit()
        terms, _, slopes, _ = span(search.space, columns, 0)
        tangents = [
            slope * columns.on_scale(is_transformed)[own]
            for slope, (own, _, is_transformed) in zip(slopes, search.draft.indices(), strict=True)
        ]
        functions = np.vstack([terms, *tangents, columns.background]) * self._root
        factor = cholesky(functions @ functions.T + np.eye(len(functions)), lower=True)
        self._explained = solve_triangular(factor, functions, lower=True)  # C^-1 = I - explained' explained
        self._left = np.maximum(1 - np.sum(self._explained**2, axis=0), 1e-6)  # its diagonal
        rng = np.random.default_rng(0)
        simulated = functions.T @ rng.standard_normal((len(functions), _SIMULATIONS))
        simulated += rng.standard_normal(simulated.shape)
        y = rows.target_array - job.problem.response.offset[0] - search.draft.groups_part()[0]
        self._residuals = self._solved(np.column_stack([y[some] * self._root, simulated]))
        self._edges = [_edges(values) for values in self._features]
        codes = np.array([np.searchsorted(*each) for each in zip(self._edges, self._features, strict=True)], int)
        where = (codes.T + _BINS * np.arange(len(codes))).ravel()
        shape = len(some), _BINS * len(codes)
        self._bins = csr_array((np.ones(len(where)), where, len(codes) * np.arange(len(some) + 1)), shape)
        self._costs = np.log([2 * len(codes) * max(len(edges), 1) for edges in self._edges])

    def _solved(self, values: np.ndarray) -> np.ndarray:
        return values - self._explained.T @ (self._explained @ values)

    def _holds(self, rule: Rule) -> np.ndarray:
        holds = np.ones(len(self._root), dtype=bool)
        for feature, side, threshold in rule:
            holds &= side * self._features[feature] > side * threshold
        return holds

    def _cost(self, rule: Rule) -> float:
        """The logarithm of the number of rules like it."""
        return float(self._costs[[each.feature for each in rule]].sum() - lgamma(len(rule) + 1))

    def _sums(self, rows: np.ndarray) -> np.ndarray:
        """By row: what it adds to a step's count of rows, its score, and its simulated scores."""
        return np.column_stack([np.ones(len(rows)), self._residuals[rows] * self._root[rows, None]])

    def _extended(self, rule: Rule, count: int) -> list[Rule]:
        """By the best threshold of each of so many features."""
        rows = np.flatnonzero(self._holds(rule))
        below = (self._bins[rows].T @ self._sums(rows)).reshape(len(self._edges), _BINS, -1).cumsum(axis=1)
        sides = np.stack([below, below[:, -1:] - below], axis=1)
        squares = (_squared_scores(sides) * (sides[..., 0].min(axis=1, keepdims=True) >= _LEAST_ROWS)).reshape(
            len(sides), -1
        )
        found = []
        for feature in np.argsort(self._costs - squares.max(axis=1) / 2, kind="stable")[:count]:
            if squares[feature].any():
                side, edge = divmod(squares[feature].argmax(), _BINS)
                found.append((*rule, Condition(feature, 2 * side - 1, self._edges[feature][edge])))
        return found

    def seeds(self) -> list[Rule]:
        """Rules of one and of two conditions, the most promising first."""
        if not len(self._edges):
            return []
        firsts = [
            (Condition(feature, side, edges[int(len(edges) * (0.5 + side * far))]),)
            for feature, edges in enumerate(self._edges)
            for far in ((0, 0.35) if len(edges) > 2 else (0,) * len(edges[:1]))
            for side in (-1, 1)
        ]
        affordable = np.cumsum([self._holds(rule).sum() * len(self._edges) for rule in firsts]) < _PAIR_CELLS
        rules = self._extended((), len(self._edges))
        rules += [pair for first in firsts[: affordable.sum()] for pair in self._extended(first, 1)]
        return sorted(rules, key=lambda rule: -self._rough_gain(rule))

    def _rough_gain(self, rule: Rule) -> float:
        return float(_squared_scores(self._sums(np.flatnonzero(self._holds(rule))).sum(axis=0)) / 2 - self._cost(rule))

    def _places(self, rule: Rule, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The gaps near the k-th threshold, in its feature times its side, and the squared score at each."""
        rows, (feature, side, threshold) = np.flatnonzero(self._holds(rule[:k] + rule[k + 1 :])), rule[k]
        order = np.argsort(-side * self._features[feature, rows], kind="stable")
        values, sums = side * self._features[feature, rows[order]], self._sums(rows[order]).cumsum(axis=0)
        gaps, now = np.flatnonzero(np.diff(values)), np.sum(values > side * threshold) - 1
        is_near = np.abs(gaps - now) <= max(2 * len(rows) / _BINS, _LEAST_ROWS)
        gaps = gaps[is_near & (gaps >= _LEAST_ROWS - 1) & (gaps < len(rows) - _LEAST_ROWS)]
        return np.array([values[gaps + 1], values[gaps]]), _squared_scores(sums[gaps])

    def _placed(self, rule: Rule) -> Rule:
        for k, (feature, side, _) in enumerate(rule):
            gaps, squares = self._places(rule, k)
            if len(squares):
                rule = (*rule[:k], Condition(feature, side, side * gaps[:, squares.argmax()].mean()), *rule[k + 1 :])
        return rule

    def improved(self, rule: Rule) -> Rule:
        """With the best thresholds, and while that gains, with a condition more, fewer or other."""
        rule = max(rule, self._placed(rule), key=self.gain)
        for _ in range(_MOST_CONDITIONS):
            shorter = [rule[:k] + rule[k + 1 :] for k in range(len(rule))]
            stems = [*shorter, rule] if len(rule) < _MOST_CONDITIONS else shorter
            others = [*filter(None, shorter), *(each for stem in stems for each in self._extended(stem, 2))]
            best = max([rule, *others], key=self.gain)
            if best is rule:
                break
            rule = max(best, self._placed(best), key=self.gain)
        for k, each in enumerate(rule):  # where either side would do, the step is the exception and not the usual
            other = (*rule[:k], each._replace(side=-each.side), *rule[k + 1 :])
            if self._holds(other).sum() < self._holds(rule).sum() and self.gain(other) > self.gain(rule) - _CLEAR:
                rule = other
        return rule

    def gain(self, rule: Rule) -> float:
        """In log evidence, at the best prior variance for its height, less 1 for that and less the rule's cost.

        A noisy group of rows is not a step, so the score must also stand out from its own rows, by Student's test.
        """
        step, residuals = self._holds(rule) * self._root, self._residuals[:, 0]
        solved = self._solved(step)
        score, information = step @ residuals, step @ (solved + 1e-6 * step) + 1e-300
        variances = (residuals - solved * score / information) ** 2 / self._left  # of the noise in each row
        sandwich = information + solved**2 @ (variances - 1)
        count = np.sum(solved**2) ** 2 / (np.sum(solved**4) + 1e-300) + 1e-9
        square = max(min(score**2 / information, count * np.log1p(score**2 / (sandwich * count + 1e-300))), 1)
        return float((square - 1 - np.log(square)) / 2 - 1 - self._cost(rule))

    def admit(self, rule: Rule) -> Steps:
        """Later scores are given this step."""
        ends = np.array([self._rise(rule, k) for k in range(len(rule))]).T
        step = self._holds(rule) * self._root
        solved = self._solved(step)
        axis = solved / np.sqrt(information := step @ solved)
        scores = step @ self._residuals / np.sqrt(information)
        self._residuals -= np.outer(axis, scores)
        self._explained = np.vstack([self._explained, axis])
        directions = np.array([side * self._directions[feature] for feature, side, _ in rule])
        return Steps(directions, ends, np.zeros(len(rule), int), scores[:1] / np.sqrt(information), self._cost(rule))

    def _rise(self, rule: Rule, k: int) -> tuple[float, float]:
        """Of a uniform distribution with the mean and variance of the k-th threshold's posterior."""
        gaps, squares = self._places(rule, k)
        if not len(squares):
            return rule[k].side * rule[k].threshold - 1e-6, rule[k].side * rule[k].threshold + 1e-6
        chances, middles = softmax(squares / 2), gaps.mean(axis=0)
        mean = chances @ middles
        reach = np.sqrt(chances @ (3 * (middles - mean) ** 2 + np.ptp(gaps, axis=0) ** 2 / 4))
        return mean - reach, mean + reach


def _squared_scores(sums: np.ndarray) -> np.ndarray:
    """Standardised, from sums of `Scan._sums`."""
    return sums[..., 1] ** 2 / (np.mean(sums[..., 2:] ** 2, axis=-1) + 1e-9)


def _edges(values: np.ndarray) -> np.ndarray:
    """Thresholds between distinct values, near their quantiles."""
    distinct = np.unique(values)
    below = np.unique(np.searchsorted(distinct, np.quantile(values, np.arange(1, _BINS) / _BINS, method="lower")))
    below = np.arange(len(distinct)) if len(distinct) <= _BINS else below
    below = below[below < len(distinct) - 1]
    return (distinct[below] + distinct[below + 1]) / 2


def _directions(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Features by columns: each single column together with its copies, and then each factor's commonest levels.

    A factor's columns are whitened, so their product with one level's values is the same at all other levels.
    """
    single = starts[:-1][np.diff(starts) == 1][:_MOST_FEATURES]
    standard, found = standardise(values[single]), np.zeros((len(single), len(values)))
    correlations = standard @ standard.T / values.shape[1]
    found[:, single] = np.sign(correlations) * (np.abs(correlations) > _SAME)
    directions = list(found[~np.tril(found[:, single], -1).any(axis=1)])
    for first, end in pairwise(starts):
        if end - first > 1 and len(directions) < _MOST_FEATURES:
            levels, counts = np.unique(values[first:end].round(9), axis=1, return_counts=True)
            is_common = (counts > len(values.T) / _BINS) & (len(counts) == end - first + 1)
            directions += list(np.pad(levels.T[is_common], [(0, 0), (first, len(values) - end)]))
    return np.reshape(directions[:_MOST_FEATURES], (-1, len(values)))
