"""A Poisson number of gamma amounts: zeros and positive amounts under one log link.

The arguments are the largest response; the mean one, in units of which `_core.families.tweedie` states the
parameters; and where those start.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from .._contract.family import Family, Given, Outcome, noise_shape
from .._contract.inputs import Observations, Specification
from .._contract.unseen import log_mean_over
from .._core.families import tweedie
from .counting import gamma_sum
from .positive import Positive, bounded_exp, require_amounts

_FIRST_POWER = 1.5


class Tweedie(Positive):
    name, coefficient = "tweedie", "log ratio of means"
    matches_mean = False
    has_atoms = has_dispersion = may_be_tempered = True
    noise_law = "variance = dispersion mean^power"

    @classmethod
    def check(cls, outcome: Outcome) -> None:
        super().check(outcome)
        require_amounts(cls, outcome)

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Family:
        family, unit = super().of(data, specification, columns), float(np.average(data.y, weights=data.importance))
        zeros, variance = (
            np.average(each, weights=data.importance) for each in (data.y == 0, (data.y / unit - 1) ** 2)
        )
        amount = -1 / np.log(zeros) if zeros else variance * (2 - _FIRST_POWER)
        return replace(family, arguments=(*family.arguments, unit, float(amount), _FIRST_POWER))

    def core(self) -> tweedie.Tweedie:
        return tweedie.Tweedie(*self.arguments[2:])

    @property
    def unit(self) -> float:
        return float(self.arguments[1])

    def in_core_units(self, y: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return y / self.unit, (offset + self.centre - np.log(self.unit))[None]

    def traces(self, parameters: np.ndarray) -> dict[str, np.ndarray]:
        amount, power = parameters.T
        return {"dispersion": self.weight_scale * amount / (2 - power) * self.unit ** (2 - power), "power": power}

    def _events(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        """The mean number of amounts."""
        amount, power = given.parameters.T[..., None]
        return given.weights * bounded_exp((2 - power) * (predictor - np.log(self.unit))) / amount

    def zero_chance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        return np.exp(-self._events(predictor, given))

    def variance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        mean = self.expected(predictor, given.parameters, "mean", None)
        amount, power = given.parameters.T[..., None]
        return amount / (2 - power) * self.unit**2 * (mean / self.unit) ** power / given.weights

    def _log_kernel(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        return -self._events(predictor, given) * (1 + _shape(given) * y * bounded_exp(-predictor))

    def _log_series(self, y: np.ndarray, given: Given) -> np.ndarray:
        weights = np.asarray(given.weights, float)
        return tweedie.log_series(given.parameters, y / self.unit, weights) - np.log(np.where(y > 0, y, 1))

    def log_density(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        return self._log_kernel(y, predictor, given) + self._log_series(y, given)

    def log_marginal(self, y: np.ndarray, predictor: np.ndarray, given: Given, spread: np.ndarray) -> np.ndarray:
        """The series is dear, and the effect does not change it."""
        peak, precision = self.pin(y, given)
        kernel = log_mean_over(
            lambda by: self._log_kernel(y, predictor + by, given), spread, peak - predictor, precision
        )
        return kernel + self._log_series(y, given)

    def simulate(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        events = self._events(predictor, given)
        return bounded_exp(predictor) * gamma_sum(events, _shape(given), rng, noise_shape(predictor, common))

    def pin(self, y: np.ndarray, given: Given) -> tuple[Any, Any]:
        peak = np.log(np.where(y > 0, y, self.unit))
        return peak, (y > 0) * self._events(peak, given) * (2 - given.parameters[:, 1:])


def _shape(given: Given) -> np.ndarray:
    """Of one amount's gamma distribution."""
    power = given.parameters[:, 1:]
    return (2 - power) / (power - 1)
