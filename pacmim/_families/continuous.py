"""What the families share whose response is the predictor plus noise."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np

from .._contract.family import Family, Given, noise_shape
from .._contract.inputs import Observations, Specification


class Continuous(Family):
    """The core sees the response standardised. Its first parameter is the noise's scale."""

    is_continuous = has_dispersion = True

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Family:
        return cls.standardising(data)

    @classmethod
    def standardising(cls, data: Observations, *arguments: float) -> Self:
        return cls(arguments, *location_and_scale(data.y, data), data.mean_weight)

    @abstractmethod
    def log_noise_density(self, noise: np.ndarray, given: Given) -> np.ndarray:
        """In the core's units."""

    @abstractmethod
    def noise(self, given: Given, rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
        """In the core's units, from random numbers of this shape."""

    def log_density(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        return self.log_noise_density((y - predictor) / self.scale, given) - np.log(self.scale)

    def simulate(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        return predictor + self.scale * self.noise(given, rng, noise_shape(predictor, common))

    def pin(self, y: np.ndarray, given: Given) -> tuple[Any, Any]:
        return y, given.weights / (self.scale * self.rough_sd(given.parameters)) ** 2

    def rough_sd(self, parameters: np.ndarray) -> np.ndarray:
        return parameters[:, :1]

    def in_core_units(self, y: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (y - (self.centre + offset)) / self.scale, np.zeros((1, len(y)))


class NormalMixture(Continuous):
    """Noise that is a mixture of Gaussians, from which a Gaussian effect integrates out exactly."""

    @abstractmethod
    def log_noise_density(self, noise: np.ndarray, given: Given, widening: np.ndarray | float = 0.0) -> np.ndarray:
        """`widening` is the variance of such an effect."""

    def log_marginal(self, y: np.ndarray, predictor: np.ndarray, given: Given, spread: np.ndarray) -> np.ndarray:
        noise = (y - predictor) / self.scale
        return self.log_noise_density(noise, given, (spread / self.scale) ** 2) - np.log(self.scale)


def log_normal(value: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return -0.5 * (np.log(2 * np.pi * variance) + value**2 / variance)


def location_and_scale(y: np.ndarray, data: Observations) -> tuple[float, float]:
    """Of the response less its offset, with far values drawn in, and each row counted by its weight."""
    rest = y if data.offset is None else y - data.offset
    low, high = np.quantile(rest, [0.05, 0.95])
    tame = np.clip(rest, 2 * low - high, 2 * high - low) if high > low else rest
    weights = np.minimum(data.importance, np.quantile(data.importance, 0.75))
    centre = np.average(tame, weights=weights)
    return float(centre), float(np.average((tame - centre) ** 2, weights=weights) ** 0.5 or y.std())
