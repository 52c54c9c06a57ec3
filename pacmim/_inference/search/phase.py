"""A sparse direction among very many columns, when the response follows the index's size and not its sign.

No column stands out alone, but given one of the index's columns the others do. So mean-field inference, with a
spike-and-slab prior on the weights and the rows' signs unknown, runs from each of many single columns at once.
"""

import numpy as np
from scipy.special import expit, ndtri

from .moments import largest, standardise

_STARTS, _TURNS = 80, 14
_USUAL_SIZE = 10  # columns in the index, a priori
_NOISE = 0.05  # the variance of the index's size about what the response's rank says


def sparse_direction(X: np.ndarray, r: np.ndarray) -> np.ndarray:
    """`X` has one standardised column to a row. The response's longer tail is taken to be where the index is large."""
    p, n = X.shape
    ranks = np.argsort(np.argsort(r * np.sign(np.sum(r**3))))
    size = ndtri((1 + (ranks + 0.5) / n) / 2).astype(np.float32)
    first = largest((X * X - 1) @ (size**2 - 1), _STARTS)
    W, own = np.zeros((len(first), p), np.float32), (np.arange(len(first)), first)
    W[own] = _USUAL_SIZE**-0.5
    for _ in range(_TURNS):
        Z, unknown = W @ X, np.clip(1 - (W * W).sum(axis=1, keepdims=True), _NOISE, 1) + _NOISE
        slope = (size * np.tanh(size * Z / unknown) - Z) / unknown
        information = (slope * slope).sum(axis=1, keepdims=True)
        pull, variance = W * information + slope @ X.T, 1 / (information + _USUAL_SIZE)
        is_in = expit((np.log(variance * _USUAL_SIZE**3 / p**2) + pull * pull * variance) / 2)
        is_in[own] = 1
        W = (W + is_in * pull * variance) / 2
    best = W[np.argmax(standardise(np.abs(W @ X)) @ size)]
    return np.where(np.abs(best) > 0.15 * np.abs(best).max(), best, 0)
