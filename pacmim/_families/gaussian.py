"""Gaussian noise. A Gibbs posterior's temperature fixes its standard deviation, which is then the one argument."""

from dataclasses import replace

import numpy as np

from .._contract.family import Family, Given
from .._contract.inputs import Observations, Specification
from .._core.families import gaussian
from .continuous import NormalMixture, log_normal
from .several import Several


class Gaussian(NormalMixture):
    name = "gaussian"
    is_gaussian = takes_lam = True

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Family:
        if data.y.ndim > 1:
            return Several.of(data, specification, columns)
        family = cls.standardising(data)
        if specification.lam is None:
            return family
        rows = len(data.y) if data.copies is None else data.copies.sum()
        return replace(
            family, arguments=(np.sqrt(rows / (2 * specification.lam * family.weight_scale)) / family.scale,)
        )

    def core(self) -> gaussian.Gaussian:
        return gaussian.Gaussian(*self.arguments)

    def log_noise_density(self, noise: np.ndarray, given: Given, widening: np.ndarray | float = 0.0) -> np.ndarray:
        return log_normal(noise, given.parameters**2 / given.weights + widening)

    def variance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        return (self.scale * given.parameters) ** 2 / given.weights

    def noise(self, given: Given, rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
        return given.parameters / np.sqrt(given.weights) * rng.standard_normal(shape)
