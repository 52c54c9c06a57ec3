"""Directions along which residuals have a large Hermite moment (Dudeja and Hsu, 2018) or Fourier coefficient.

`X` has one standardised column to a row, in single precision; `r` has mean 0 and variance 1. Directions are rows.
"""

from itertools import combinations

import numpy as np

_FREQUENCIES = (1.4, 2.2)


def hermite(Z: np.ndarray) -> np.ndarray:
    """Orthonormal polynomials of degree 1 to 3, on a new first axis."""
    squares = Z * Z
    return np.stack([Z, (squares - 1) * 0.5**0.5, Z * (squares - 3) * (1 / 6) ** 0.5])


def standardise(Z: np.ndarray) -> np.ndarray:
    Z = Z - Z.mean(axis=-1, keepdims=True)
    return Z / np.sqrt(np.einsum("...i,...i->...", Z, Z)[..., None] / Z.shape[-1] + 1e-12)


def largest(values: np.ndarray, count: int) -> np.ndarray:
    """Their positions in the flattened array, the largest first."""
    values = values.ravel()
    top = np.argpartition(-values, count)[:count] if count < len(values) else np.arange(len(values))
    return top[np.argsort(-values[top], kind="stable")]


def sparsify(scores: np.ndarray, choices: int) -> np.ndarray:
    """Zeroes the z statistics that noise could give, among so many choices. Each row keeps its largest."""
    size = np.abs(scores)
    bar = np.minimum(np.sqrt(2 * np.log(choices + 1)), 0.99 * size.max(axis=-1, keepdims=True))
    return np.where(size >= bar, scores, 0)


def power_iterations(X: np.ndarray, r: np.ndarray, W: np.ndarray, degree: int, kept: int, steps: int) -> np.ndarray:
    """Climbs |mean r H(w.x)| from each row of W, keeping the largest entries. Returns the directions, best first."""
    for step in range(steps + 1):
        W = W / (np.linalg.norm(W, axis=1, keepdims=True) + 1e-12)
        Z = W @ X
        slopes = r * (Z if degree == 2 else Z * Z - 1)
        gradient = slopes @ X.T - (0 if degree == 2 else 2 * (Z @ r)[:, None] * W)
        if step == steps:
            break
        W = gradient
        if kept < len(X):
            size = np.abs(W)
            W = np.where(size >= np.partition(size, -kept, axis=1)[:, -kept, None], W, 0)
    return W[np.argsort(-np.abs((gradient * W).sum(axis=1)))]


def strongest_pairs(X: np.ndarray, r: np.ndarray, count: int) -> np.ndarray:
    """(count, 2): columns whose product is most correlated with r."""
    products = np.abs((X * r) @ X.T)
    np.fill_diagonal(products, 0)
    partners = products.argmax(axis=1)
    first = largest(products[np.arange(len(X)), partners], 2 * count)
    pairs = dict.fromkeys(map(tuple, np.sort(np.column_stack([first, partners[first]])).tolist()))
    return np.array(list(pairs)[:count])


def strongest_triple(X: np.ndarray, r: np.ndarray) -> tuple[int, int, int]:
    best, triple = -1.0, (0, 1, 2)
    for first in range(len(X) - 2):
        later = X[first + 1 :]
        products = np.abs(np.triu((later * (r * X[first])) @ later.T, 1))
        second, third = np.unravel_index(products.argmax(), products.shape)
        if products[second, third] > best:
            best, triple = products[second, third], (first, first + 1 + int(second), first + 1 + int(third))
    return triple


def periodogram_peaks(X: np.ndarray, r: np.ndarray) -> np.ndarray:
    """For each frequency, the w of up to four equal entries that maximises |mean r exp(i w.x)|.

    An oscillating link has no low moment. With w = u - v, the means for all u and v of two entries are one product.
    """
    unit, peaks = np.eye(len(X), dtype=X.dtype), []
    halves = [unit[a] + sign * unit[b] for a, b in combinations(range(len(X)), 2) for sign in (1, -1)]
    W = np.vstack([0 * unit[:1], unit, *halves])
    for frequency in _FREQUENCIES:
        angles = frequency * W @ X
        waves = np.vstack([np.cos(angles), np.sin(angles)])
        (cc, cs), (sc, ss) = (np.hsplit(half, 2) for half in np.vsplit((waves * r) @ waves.T, 2))
        power = np.stack([(cc + ss) ** 2 + (sc - cs) ** 2, (cc - ss) ** 2 + (sc + cs) ** 2])
        is_sum, u, v = np.unravel_index(power.argmax(), power.shape)
        peaks.append(frequency * (W[u] + (1 if is_sum else -1) * W[v]))
    return np.array(peaks)
