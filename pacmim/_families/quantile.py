"""The pinball loss, as the asymmetric Laplace density. The one argument is the quantile."""

import numpy as np

from .._contract.family import Family, Given
from .._contract.inputs import Observations, Specification
from .._core.families import quantile
from .continuous import Continuous


class Pinball(Continuous):
    name = mean = "quantile"
    is_chosen_by_name = has_noise_model = False

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Family:
        return cls.standardising(data, specification.quantile)

    @property
    def title(self) -> str:
        return f"quantile {self.arguments[0]:g}"

    def core(self) -> quantile.Quantile:
        return quantile.Quantile(*self.arguments)

    def rough_sd(self, parameters: np.ndarray) -> np.ndarray:
        return parameters / (self.arguments[0] * (1 - self.arguments[0]))

    def log_noise_density(self, noise: np.ndarray, given: Given) -> np.ndarray:
        q, scale = self.arguments[0], given.parameters / np.sqrt(given.weights)
        return np.log(q * (1 - q) / scale) - noise * (q - (noise < 0)) / scale

    def noise(self, given: Given, rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
        q, (up, down) = self.arguments[0], rng.exponential(size=(2, *shape))
        return given.parameters / np.sqrt(given.weights) * (up / q - down / (1 - q))
