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
    matches_mean = False

    def core(self) -> negbinomial.NegativeBinomial:
        return negbinomial.NegativeBinomial()

    def traces(self, parameters: np.ndarray) -> dict[str, np.ndarray]:
        return {"dispersion": 1 / parameters[:, 0]}

    def log_density(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        size = given.parameters
        logit, ways = predictor - np.log(size), gammaln(y + size) - gammaln(size) - gammaln(y + 1)
        return given.weights * (ways + y * logit - (y + size) * np.logaddexp(0, logit))

    def simulate(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        shape, size = noise_shape(predictor, common), given.parameters
        return poisson_at(rng.standard_normal(shape), bounded_exp(predictor) * rng.gamma(size, 1 / size, shape))

    def pin(self, y: np.ndarray, given: Given) -> tuple[Any, Any]:
        return np.log(np.maximum(y, 1)), given.weights * y * given.parameters / (y + given.parameters)
