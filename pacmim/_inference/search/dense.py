"""Dense directions under a link with no linear part, from barely more rows than weights.

A guess at the link's form says what each response's rank implies of the indices' size. That gives the spectral start of
Mondelli and Montanari (2019) and Defilippis et al. (2025). Expectation propagation then passes between the rows and the
span of the columns, while the link is learned on a grid. The search judges what comes of it.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy.linalg import eigh

_GRIDS = {1: np.linspace(-3.6, 3.6, 61, dtype=np.float32), 2: np.linspace(-3, 3, 25, dtype=np.float32)}
_ROWS_PER_WEIGHT = 8  # more are needed only for the spectral start
_FIRST_NOISE, _LEAST_NOISE, _STRAY = 0.1, 0.03, 0.02  # on the scale of ranks, and the density of a stray rank
_FIRST_OVERLAP = 0.3
_TURNS, _TRIAL, _KEPT = 60, 12, 0.6  # the share of each message that is new
_LOST, _FOUND = 0.1, 0.97  # squared overlaps, as the messages estimate them


def dense_directions(X: np.ndarray, r: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    """Sets of one or two directions, as rows, with their estimated overlap. `X` has a standardised column to a row."""
    ranks = (np.searchsorted(np.sort(r), r) + np.searchsorted(np.sort(r), r, "right")).astype(np.float32) / (2 * len(r))
    white = _whitening(X)
    X = white @ X
    for link in _forms():
        start = _spectral_start(X, ranks, link)
        some = slice(_ROWS_PER_WEIGHT * len(X) * link.ndim)
        own = _whitening(X[:, some])
        found, overlap = _propagate(own @ X[:, some], ranks[some], link, start @ X[:, some])
        if overlap > _LOST:
            yield found @ own @ white, overlap
        elif some.stop < len(r) and link.ndim == 1:
            yield start @ white, 0
        if overlap > _FOUND:
            return


def _whitening(X: np.ndarray) -> np.ndarray:
    variances, axes = eigh(X @ X.T / X.shape[1], driver="evd")
    return (axes[:, variances > 1e-4] / np.sqrt(variances[variances > 1e-4])).T


@cache
def _forms() -> list[np.ndarray]:
    """Ranks on a grid: rising and falling with one index's size, the product of two, and with the size of two."""
    one, (a, b) = _GRIDS[1], np.meshgrid(_GRIDS[2], _GRIDS[2])
    size, product, radius = (_ranks(values) for values in (np.abs(one), a * b, a * a + b * b))
    return [size, 1 - size, product, radius]


def _mass(dim: int) -> np.ndarray:
    density = np.exp(-(_GRIDS[dim] ** 2) / 2)
    return (density if dim == 1 else np.outer(density, density)) / density.sum() ** dim


def _ranks(values: np.ndarray) -> np.ndarray:
    signs = np.sign(np.round(values.reshape(-1, 1) - values.ravel(), 4))
    return ((signs @ _mass(values.ndim).ravel() + 1) / 2).reshape(values.shape)


def _likelihood(ranks: np.ndarray, link: np.ndarray, noise: float) -> np.ndarray:
    """Rows by grid."""
    table = np.square((ranks[:, None] - link.ravel()) * np.float32(0.5**0.5 / noise))
    table = np.exp(-np.minimum(table, 30, out=table), out=table)
    table += np.float32(_STRAY * noise)
    return table


def _spectral_start(X: np.ndarray, ranks: np.ndarray, link: np.ndarray) -> np.ndarray:
    """Rows count by 1 - 1 / E[z^2 | y], damped, along the diagonals of the grid; a product's form differs on each."""
    grid, levels = _GRIDS[link.ndim], np.linspace(0, 1, 50, dtype=np.float32)
    posterior = _likelihood(levels, link, _FIRST_NOISE) * _mass(link.ndim).ravel()
    damping = np.sqrt(max(len(ranks) / len(X) / link.ndim, 1.5)) - 1
    starts: list[np.ndarray] = []
    for z in [grid] if link.ndim == 1 else [(grid[:, None] + sign * grid).ravel() * 0.5**0.5 for sign in (1, -1)]:
        squares = np.interp(ranks, levels, posterior @ z**2 / posterior.sum(axis=1)).astype(np.float32)
        moments = (X * ((squares - 1) / (squares + np.float32(min(damping, 1))))) @ X.T
        top = eigh(moments, subset_by_index=[len(X) - link.ndim, len(X) - 1])[1].T
        starts.append(top[0] if starts and abs(top[-1] @ starts[0]) > 0.9 else top[-1])
    return np.array(starts if link.ndim == 1 else [starts[0] + starts[1], starts[0] - starts[1]]) / link.ndim**0.5


def _propagate(X: np.ndarray, ranks: np.ndarray, link: np.ndarray, Z: np.ndarray) -> tuple[np.ndarray, float]:
    """The weights of white columns, and their estimated squared overlap with the truth.

    Each side sends the other a Gaussian for every index value, as a `pull` and one precision for all.
    """
    (p, n), grid, noise = X.shape, _GRIDS[link.ndim], _FIRST_NOISE
    precision = 1 / (1 - _FIRST_OVERLAP)
    pull = Z * _FIRST_OVERLAP**0.5 * precision
    blur = np.exp(-(((grid[:, None] - grid) / (1.5 * (grid[1] - grid[0]) / link.ndim)) ** 2) / 2)
    for turn in range(_TURNS):
        prior = np.exp(-np.minimum(precision * (grid - pull[..., None] / precision) ** 2 / 2, 30), dtype=np.float32)
        posterior = _likelihood(ranks, link, noise).reshape(n, *link.shape)
        posterior *= prior[0] if link.ndim == 1 else prior[0, :, :, None] * prior[1, :, None]
        margins = (
            posterior[None] if link.ndim == 1 else np.array([np.einsum("nab->na", posterior), posterior.sum(axis=1)])
        )
        scale = 1 / margins[0].sum(axis=1)
        mean = margins @ grid * scale
        variance = max(float(np.mean(margins @ grid**2 * scale - mean**2)), 0.005)
        told = max(1 / variance - precision, 0.01)
        weights = (mean / variance - pull) @ X.T / (n * told + p)
        left = p / (n * told + p)
        overlap = 1 - 1 / (1 / left - told)
        pull += _KEPT * ((weights @ X) / left - (mean / variance - pull) - pull)
        precision += _KEPT * (1 / left - told - precision)
        if overlap > _FOUND or (turn > _TRIAL and overlap < _LOST):
            break
        sums = (scale * ranks ** np.arange(3, dtype=np.float32)[:, None]) @ posterior.reshape(n, -1)
        mass, total, squares = sums.reshape(3, *link.shape)
        noise = max(float(np.sum(squares - 2 * link * total + link**2 * mass) / n) ** 0.5, _LEAST_NOISE)
        mass, total = (blur @ each if link.ndim == 1 else blur @ each @ blur for each in (mass, total))
        link = link + (total - link * mass) / (mass + 1) * (turn > _TRIAL)
    return weights, overlap
