"""Positive amounts with variance mean^2 / (shape * weight). The parameter is the shape."""

from typing import Any

import numpy as np
from scipy.special import gammaincinv, gammaln

from .._contract.family import Given, Outcome, noise_shape
from .._core.families import gamma
from .positive import Positive, bounded_exp


class Gamma(Positive):
    name, coefficient = "gamma", "log ratio of means"
    has_dispersion, matches_mean = True, False
    noise_law = "variance = dispersion mean^2"

    @classmethod
    def check(cls, outcome: Outcome) -> None:
        super().check(outcome)
        if count := np.count_nonzero(outcome.values <= 0):
            raise cls.refusal(outcome, f"be positive, but is 0 or negative in {count} of its rows")

    def core(self) -> gamma.Gamma:
        return gamma.Gamma()

    def traces(self, parameters: np.ndarray) -> dict[str, np.ndarray]:
        return {"dispersion": self.weight_scale / parameters[:, 0]}

    def log_density(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        shape, log_ratio = _shapes(given), np.log(y) - predictor
        return shape * (np.log(shape) + log_ratio - bounded_exp(log_ratio)) - gammaln(shape) - np.log(y)

    def simulate(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        shape, size = _shapes(given), noise_shape(predictor, common)
        return (
            bounded_exp(predictor)
            / shape
            * (gammaincinv(shape, rng.random(size)) if common else rng.gamma(shape, 1, size))
        )

    def variance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        return self.expected(predictor, given.parameters, "mean", None) ** 2 / _shapes(given)

    def pin(self, y: np.ndarray, given: Given) -> tuple[Any, Any]:
        return np.log(y), _shapes(given)


def _shapes(given: Given) -> np.ndarray:
    """Draws by rows, where one row stands for all if they weigh the same."""
    return given.parameters * (given.weights if np.ptp(given.weights) else given.weights[:1])
