"""The estimators of Dudeja and Hsu (2018), on X and y as they are."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .least_squares import Estimate, refine, with_covariance
from .passes import Coordinates, unit

_TEST_SHARE = 0.2  # the paper's test size exceeds most data sets
_RESTARTS = 8


@dataclass(frozen=True)
class Problem:
    x: Coordinates
    y: np.ndarray
    degree: int
    dim: int
    gradient: str
    rng: np.random.Generator

    def random_starts(self, count: int) -> np.ndarray:
        return unit(self.rng.standard_normal((self.x.width, count)))

    def only(self, rows: np.ndarray) -> np.ndarray:
        """A response whose means over all rows are those of y over `rows`."""
        part = np.zeros((len(self.y), 1))
        part[rows, 0] = self.y[rows] * len(self.y) / len(rows)
        return part

    def step(self, U: np.ndarray, degrees: np.ndarray, response: np.ndarray) -> np.ndarray:
        harmonics = self.x.harmonics(U, degrees, response)
        return harmonics.printed if self.gradient == "printed" else harmonics.corrected

    def two_steps(self, degrees: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Algorithm 1 on these rows, once for each degree."""
        U = self.random_starts(len(degrees))
        for half in np.array_split(rows, 2):
            U = unit(self.step(U, degrees, self.only(half)))
        return U


def algorithm1(problem: Problem) -> Estimate:
    """Two normalised gradient steps on F_l from a random start, each on its own half of the rows."""
    rows = problem.rng.permutation(len(problem.y))
    return Estimate(problem.two_steps(np.array([problem.degree]), rows), problem.degree)


def algorithm2(problem: Problem) -> Estimate:
    """Algorithm 1 at each degree up to L, keeping the one with the largest |T_l| on test rows."""
    test, train = np.split(problem.rng.permutation(len(problem.y)), [round(_TEST_SHARE * len(problem.y))])
    degrees = np.arange(1, problem.degree + 1)
    U = problem.two_steps(degrees, train)
    best = int(np.argmax(np.abs(problem.x.harmonics(U, degrees, problem.only(test)).value)))
    return Estimate(U[:, [best]], best + 1)


def algorithm3(problem: Problem) -> Estimate:
    """The longest gradient at one random start, among the degrees up to L."""
    degrees = np.arange(1, problem.degree + 1)
    gradients = problem.step(problem.random_starts(1).repeat(len(degrees), axis=1), degrees, problem.y[:, None])
    best = int(np.argmax(np.linalg.norm(gradients, axis=0)))
    return Estimate(unit(gradients[:, [best]]), best + 1)


def ascent(problem: Problem) -> Estimate:
    """Remark 9: climb F_l on the sphere from a random start, or descend if it is negative there.

    The two gradients differ along u alone, so on the sphere they are the same.
    """
    from scipy.optimize import minimize

    start, degrees = problem.random_starts(1), np.array([problem.degree])
    response = problem.y[:, None] / problem.y.std()
    response *= -np.sign(problem.x.harmonics(start, degrees, response).value[0])

    def objective(v: np.ndarray) -> tuple[float, np.ndarray]:
        u = unit(v)
        value, gradient, _ = problem.x.harmonics(u[:, None], degrees, response)
        return value[0], (gradient[:, 0] - u * (u @ gradient[:, 0])) / np.linalg.norm(v)

    return Estimate(unit(minimize(objective, start[:, 0], jac=True, method="L-BFGS-B").x)[:, None], problem.degree)


def opt1(problem: Problem) -> Estimate:
    """Polynomial least squares: the best local minimum from random starts and from Algorithm 1 at each degree."""
    x, y, degree = problem.x, problem.y, problem.degree
    harmonic = problem.two_steps(np.arange(1, degree + 1), problem.rng.permutation(len(y)))
    starts = np.hstack([harmonic, problem.random_starts(_RESTARTS)])
    best = min((refine(x, y, u[:, None], degree, steps=25) for u in starts.T), key=lambda found: found[1])[0]
    return with_covariance(x, y, refine(x, y, best, degree)[0], degree)


def ade(problem: Problem) -> Estimate:
    """The average derivative estimator, the mean of y x, which maximises F_1."""
    return Estimate(unit(problem.x.first_moment(problem.y[:, None])), 1)


def phd(problem: Problem) -> Estimate:
    """Principal Hessian directions, the extremes of F_2. Remark 12 prints the mean of y x x' without its - y I."""
    moment = problem.x.second_moment(problem.y)
    if problem.gradient == "corrected":
        moment -= problem.y.mean() * np.eye(len(moment))
    values, vectors = np.linalg.eigh(moment)
    return Estimate(vectors[:, np.argsort(-np.abs(values))[: problem.dim]], 2)


#: Each algorithm, and its degree when none is given.
ALGORITHMS: dict[str, tuple[Callable[[Problem], Estimate], int | None]] = {
    "algorithm1": (algorithm1, None),
    "algorithm2": (algorithm2, 4),
    "algorithm3": (algorithm3, 4),
    "ascent": (ascent, None),
    "opt1": (opt1, 4),
    "ade": (ade, 1),
    "phd": (phd, 2),
}
