"""Simulated regression problems with a known index space.

`draw(name, seed)` gives one replication. The first three scenarios are Table 1 of Steffen (2025);
the paper does not state the distribution of X, so it is taken as uniform on [-1, 1]^p.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

__all__ = ["HARD", "SCENARIOS", "Sample", "Scenario", "draw", "relative_excess_risk", "sample", "subspace_distance"]

Array = np.ndarray
N_TEST = 4000


@dataclass(frozen=True)
class Scenario:
    """A regression problem to draw from.

    Parameters
    ----------
    n, p : int
        The numbers of training rows and of columns.
    rows : list of dict
        For each index, its weights by column. They are scaled to length 1.
    link : callable
        With an argument for each index.
    sigma : float
        The noise's standard deviation.
    design : {"uniform", "gaussian", "ar1", "student"}
        The distribution of X.
    """

    n: int
    p: int
    rows: list[dict[int, float]]
    link: Callable[..., Array]
    sigma: float
    design: str = "uniform"


@dataclass(frozen=True)
class Sample:
    """One replication of a scenario.

    Attributes
    ----------
    X, y : ndarray
        The training rows.
    X_test, f_test : ndarray
        Further rows, and the regression function on them, without noise.
    W : ndarray
        The true directions, as rows of length 1.
    """

    X: Array
    y: Array
    X_test: Array
    f_test: Array
    W: Array


def _hermite3(z: Array) -> Array:
    return (z**3 - 3 * z) / np.sqrt(6)


_pi = np.pi
_dense = {j: (-1.0) ** j for j in range(30)}

SCENARIOS = {
    "additive": Scenario(1600, 10, [{0: 1}, {5: 1}], lambda a, b: -np.sin(_pi * a**2) - np.cos(_pi * b), 0.1),
    "single": Scenario(1600, 10, [{0: 1, 1: 1}], lambda a: 2 * np.cos(_pi * a), 0.1),
    "pursuit": Scenario(
        1600, 10, [{0: 3, 2: 4}, {0: 3, 1: 2}], lambda a, b: 2 * np.cos(_pi * a) + np.sin(_pi * b), 0.1
    ),
    # Two indices that interact: no sum of ridge functions with two terms is exact.
    "ratio": Scenario(400, 10, [{0: 1}, {1: 1}], lambda a, b: a / (0.5 + (b + 1.5) ** 2), 0.5, "gaussian"),
    "interaction": Scenario(1000, 20, [{0: 1, 1: 1, 2: 1}, {3: 1, 4: -1}], lambda a, b: np.sin(2 * a) * np.exp(b), 0.2),
    "three": Scenario(
        2000,
        20,
        [{0: 1, 1: 1}, {2: 1, 3: -1}, {4: 2, 5: 1}],
        lambda a, b, c: a * np.cos(2 * b) + np.tanh(2 * c) * b,
        0.1,
    ),
    # More columns than rows.
    "wide": Scenario(
        300, 1000, [{10: 1, 200: 1, 500: -1}, {700: 1, 900: 1}], lambda a, b: 2 * np.tanh(a) + b**2, 0.3, "gaussian"
    ),
    "wide_correlated": Scenario(
        400, 500, [{10: 1, 11: 1, 250: -1}, {100: 2, 400: 1}], lambda a, b: a * (1 + 0.5 * b) + np.sin(b), 0.3, "ar1"
    ),
    # Links with no linear signal: least squares and sliced inverse regression see nothing.
    "phase": Scenario(500, 200, [{3: 1, 50: -1, 90: 1, 140: 1, 190: -1}], lambda a: a**2, 0.3, "gaussian"),
    "hermite3": Scenario(3000, 30, [_dense], _hermite3, 0.3, "gaussian"),
    "heavy": Scenario(
        1000, 20, [{0: 1, 1: 2}, {5: 1, 6: 1}], lambda a, b: np.tanh(a) + np.exp(-(b**2)), 0.1, "student"
    ),
}

# Each of these defeats some simple search or some single link basis.
HARD = {
    "parity": Scenario(1000, 50, [{4: 1}, {17: 1}, {40: 1}], lambda a, b, c: a * b * c, 0.3, "gaussian"),
    "product": Scenario(400, 200, [{4: 1, 90: 1}, {17: 1, 150: -1}], lambda a, b: a * b, 0.3, "gaussian"),
    "phase_wide": Scenario(300, 1000, [{100 * j: (-1.0) ** j for j in range(8)}], lambda a: a**2, 0.3, "gaussian"),
    "oscillating": Scenario(1000, 20, [{0: 1, 3: 1, 7: -1, 12: 1}], lambda a: np.sin(4 * a), 0.2, "gaussian"),
    "five": Scenario(
        4000,
        50,
        [{0: 1, 1: 1}, {2: 1, 3: -1}, {4: 2, 5: 1}, {6: 1, 7: 1, 8: 1}, {9: 1}],
        lambda a, b, c, d, e: np.sin(2 * a) + b * c + np.abs(d) + np.tanh(2 * e) * a,
        0.2,
        "gaussian",
    ),
    "dense": Scenario(
        2000,
        40,
        [dict(enumerate(row)) for row in np.random.default_rng(1).standard_normal((2, 40))],
        lambda a, b: np.tanh(2 * a) + a * b,
        0.3,
        "gaussian",
    ),
    "kinked": Scenario(
        2000, 20, [{0: 2, 1: 1, 2: -1}], lambda a: 0.5 * np.sign(a - 0.3) + 2 * np.exp(-12 * np.abs(a + 0.4)), 0.1
    ),
    # The second index is barely visible, so the posterior over d should be spread.
    "weak": Scenario(400, 10, [{0: 1, 1: 1}, {2: 1, 3: -1}], lambda a, b: np.sin(2 * a) + 0.12 * b**2, 0.5, "gaussian"),
    "friedman": Scenario(
        1000,
        100,
        [{0: 1}, {1: 1}, {2: 1}, {3: 2, 4: 1}],
        lambda a, b, c, d: 10 * np.sin(_pi * (a + 1) * (b + 1) / 4) + 5 * c**2 + 2.5 * np.sqrt(5) * d,
        1.0,
    ),
}


def _covariates(design: str, n: int, p: int, rng: np.random.Generator) -> Array:
    if design == "uniform":
        return rng.uniform(-1, 1, (n, p))
    if design == "student":
        return rng.standard_t(3, (n, p))
    X = rng.standard_normal((n, p))
    if design == "ar1":
        for j in range(1, p):
            X[:, j] = 0.7 * X[:, j - 1] + np.sqrt(1 - 0.7**2) * X[:, j]
    return X


def sample(scenario: Scenario, seed: int) -> Sample:
    """One replication of any scenario.

    Parameters
    ----------
    scenario : Scenario
        What to draw from.
    seed : int
        Of the random numbers.

    Returns
    -------
    Sample
        Training rows, test rows and the true directions.
    """
    rng = np.random.default_rng(seed)
    W = np.zeros((len(scenario.rows), scenario.p))
    for row, weights in zip(W, scenario.rows, strict=True):
        row[list(weights)] = list(weights.values())
    W /= np.linalg.norm(W, axis=1, keepdims=True)
    X = _covariates(scenario.design, scenario.n + N_TEST, scenario.p, rng)
    f = scenario.link(*(X @ W.T).T)
    n = scenario.n
    return Sample(X[:n], f[:n] + scenario.sigma * rng.standard_normal(n), X[n:], f[n:], W)


def draw(name: str, seed: int) -> Sample:
    """One replication of a scenario in `SCENARIOS` or `HARD`.

    Parameters
    ----------
    name : str
        A key of `SCENARIOS` or `HARD`.
    seed : int
        Of the random numbers.

    Returns
    -------
    Sample
        Training rows, test rows and the true directions.

    Examples
    --------
    >>> from pacmim import datasets
    >>> datasets.draw("ratio", seed=0).X.shape
    (400, 10)
    """
    known = SCENARIOS | HARD
    if name not in known:
        raise ValueError(f"name must be one of {', '.join(known)}, not {name!r}")
    return sample(known[name], seed)


def relative_excess_risk(prediction: Array, data: Sample) -> float:
    """mean (prediction - f)^2 / mean f^2 on the test rows.

    Parameters
    ----------
    prediction : ndarray
        At `data.X_test`.
    data : Sample
        The replication.

    Returns
    -------
    float
        0 for the true function, and 1 for predicting 0.
    """
    return float(np.mean((prediction - data.f_test) ** 2) / np.mean(data.f_test**2))


def subspace_distance(W_hat: Array, W: Array) -> float:
    """Spectral norm of the difference of the projections on the row spaces: 0 same, 1 a direction missed.

    Parameters
    ----------
    W_hat : ndarray
        Estimated directions, as rows.
    W : ndarray
        The true directions, as rows.

    Returns
    -------
    float
        Between 0 and 1.
    """
    A, B = np.linalg.qr(np.atleast_2d(W_hat).T)[0], np.linalg.qr(W.T)[0]
    if A.shape[1] != B.shape[1]:
        return 1.0
    return float(np.linalg.norm(A - B @ (B.T @ A), 2))
