"""Unordered classes, under the softmax link. The predictor has the log odds of each class against the first.

The core's outputs are orthonormal contrasts of the classes, so the prior treats all classes alike. They are the one
argument, turned so that classes that are hard to tell apart differ in few outputs, which lets the others move.
"""

from typing import Any

import numpy as np
from scipy.linalg import helmert
from scipy.special import log_softmax, softmax

from .._contract.family import Family, Given
from .._contract.inputs import MAX_OUTCOMES, Observations, Specification
from .._core.families import multinomial
from .binomial import LOGIT_VARIANCE
from .classes import Classes, class_shares

_ROWS, _COLUMNS = 3000, 300


class Multinomial(Classes):
    name, coefficient = "multinomial", "log odds ratio"
    prior_variance, most_classes = LOGIT_VARIANCE / 2, MAX_OUTCOMES  # a log odds is the difference of two classes

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Family:
        shares, offset = class_shares(data), 0 if data.offset is None else data.offset.mean()
        contrasts, chances = helmert(len(shares)).T, _rough_chances(data, shares)
        turn = np.linalg.eigh(contrasts.T @ (np.diag(chances.sum(axis=0)) - chances.T @ chances) @ contrasts)[1]
        return cls((contrasts @ turn[:, ::-1],), np.log(shares[1:] / shares[0]) - offset, 1.0, data.mean_weight)

    def core(self) -> multinomial.Multinomial:
        return multinomial.Multinomial(*self.arguments)

    def in_core_units(self, y: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return y, self.arguments[0][1:].T @ (offset + self.centre[:, None])

    def mixing(self, earlier: np.ndarray) -> np.ndarray:
        return np.broadcast_to(self.arguments[0][1:] - self.arguments[0][0], (len(earlier), *self.centre.shape * 2))

    def expected(self, predictor: np.ndarray, parameters: np.ndarray, which: str, times: Any) -> np.ndarray:
        return softmax(np.insert(predictor, 0, 0, axis=-1), axis=-1)

    def log_density(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        return (
            given.weights
            * log_softmax(np.insert(predictor, 0, 0, axis=-1), axis=-1)[:, np.arange(len(y)), y.astype(int)]
        )


def _rough_chances(data: Observations, shares: np.ndarray) -> np.ndarray:
    """Rows by classes, from a shrunken linear discriminant on some of the rows and columns."""
    some = slice(None, None, -(-len(data.y) // _ROWS))
    X, is_in = np.hstack([data.linear[some], data.X[some, :_COLUMNS]]), data.y[some, None] == np.arange(len(shares))
    X = (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-300)
    means = is_in.T @ X / (is_in.sum(axis=0)[:, None] + 1)
    within = X - is_in @ means
    weights = np.linalg.solve(within.T @ within + (X.shape[1] + 0.01 * len(X)) * np.eye(X.shape[1]), len(X) * means.T)
    return softmax(X @ weights - (means * weights.T).sum(axis=1) / 2 + np.log(shares), axis=1)
