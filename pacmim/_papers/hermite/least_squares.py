"""OPT 1: the directions in which a polynomial fits y best, and their sampling covariance."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._core.published.harmonics import hermite_design
from .passes import Coordinates, row_blocks
from .polynomial import Regression, inverse_gram, powers

MAX_WEIGHTS = 4000  # p times dim, for a covariance


class Estimate(NamedTuple):
    directions: np.ndarray  # orthonormal columns, in the coordinates that were given
    degree: int  # of the harmonic, or of the polynomial
    covariance: np.ndarray | None = None  # of the columns of `directions`, one after another
    warnings: tuple[str, ...] = ()


def refine(x: Coordinates, y: np.ndarray, U: np.ndarray, degree: int, steps: int = 100) -> tuple[np.ndarray, float]:
    """Descend from U to a local minimum of OPT 1, and return it with its mean squared residual.

    Polynomials of a total degree depend on U through its span alone, so the descent needs no constraint.
    """
    from scipy.optimize import minimize

    variance = y.var()
    y = (y - y.mean()) / np.sqrt(variance)

    def objective(entries: np.ndarray) -> tuple[float, np.ndarray]:
        Z = x.project(entries.reshape(U.shape))
        values, slopes = Regression(Z, y, degree).fit()[0].with_slopes(Z)
        residual = y - values
        return float(np.mean(residual**2)), -2 * x.first_moment(residual[:, None] * slopes).ravel()

    options = {"maxiter": steps, "ftol": 1e-11, "gtol": 1e-7}
    found = minimize(objective, U.ravel(), jac=True, method="L-BFGS-B", options=options)
    return np.linalg.qr(found.x.reshape(U.shape))[0], float(found.fun * variance)


def with_covariance(x: Coordinates, y: np.ndarray, U: np.ndarray, degree: int) -> Estimate:
    """Turn a minimum of OPT 1 to the axes along which the link changes most, and add the sandwich covariance.

    It is that of each direction's departure from the index space: within the space the axes are a convention.
    """
    Z = x.project(U)
    _, slopes = Regression(Z, y, degree).fit()[0].with_slopes(Z)
    turn = np.linalg.eigh(slopes.T @ slopes)[1][:, ::-1]
    U, Z = U @ turn, Z @ turn
    values, slopes = Regression(Z, y, degree).fit()[0].with_slopes(Z)
    dim, table = U.shape[1], powers(U.shape[1], degree)
    outside = np.linalg.qr(U, mode="complete")[0][:, dim:]
    weights, free = x.to_columns(outside), outside.shape[1] * dim

    def jacobian(rows: slice) -> np.ndarray:
        across = x.centred(rows) @ weights
        return np.hstack([*(slope[:, None] * across for slope in slopes[rows].T), hermite_design(Z[rows], table)])

    covariance = sandwich(jacobian, y - values, free + len(table))[:free, :free]
    return Estimate(U, degree, transform_covariance(covariance, outside, dim))


def sandwich(jacobian: Callable[[slice], np.ndarray], residual: np.ndarray, parameters: int) -> np.ndarray:
    """The HC3 covariance of least squares, from the Jacobian of each block of rows."""
    blocks = list(row_blocks(len(residual), parameters))
    bread = inverse_gram(np.asarray(sum(J.T @ J for J in map(jacobian, blocks))))
    covariance = np.zeros((parameters, parameters))
    for rows in blocks:
        J = jacobian(rows)
        influence = J @ bread
        leverage = np.minimum(np.einsum("ij,ij->i", influence, J), 0.9)
        scores = influence * (residual[rows] / (1 - leverage))[:, None]
        covariance += scores.T @ scores
    return covariance


def transform_covariance(covariance: np.ndarray, matrix: np.ndarray, dim: int) -> np.ndarray:
    """The covariance of `matrix` @ each of `dim` stacked vectors."""
    rows, columns = matrix.shape
    blocks = covariance.reshape(dim, columns, dim, columns).transpose(0, 2, 1, 3)
    return (matrix @ blocks @ matrix.T).transpose(0, 2, 1, 3).reshape(dim * rows, dim * rows)
