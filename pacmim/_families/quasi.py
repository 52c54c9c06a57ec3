"""The mean alone: a binomial or Poisson log likelihood over a dispersion, which the search sets and all draws share.

The last three arguments are where the dispersion starts, whether it is learned, and whether the response is a whole
number of events. A density and simulations are of some distribution with the right mean and variance.
"""

from abc import abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit, gammaln, logit, xlogy

from .._contract.family import Family, Given, Outcome, noise_shape
from .._contract.inputs import Observations, Specification
from .._core.families import quasi
from .beta import require_proportions
from .binomial import LOGIT_VARIANCE
from .counting import are_whole, beta_draws, binomial_at, gamma_draws, gamma_sum, poisson_at
from .positive import Positive, bounded_exp, require_amounts

_TINY = 1e-9


class Quasi(Family):
    is_quasi = is_discrete = has_dispersion = True

    def core(self) -> quasi.Quasi:
        return quasi.Quasi(self.is_probability, *self.arguments[-3:-1])

    def traces(self, parameters: np.ndarray) -> dict[str, np.ndarray]:
        return {"dispersion": parameters[:, 0]}

    @property
    def is_whole(self) -> bool:
        return bool(self.arguments[-1])

    @abstractmethod
    def half_deviance(self, y: np.ndarray, predictor: np.ndarray) -> np.ndarray:
        """Of a row of weight 1."""

    @abstractmethod
    def log_peak(self, y: np.ndarray, size: np.ndarray) -> np.ndarray:
        """The chance of y where that is the mean, in so many trials or units of exposure."""

    def log_density(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        """Efron's (1986) double exponential family for whole numbers, and otherwise the count of scaled units."""
        dispersion = given.parameters[0, 0]
        size = given.weights / dispersion
        if self.is_whole:
            peak = self.log_peak(y, given.weights) - np.log(dispersion) / 2
        else:
            peak = self.log_peak(y, size) + np.log(size) * (y > 0) * (y < (1 if self.is_probability else np.inf))
        return peak - size * self.half_deviance(y, predictor)


class QuasiBinomial(Quasi):
    name, link, coefficient = "quasibinomial", "logit", "log odds ratio"
    is_probability = weights_are_trials = True
    noise_law = "variance = dispersion mean (1 - mean)"
    prior_variance = LOGIT_VARIANCE

    @classmethod
    def check(cls, outcome: Outcome) -> None:
        super().check(outcome)
        if len(outcome.levels) > 2:
            raise cls.refusal(outcome, f"have two classes, not {len(outcome.levels)}; 'multinomial' takes more")
        require_proportions(cls, outcome)

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Family:
        y, trials = data.y, np.ones(len(data.y)) if data.weights is None else data.weights
        mean, offset = np.average(y, weights=data.importance), 0 if data.offset is None else data.offset.mean()
        # The mean of one yes or no is all there is to say of it.
        is_learned = bool((y * (1 - y)).any() or (trials != 1).any())
        dispersion = np.average(trials * (y - mean) ** 2, weights=data.importance) / (mean * (1 - mean))
        is_whole = are_whole(trials) and are_whole(y * trials, 0.02) and (trials.max() > 1 or not is_learned)
        return cls((float(dispersion) if is_learned else 1.0, is_learned, bool(is_whole)), float(logit(mean) - offset))

    def expected(self, predictor: np.ndarray, parameters: np.ndarray, which: str, times: Any) -> np.ndarray:
        return expit(predictor)

    def variance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        return given.parameters * expit(predictor) * expit(-predictor) / given.weights

    def half_deviance(self, y: np.ndarray, predictor: np.ndarray) -> np.ndarray:
        return xlogy(y, y) + xlogy(1 - y, 1 - y) - y * predictor + np.logaddexp(0, predictor)

    def log_peak(self, y: np.ndarray, size: np.ndarray) -> np.ndarray:
        return gammaln(size + 1) + sum(xlogy(size * each, each) - gammaln(size * each + 1) for each in (y, 1 - y))

    def simulate(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        """A beta, or for whole numbers a beta-binomial."""
        shape, mean, trials = noise_shape(predictor, common), expit(predictor), given.weights
        share = (given.parameters - 1) / np.maximum(trials - 1, 1) if self.is_whole else given.parameters / trials
        if (share > 0).any():
            mean = beta_draws(mean, 1 / np.clip(share, _TINY, 0.99) - 1, rng, shape)
        return binomial_at(rng.standard_normal(shape), np.round(trials), mean) / trials if self.is_whole else mean

    def pin(self, y: np.ndarray, given: Given) -> tuple[Any, Any]:
        return logit(np.clip(y, _TINY, 1 - _TINY)), given.weights * y * (1 - y) / given.parameters


class QuasiPoisson(Quasi, Positive):
    name, coefficient = "quasipoisson", "log ratio of means"
    noise_law = "variance = dispersion mean"

    @classmethod
    def check(cls, outcome: Outcome) -> None:
        super().check(outcome)
        require_amounts(cls, outcome)

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Family:
        family = super().of(data, specification, columns)
        mean = np.exp(family.centre + (np.zeros(len(data.y)) if data.offset is None else data.offset))
        squares = (data.y - mean) ** 2 * (1 if data.weights is None else data.weights)
        dispersion = max(data.importance @ squares / (data.importance @ mean), _TINY * mean.mean())
        is_whole = data.weights is None and are_whole(data.y)
        return replace(family, arguments=(*family.arguments, float(dispersion), True, is_whole))

    def variance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        return given.parameters * self.expected(predictor, given.parameters, "mean", None) / given.weights

    def half_deviance(self, y: np.ndarray, predictor: np.ndarray) -> np.ndarray:
        return xlogy(y, y) - y - y * predictor + bounded_exp(predictor)

    def log_peak(self, y: np.ndarray, size: np.ndarray) -> np.ndarray:
        return xlogy(size * y, size * y) - size * y - gammaln(size * y + 1)

    def simulate(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        """A negative binomial or a binomial; or, for amounts, a Poisson number of exponential ones."""
        shape, mean, dispersion = noise_shape(predictor, common), bounded_exp(predictor), given.parameters[0, 0]
        if not self.is_whole:
            return mean * gamma_sum(2 * mean * given.weights / dispersion, 1.0, rng, shape)
        if dispersion < 1:
            trials = np.maximum(np.ceil(mean / (1 - dispersion)), 1)
            return binomial_at(rng.standard_normal(shape), trials, mean / trials)
        excess = max(dispersion - 1, _TINY)
        return poisson_at(rng.standard_normal(shape), excess * gamma_draws(mean / excess, rng, shape))

    def pin(self, y: np.ndarray, given: Given) -> tuple[Any, Any]:
        return np.log(np.where(y > 0, y, 1)), given.weights * y / given.parameters
