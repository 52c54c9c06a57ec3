"""Links that are polynomials of a total degree in the indices, fitted by least squares."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from ..._core.published.harmonics import hermite_design
from .passes import row_blocks

_HIGHEST_DEGREE = 10
_MOST_TERMS = 130


@cache
def powers(dim: int, degree: int) -> np.ndarray:
    """The rows S of the polynomials H_S, by rising total degree."""
    factors = (axes for total in range(degree + 1) for axes in combinations_with_replacement(range(dim), total))
    return np.array([[axes.count(axis) for axis in range(dim)] for axes in factors], np.intc, ndmin=2)


def count_terms(dim: int, degree: int) -> int:
    return math.comb(dim + degree, dim)


def highest_degree(dim: int, rows: int) -> int:
    """That leaves ten rows for each term; at least 2."""
    most = min(_MOST_TERMS, rows / 10)
    return max(degree for degree in range(2, _HIGHEST_DEGREE + 1) if degree == 2 or count_terms(dim, degree) <= most)


@cache
def differentiation(dim: int, degree: int) -> np.ndarray:
    """D[:, axis] @ coefficients are those of the derivative along `axis` (Fact 2)."""
    table = powers(dim, degree)
    place = {tuple(S): term for term, S in enumerate(table)}
    D = np.zeros((len(table), dim, len(table)))
    for term, axis in np.argwhere(table):
        D[place[tuple(table[term] - np.eye(dim, dtype=int)[axis])], axis, term] = math.sqrt(table[term, axis])
    return D


@dataclass(frozen=True)
class Polynomial:
    degree: int
    coefficients: np.ndarray

    def _apply(self, Z: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        table = powers(Z.shape[1], self.degree)
        values = np.empty((len(Z), *coefficients.shape[1:]))
        for rows in row_blocks(len(Z), len(table)):
            values[rows] = hermite_design(Z[rows], table) @ coefficients
        return values

    def __call__(self, Z: np.ndarray) -> np.ndarray:
        return self._apply(Z, self.coefficients)

    def with_slopes(self, Z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values and the gradients."""
        slopes = differentiation(Z.shape[1], self.degree) @ self.coefficients
        both = self._apply(Z, np.column_stack([self.coefficients, slopes]))
        return both[:, 0], both[:, 1:]


def inverse_gram(gram: np.ndarray) -> np.ndarray:
    """A generalised inverse that does not depend on the scale of the columns."""
    scale = np.sqrt(np.diag(gram))
    scales = np.outer(*[np.where(scale > 0, scale, 1)] * 2)
    return np.linalg.pinv(gram / scales, 1e-12, hermitian=True) / scales


class Regression:
    """Of y on the polynomials of Z, at any degree up to `degree`."""

    def __init__(self, Z: np.ndarray, y: np.ndarray, degree: int) -> None:
        self.rows, self.dim, self.degree = len(y), Z.shape[1], degree
        table = powers(self.dim, degree)
        self._mean, self._variance = y.mean(), y.var()
        self._gram, self._moments = np.zeros((len(table), len(table))), np.zeros(len(table))
        for rows in row_blocks(len(y), len(table)):
            design = hermite_design(Z[rows], table)
            self._gram += design.T @ design / len(y)
            self._moments += (y[rows] - self._mean) @ design / len(y)

    def fit(self, degree: int | None = None) -> tuple[Polynomial, float]:
        """The polynomial and its mean squared residual."""
        degree = self.degree if degree is None else degree
        terms = count_terms(self.dim, degree)
        coefficients = inverse_gram(self._gram[:terms, :terms]) @ self._moments[:terms]
        risk = max(self._variance - coefficients @ self._moments[:terms], 1e-10 * self._variance)
        coefficients[0] += self._mean
        return Polynomial(degree, coefficients), float(risk)

    def best(self) -> tuple[Polynomial, float]:
        """The polynomial of least BIC, and that BIC. A linear one has a single direction, so several need degree 2."""
        fits = [self.fit(degree) for degree in range(1 if self.dim < 2 else 2, self.degree + 1)]
        scores = [self.rows * np.log(risk) + len(link.coefficients) * np.log(self.rows) for link, risk in fits]
        return fits[int(np.argmin(scores))][0], float(min(scores))
