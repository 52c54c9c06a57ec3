"""A proportion of successes, with the trials as weights.

The one argument says whether the sampler uses Polya-Gamma variables; fits of format 1 lack it, and did.
"""

from typing import Any

import numpy as np
from scipy.special import gammaln

from .._contract.family import Family, Given, Outcome, noise_shape
from .._contract.inputs import Observations, Specification
from .._core.families import binomial
from .._core.families.smooth import Smooth
from .counting import are_whole, binomial_at
from .links import LINKS

_RARE = 0.05
LOGIT_VARIANCE = 6  # stands for the response's variance: about that of the latent logistic variable, with signal


class Binomial(Family):
    name, link, coefficient, mean = "binomial", "logit", "log odds ratio", "probability"
    is_discrete = is_probability = weights_are_trials = True
    prior_variance, other_links = LOGIT_VARIANCE, ("probit", "cloglog")

    @classmethod
    def check(cls, outcome: Outcome) -> None:
        super().check(outcome)
        y, trials = outcome.values, np.ones(1) if outcome.weights is None else outcome.weights
        if len(outcome.levels) > 2:
            raise cls.refusal(outcome, f"have two classes, not {len(outcome.levels)}; 'multinomial' takes more")
        if y.min() < 0 or y.max() > 1 or not are_whole(trials) or not are_whole(y * trials, 0.02):
            raise cls.refusal(outcome, "be 0 or 1, or a proportion with its trials as weights")

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Family:
        offset = 0 if data.offset is None else data.offset.mean()
        chance = np.average(data.y, weights=data.importance)
        is_augmented = np.average(data.y * (1 - data.y), weights=data.importance) == 0 and _RARE < chance < 1 - _RARE
        kind = {"probit": Probit, "cloglog": Cloglog}.get(specification.link or "", cls)
        return kind((bool(is_augmented),), float(LINKS[kind.link].quantile(chance) - offset))

    def core(self) -> Smooth:
        return binomial.Binomial(*self.arguments or [True])

    def expected(self, predictor: np.ndarray, parameters: np.ndarray, which: str, times: Any) -> np.ndarray:
        return LINKS[self.link].below(predictor)

    def zero_chance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        return np.exp(given.weights * LINKS[self.link].log_above(predictor))

    def variance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        chance = LINKS[self.link].below(predictor)
        return chance * (1 - chance) / given.weights

    def log_trial(self, y: np.ndarray, predictor: np.ndarray) -> np.ndarray:
        """The mean log likelihood of a row's trials."""
        return y * predictor - np.logaddexp(0, predictor)

    def log_density(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        trials = given.weights
        ways = gammaln(trials + 1) - gammaln(y * trials + 1) - gammaln((1 - y) * trials + 1)
        return ways + trials * self.log_trial(y, predictor)

    def simulate(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        score, trials = rng.standard_normal(noise_shape(predictor, common)), np.round(given.weights)
        return binomial_at(score, trials, LINKS[self.link].below(predictor)) / given.weights

    def pin(self, y: np.ndarray, given: Given) -> tuple[Any, Any]:
        return LINKS[self.link].quantile(np.clip(y, 1e-9, 1 - 1e-9)), given.weights * y * (1 - y)


class Probit(Binomial):
    name, link, coefficient = "binomial, probit link", "probit", "probit coefficient"
    is_chosen_by_name = False

    def core(self) -> Smooth:
        return binomial.LinkedBinomial(LINKS[self.link].code)

    def log_trial(self, y: np.ndarray, predictor: np.ndarray) -> np.ndarray:
        return y * LINKS[self.link].log_below(predictor) + (1 - y) * LINKS[self.link].log_above(predictor)

    def pin(self, y: np.ndarray, given: Given) -> tuple[Any, Any]:
        peak, precision = super().pin(y, given)
        chance, below = np.clip(y, 1e-9, 1 - 1e-9), LINKS[self.link].below
        steepness = (below(peak + 1e-3) - below(peak - 1e-3)) / (2e-3 * chance * (1 - chance))  # against the logit's
        return peak, precision * steepness**2


class Cloglog(Probit):
    name, link, coefficient = "binomial, cloglog link", "cloglog", "log hazard ratio"
