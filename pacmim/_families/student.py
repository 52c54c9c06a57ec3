"""Student's t noise. Parameters: scale, degrees of freedom."""

import numpy as np
from scipy.special import gammaln

from .._contract.family import Given
from .._core.families import student
from .continuous import Continuous


class Student(Continuous):
    name = "student"
    matches_mean = False

    def core(self) -> student.Student:
        return student.Student()

    def traces(self, parameters: np.ndarray) -> dict[str, np.ndarray]:
        return {"df": parameters[:, 1]}

    def log_noise_density(self, noise: np.ndarray, given: Given) -> np.ndarray:
        df = given.parameters[:, 1:]
        spread = df * given.parameters[:, :1] ** 2 / given.weights
        constant = gammaln((df + 1) / 2) - gammaln(df / 2) - 0.5 * np.log(np.pi * spread)
        return constant - (df + 1) / 2 * np.log1p(noise**2 / spread)

    def variance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        scale, df = given.parameters.T[..., None]
        return (self.scale * scale) ** 2 * df / (df - 2) / given.weights

    def noise(self, given: Given, rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
        return given.parameters[:, :1] / np.sqrt(given.weights) * rng.standard_t(given.parameters[:, 1:], shape)
