"""Counts whose variance is their mean."""

from typing import Any

import numpy as np
from scipy.special import gammaln

from .._contract.family import Given, noise_shape
from .._core.families import poisson
from .counting import poisson_at
from .positive import Count, bounded_exp


class Poisson(Count):
    name = "poisson"

    def core(self) -> poisson.Poisson:
        return poisson.Poisson()

    def log_density(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        return given.weights * (y * predictor - bounded_exp(predictor) - gammaln(y + 1))

    def simulate(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        return poisson_at(rng.standard_normal(noise_shape(predictor, common)), bounded_exp(predictor))

    def zero_chance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        return np.exp(-bounded_exp(predictor))

    def variance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        return self.expected(predictor, given.parameters, "mean", None)

    def pin(self, y: np.ndarray, given: Given) -> tuple[Any, Any]:
        return np.log(np.maximum(y, 1)), given.weights * y
