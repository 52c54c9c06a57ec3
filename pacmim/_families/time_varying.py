"""Which columns' effects may change with time, and how the model reads those columns.

A term that changes with time costs a pass over every row in every piece, so only columns that a working model suspects
get one. That model is a piecewise exponential regression on the columns' normal scores, with a free baseline in each
stratum and piece. It adds terms one by one while Laplace's approximation gives them some probability. Whether each
belongs is then left to the posterior.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, exprel, logit, ndtri

_SDS = np.array([0.3, 0.15, 0.1, 0.07])  # a priori, of each polynomial in the events' order, for one SD of a column
_PRIOR, _SUSPECT, _MOST_SUSPECTS = 0.1, 0.2, 8
_COLUMNS, _QUANTILES, _TAIL = 30, 33, 0.02
_NEWTON_STEPS, _LONGEST_STEP, _SHORT_STEP = 15, 2.0, 0.05


class Cells(NamedTuple):
    """Follow-up, cut into pieces."""

    lengths: np.ndarray  # rows by pieces: the time at risk, before any span
    piece: np.ndarray  # the last of each row
    width: np.ndarray  # of its event's span, or 0
    cause: np.ndarray  # from 1; 0 if censored
    strata: np.ndarray
    weights: np.ndarray
    offset: np.ndarray  # rows by causes


class Varying(NamedTuple):
    """Columns are those of X and then the linear ones. `_core.families.varying` says what the terms are."""

    columns: np.ndarray  # the suspects
    values: np.ndarray  # suspects by quantiles
    scores: np.ndarray  # the same: their features there
    centres: np.ndarray  # causes by suspects by pieces: the features' means among those at risk
    basis: np.ndarray  # functions by pieces
    events: np.ndarray  # causes by pieces: their shares
    log_odds: float
    probs: np.ndarray  # of every column, in the working model
    sizes: np.ndarray  # the same: the SD over the events' times of the log hazard ratio for one SD of the column

    def features(self, X: np.ndarray, linear: np.ndarray) -> np.ndarray:
        """Rows by suspects."""
        columns = (X[:, j] if j < X.shape[1] else linear[:, j - X.shape[1]] for j in self.columns)
        return np.array([*map(np.interp, columns, self.values, self.scores)]).reshape(len(self.columns), len(X)).T


def screen(table: np.ndarray, is_open: np.ndarray, cells: Cells) -> Varying | None:
    """`table` has the rows' columns. None if nothing can change."""
    causes, pieces = cells.offset.shape[1], cells.lengths.shape[1]
    events = np.array([np.bincount(cells.piece, cells.weights * (cells.cause == c + 1), pieces) for c in range(causes)])
    columns, basis = np.flatnonzero(is_open & (np.ptp(table, axis=0) > 0)), _basis(events.sum(axis=0))
    if not len(columns) or not len(basis):
        return None
    log_odds, probs = float(logit(min(_PRIOR, 1 / len(columns)))), np.zeros(table.shape[1])
    if len(columns) > _COLUMNS:
        constant, timed = np.max([_alone(table[:, columns], cells, c, basis) for c in range(causes)], axis=0)
        probs[columns] = expit(timed + log_odds)
        places = np.minimum(np.argsort(np.argsort(-constant)), np.argsort(np.argsort(-timed)))
        columns = np.sort(columns[np.argsort(places, kind="stable")[:_COLUMNS]])
    values, scores = np.stack([_normal_scores(table[:, j], cells.weights) for j in columns], axis=1)
    features = np.column_stack([*map(np.interp, table[:, columns].T, values, scores)])
    models = [_Working(features, cells, c, basis) for c in range(causes)]
    probs[columns] = np.max([model.select(log_odds) for model in models], axis=0)
    sizes = np.zeros(len(probs))
    sizes[columns] = np.max([model.sizes for model in models], axis=0)
    chosen = np.flatnonzero(np.any([model.is_varying for model in models], axis=0))
    chosen = np.sort(chosen[np.argsort(-probs[columns[chosen]], kind="stable")[:_MOST_SUSPECTS]])
    centres = np.array([model.centres[chosen] for model in models])
    shares = events / (events.sum(axis=1, keepdims=True) + 1e-300)
    return Varying(columns[chosen], values[chosen], scores[chosen], centres, basis, shares, log_odds, probs, sizes)


def _basis(events: np.ndarray) -> np.ndarray:
    """Polynomials in the events' order, of mean 0 among the events, each times its prior SD."""
    shares = events / events.sum()
    powers = np.vander(shares.cumsum() - shares / 2 - 0.5, min(len(_SDS) + 1, int(np.count_nonzero(events))), True)
    polynomials = powers @ np.linalg.inv(np.linalg.cholesky((powers.T * shares) @ powers)).T
    return polynomials.T[1:] * _SDS[: powers.shape[1] - 1, None]


def _normal_scores(column: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Quantiles, and scores there that have SD 1; or -1 and 1, for two values."""
    distinct, position = np.unique(column, return_inverse=True)
    shares = np.bincount(position, weights) / weights.sum()
    scores = ndtri(_TAIL + (1 - 2 * _TAIL) * (shares.cumsum() - shares / 2))
    scores -= shares @ scores
    scores = np.array([-1.0, 1.0]) if len(distinct) == 2 else scores / np.sqrt(shares @ scores**2)
    some = np.searchsorted(shares.cumsum(), np.linspace(0, 1, _QUANTILES) - 1e-9)
    some[-1] = len(distinct) - 1
    return np.array([distinct[some], scores[some]])


def _alone(table: np.ndarray, cells: Cells, c: int, basis: np.ndarray) -> np.ndarray:
    """By column, with no other in the model: rough log Bayes factors of a constant effect, and of a changing one."""
    model, table = _Working(table[:, :0], cells, c, basis), (table - table.mean(axis=0)) / table.std(axis=0)
    expected = model.expected()
    slopes = table.T @ ((model.events - expected) @ model.basis.T)
    bends = 1 + (table**2).T @ (expected @ model.basis.T**2)
    factors = (slopes**2 / bends - np.log(bends)) / 2
    return np.array([factors[:, 0], factors[:, 1:].sum(axis=1)])


class _Working:
    """Of one cause. Its coefficients are columns by functions, the constant first, and standard normal a priori."""

    def __init__(self, features: np.ndarray, cells: Cells, c: int, basis: np.ndarray) -> None:
        self.features, self.cells, self.offset = features, cells, cells.offset[:, c, None]
        self.basis, self._rows = np.vstack([np.ones(basis.shape[1]), basis]), np.arange(len(features))
        self.events = np.zeros(cells.lengths.shape)
        self.events[self._rows, cells.piece] = cells.weights * (cells.cause == c + 1)
        self.by_stratum = csr_array((np.ones(len(features)), (cells.strata, self._rows)))
        self.coefficients = np.zeros((features.shape[1], len(self.basis)))
        self.is_varying, self._place = np.zeros(features.shape[1], bool), np.full(len(features), 0.5)

    def expected(self) -> np.ndarray:
        """Events, as rows by pieces. An event in a span is at its expected place there."""
        cells, log_risk = self.cells, self.offset + self.features @ self.coefficients @ self.basis
        risk, last = np.exp(np.clip(log_risk - log_risk.mean(), -30, 30)), (self._rows, cells.piece)
        for _ in range(3 if cells.width.any() else 1):
            exposure = cells.lengths.copy()
            exposure[last] += self._place * cells.width
            exposure *= risk * cells.weights[:, None]
            rates = (self.by_stratum @ self.events / (self.by_stratum @ exposure + 1e-100))[cells.strata]
            hazard = np.clip(rates[last] * risk[last] * cells.width, 1e-4, 100)
            self._place = (1 - 1 / exprel(hazard)) / hazard
        self.centres = self.features.T @ exposure / (exposure.sum(axis=0) + 1e-300)
        return exposure * rates

    def _expansion(self) -> tuple[np.ndarray, np.ndarray]:
        """The log posterior's gradient and its negative Hessian, with the baseline profiled out."""
        expected, bends = self.expected(), np.eye(self.coefficients.size)
        for own, functions in zip(expected.T, self.basis.T, strict=True):
            weighted = self.features * own[:, None]
            sums = self.by_stratum @ weighted
            gram = weighted.T @ self.features - (sums.T / (self.by_stratum @ own + 1e-100)) @ sums
            bends += np.kron(gram, np.outer(functions, functions))
        return (self.features.T @ (self.events - expected) @ self.basis.T - self.coefficients).ravel(), bends

    def _fit(self) -> np.ndarray:
        """Returns each column's log Bayes factor for changing, given the others as they are."""
        places = np.arange(self.coefficients.size).reshape(self.coefficients.shape)
        free = np.append(places[:, 0], places[self.is_varying, 1:])
        for _ in range(_NEWTON_STEPS):
            (slopes, bends), step = self._expansion(), np.zeros(self.coefficients.shape)
            step.flat[free] = np.linalg.solve(bends[np.ix_(free, free)], slopes[free])
            if (longest := np.abs(self.features @ step @ self.basis).max()) < _SHORT_STEP:
                break
            self.coefficients += step * min(_LONGEST_STEP / longest, 1)
        factors, self.sizes = np.empty((2, len(places)))
        for k, own in enumerate(places[:, 1:]):
            both = np.append(own, np.setdiff1d(free, own))
            inverse = np.linalg.inv(bends[np.ix_(both, both)])[: len(own)]
            peak, variance = self.coefficients.flat[own] + inverse @ slopes[both], inverse[:, : len(own)]
            factors[k] = (peak @ np.linalg.solve(variance, peak) + np.linalg.slogdet(variance)[1]) / 2
            self.sizes[k] = np.linalg.norm(peak * _SDS[: len(peak)])
        return factors

    def select(self, log_odds: float) -> np.ndarray:
        """Returns each column's probability of changing."""
        while True:
            odds = self._fit() + log_odds
            best = np.where(self.is_varying, -np.inf, odds).argmax()
            if self.is_varying[best] or odds[best] < logit(_SUSPECT) or self.is_varying.sum() == _MOST_SUSPECTS:
                return expit(odds)
            self.is_varying[best] = True
