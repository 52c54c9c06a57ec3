"""Responses with many zeros, whose predictor has a log mean and a log odds. The two share their indices.

The parameter is the negative binomial's size, or the gamma's shape. Weights are powers of the likelihood.
"""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit, gammaincinv, gammaln, log_expit, logit

from .._contract.family import Family, Given, Outcome, noise_shape
from .._contract.inputs import Observations, Specification
from .._core.families import two_part
from .counting import are_whole, poisson_at
from .negbinomial import log_chance_of_zero, log_negative_binomial, negative_binomial_draws
from .positive import Count, Positive, bounded_exp, log_rate, require_amounts

_LEAST_EXTRA = 0.2  # of the zeros, that a search starts by taking to be extra


class TwoPart(Positive):
    coefficient = "log ratio"
    matches_mean = False
    has_atoms = has_dispersion = True
    offset_shares: ClassVar[Any] = (1, 1)
    prior_variance = 2  # between that of a log mean and that of a log odds

    @classmethod
    def require_both_parts(cls, outcome: Outcome) -> None:
        if outcome.values.min() > 0:
            raise cls.refusal(outcome, "have zeros, but has none; 'negbinomial' and 'gamma' need none")
        if len(np.unique(outcome.values)) < 3:
            raise cls.refusal(outcome, "have positive values that differ; 'binomial' models zero or not")

    @classmethod
    def centred(cls, data: Observations, log_mean: float, chance: float) -> Family:
        offset = 0 if data.offset is None else np.average(data.offset, weights=data.importance)
        centre = np.array([log_mean, logit(chance) - offset * cls.offset_shares[1]])
        return cls((float(data.y.max()),), centre)

    @abstractmethod
    def log_mean(self, predictor: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """Of the response, zeros included."""

    def expected(self, predictor: np.ndarray, parameters: np.ndarray, which: str, times: Any) -> np.ndarray:
        return super().expected(self.log_mean(predictor, parameters), parameters, which, times)

    def in_core_units(self, y: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return y, np.outer(self.offset_shares, offset) + self.centre[:, None]

    def mixing(self, earlier: np.ndarray) -> np.ndarray:
        return np.broadcast_to(np.eye(2), (len(earlier), 2, 2))

    def traces(self, parameters: np.ndarray) -> dict[str, np.ndarray]:
        return {"dispersion": 1 / parameters[:, 0]}


class Hurdle(TwoPart):
    """Zero or not, and then a negative binomial that is truncated at 0."""

    name, parts = "hurdle", ("count", "any")
    is_discrete = True
    noise_law = "positive counts are a truncated negative binomial"

    @classmethod
    def check(cls, outcome: Outcome) -> None:
        super().check(outcome)
        require_amounts(cls, outcome)
        cls.require_both_parts(outcome)

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Family:
        chance = float(np.average(data.y > 0, weights=data.importance))
        if are_whole(data.y):
            return cls.centred(data, log_rate(data, data.y - (data.y > 0)) - np.log(chance), chance)
        if data.offset is None:
            return GammaHurdle.centred(data, log_rate(data, data.y) - np.log(chance), chance)
        return ExposedGammaHurdle.centred(data, log_rate(data, data.y), chance)

    def core(self) -> two_part.TwoPart:
        return two_part.CountHurdle()

    def log_positive_mean(self, predictor: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        return _floored(predictor) - np.log(_chance_of_any(predictor, parameters))

    def log_positive_density(self, y: np.ndarray, predictor: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        return log_negative_binomial(y, _floored(predictor), parameters) - np.log(_chance_of_any(predictor, parameters))

    def positive_square(self, predictor: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """The mean of the positive responses' squares, over their mean."""
        return 1 + bounded_exp(predictor[..., 0]) * (1 + 1 / parameters)

    def positive_draws(
        self, predictor: np.ndarray, size: np.ndarray, rng: np.random.Generator, shape: tuple[int, int]
    ) -> np.ndarray:
        """The time of the first event in a unit of time, given that there is one; then the events after it."""
        scale = bounded_exp(_floored(predictor)) / size
        growth = np.expm1(-np.log1p(-rng.random(shape) * _chance_of_any(predictor, size)) / size)
        rate = rng.gamma(size + 1, 1, shape) * np.maximum(scale - growth, 0) / (1 + growth)
        return 1 + poisson_at(rng.standard_normal(shape), rate)

    def log_mean(self, predictor: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        return log_expit(predictor[..., 1]) + self.log_positive_mean(predictor, parameters)

    def zero_chance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        return expit(-predictor[..., 1])

    def variance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        mean = self.expected(predictor, given.parameters, "mean", None)
        return mean * (self.positive_square(predictor, given.parameters) - mean)

    def log_density(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        result, some = log_expit(np.where(y > 0, 1, -1) * predictor[..., 1]), y > 0
        result[:, some] += self.log_positive_density(y[some], predictor[:, some], given.parameters)
        return given.weights * result

    def simulate(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        shape = noise_shape(predictor, common)
        is_positive = rng.random(shape) < expit(predictor[..., 1])
        return is_positive * self.positive_draws(predictor, given.parameters, rng, shape)


class GammaHurdle(Hurdle):
    """Zero or not, and then a gamma."""

    name, parts = "gamma hurdle", ("amount", "any")
    is_chosen_by_name = is_discrete = False
    noise_law = "positive amounts are gamma, with variance dispersion mean^2"

    def core(self) -> two_part.TwoPart:
        return two_part.GammaHurdle(False)

    def log_positive_mean(self, predictor: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        return predictor[..., 0]

    def log_positive_density(self, y: np.ndarray, predictor: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        log_ratio = np.log(y) - self.log_positive_mean(predictor, parameters)
        return parameters * (np.log(parameters) + log_ratio - bounded_exp(log_ratio)) - gammaln(parameters) - np.log(y)

    def positive_square(self, predictor: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        return bounded_exp(self.log_positive_mean(predictor, parameters)) * (1 + 1 / parameters)

    def positive_draws(
        self, predictor: np.ndarray, size: np.ndarray, rng: np.random.Generator, shape: tuple[int, int]
    ) -> np.ndarray:
        unit = gammaincinv(size, rng.random(shape)) if shape[1] == 1 else rng.gamma(size, 1, shape)
        return np.maximum(bounded_exp(self.log_positive_mean(predictor, size)) * unit / size, 1e-300)


class ExposedGammaHurdle(GammaHurdle):
    """With an offset the first column is the log of the overall mean (Smith and others, 2014).

    So the mean is in proportion to the exposure: through the chance of any amount while that is small, and through
    the amount once it is not.
    """

    name, parts = "exposed gamma hurdle", ("mean", "any")

    @property
    def title(self) -> str:
        return GammaHurdle.name

    def core(self) -> two_part.TwoPart:
        return two_part.GammaHurdle(True)

    def log_positive_mean(self, predictor: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        return predictor[..., 0] - log_expit(predictor[..., 1])


class ZeroInflated(TwoPart, Count):
    """A negative binomial with extra zeros. An offset is the count's alone."""

    name, parts, offset_shares = "zeroinflated", ("count", "extra zero"), (1, 0)
    noise_law = "counts have variance mean + dispersion mean^2, beside the extra zeros"

    @classmethod
    def check(cls, outcome: Outcome) -> None:
        super().check(outcome)
        cls.require_both_parts(outcome)

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Family:
        zeros, mean = (np.average(each, weights=data.importance) for each in (data.y == 0, data.y))
        extra = max(zeros - (1 - zeros) / (mean / (1 - zeros) - 1), _LEAST_EXTRA * zeros)  # beside a geometric count
        return cls.centred(data, log_rate(data, data.y) - np.log1p(-extra), extra)

    def core(self) -> two_part.TwoPart:
        return two_part.ZeroInflated()

    def log_mean(self, predictor: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        return predictor[..., 0] + log_expit(-predictor[..., 1])

    def zero_chance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        return 1 - expit(-predictor[..., 1]) * _chance_of_any(predictor, given.parameters)

    def variance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        excess = bounded_exp(predictor[..., 0]) * (1 / given.parameters + expit(predictor[..., 1]))
        return self.expected(predictor, given.parameters, "mean", None) * (1 + excess)

    def log_density(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        result = log_expit(-predictor[..., 1]) + log_negative_binomial(y, predictor[..., 0], given.parameters)
        result[:, y == 0] = np.logaddexp(result[:, y == 0], log_expit(predictor[:, y == 0, 1]))
        return given.weights * result

    def simulate(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        shape = noise_shape(predictor, common)
        is_counted = rng.random(shape) >= expit(predictor[..., 1])
        return is_counted * negative_binomial_draws(predictor[..., 0], given.parameters, rng, shape)


def _floored(predictor: np.ndarray) -> np.ndarray:
    """The count's log mean, clear of underflow."""
    return np.maximum(predictor[..., 0], -300)


def _chance_of_any(predictor: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Under the negative binomial."""
    return -np.expm1(log_chance_of_zero(_floored(predictor), size))
