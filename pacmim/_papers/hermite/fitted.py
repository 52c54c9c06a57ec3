"""An estimate in the user's units, with a link for prediction: the plain data that a stored fit holds."""

from dataclasses import dataclass

import numpy as np

from .covariates import ColumnMoments
from .least_squares import Estimate, transform_covariance
from .passes import Coordinates
from .polynomial import Polynomial, Regression, highest_degree


@dataclass(frozen=True)
class HermiteFit:
    algorithm: str
    gradient: str
    degree: int
    warnings: list[str]
    centre: np.ndarray  # (p,)
    column_sd: np.ndarray  # (p,)
    weights: np.ndarray  # (p, dim): an index is (X - centre) @ weights, with variance 1
    covariance: np.ndarray | None  # of the weights per standard deviation, index after index
    link_degree: int
    link_coefficients: np.ndarray
    index_range: np.ndarray  # (2, dim), in training
    response_range: np.ndarray  # (2,)

    @classmethod
    def of(
        cls,
        estimate: Estimate,
        x: Coordinates,
        y: np.ndarray,
        moments: ColumnMoments,
        algorithm: str,
        gradient: str,
        warnings: list[str],
    ) -> "HermiteFit":
        weights = x.to_columns(estimate.directions)
        Z, dim = Coordinates(x.X, moments.mean).project(weights), weights.shape[1]
        if not (np.isfinite(Z).all() and Z.std(axis=0).all()):
            raise ValueError(f"{algorithm!r} found no direction: its gradient is zero or overflows on these data")
        loadings = weights * moments.sd[:, None]
        factors = np.sign(loadings[np.abs(loadings).argmax(axis=0), np.arange(dim)]) / Z.std(axis=0)
        Z *= factors
        covariance = estimate.covariance
        if covariance is not None:
            covariance = transform_covariance(covariance, moments.sd[:, None] * x.to_columns(np.eye(x.width)), dim)
            covariance *= np.outer(*[factors.repeat(len(weights))] * 2)
        if algorithm == "opt1":
            link = Regression(Z, y, estimate.degree).fit()[0]
        else:
            link = Regression(Z, y, highest_degree(dim, len(y))).best()[0]
        return cls(
            algorithm,
            gradient,
            estimate.degree,
            warnings,
            moments.mean,
            moments.sd,
            weights * factors,
            covariance,
            link.degree,
            link.coefficients,
            np.array([Z.min(axis=0), Z.max(axis=0)]),
            np.array([y.min(), y.max()]),
        )

    def indices(self, X: np.ndarray) -> np.ndarray:
        return Coordinates(X, self.centre).project(self.weights) if len(X) else np.empty((0, self.weights.shape[1]))

    def link(self, Z: np.ndarray) -> np.ndarray:
        """Polynomials explode outside the data, so the indices and the values are held to their training ranges."""
        values = Polynomial(self.link_degree, self.link_coefficients)(np.clip(Z, *self.index_range))
        return np.clip(values, *self.response_range)
