"""Counts with variance mean + mean^2 / size. The parameter is the size."""

from typing import Any

import numpy as np
from scipy.special import gammaln

from .._contract.family import Given, noise_shape
from .._core.families import negbinomial
from .counting import poisson_at
from .positive import Count, bounded_exp


class NegativeBinomial(Count):
    name = "negbinomial"
    has_dispersion, matches_mean = True, False
    noise_law = "variance = mean + dispersion mean^2"

    def core(self) -> negbinomial.NegativeBinomial:
        return negbinomial.NegativeBinomial()

    def traces(self, parameters: np.ndarray) -> dict[str, np.ndarray]:
        return {"dispersion": 1 / parameters[:, 0]}

    def log_density(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        return given.weights * log_negative_binomial(y, predictor, given.parameters)

    def simulate(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        return negative_binomial_draws(predictor, given.parameters, rng, noise_shape(predictor, common))

    def zero_chance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        return np.exp(log_chance_of_zero(predictor, given.parameters))

    def variance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        mean = self.expected(predictor, given.parameters, "mean", None)
        return mean + mean**2 / given.parameters

    def pin(self, y: np.ndarray, given: Given) -> tuple[Any, Any]:
        return np.log(np.maximum(y, 1)), given.weights * y * given.parameters / (y + given.parameters)


def log_negative_binomial(y: np.ndarray, log_mean: np.ndarray, size: np.ndarray) -> np.ndarray:
    counts, position = np.unique(y, return_inverse=True)
    logit, ways = log_mean - np.log(size), gammaln(counts + size) - gammaln(size) - gammaln(counts + 1)
    return ways[:, position] + y * logit - (y + size) * np.logaddexp(0, logit)


def log_chance_of_zero(log_mean: np.ndarray, size: np.ndarray) -> np.ndarray:
    return -size * np.log1p(bounded_exp(log_mean) / size)


def negative_binomial_draws(
    log_mean: np.ndarray, size: np.ndarray, rng: np.random.Generator, shape: tuple[int, int]
) -> np.ndarray:
    return poisson_at(rng.standard_normal(shape), bounded_exp(log_mean) * rng.gamma(size, 1 / size, shape))
