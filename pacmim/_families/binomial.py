"""A proportion of successes, with the trials as weights and the logit link.

The one argument says whether the sampler uses Polya-Gamma variables; fits of format 1 lack it, and did.
"""

from typing import Any

import numpy as np
from scipy.special import expit, gammaln, logit

from .._contract.family import Family, Given, Outcome, noise_shape
from .._contract.inputs import Observations, Specification
from .._core.families import binomial
from .counting import are_whole, binomial_at

_RARE = 0.05
LOGIT_VARIANCE = 6  # stands for the response's variance: about that of the latent logistic variable, with signal


class Binomial(Family):
    name, link, coefficient, mean = "binomial", "logit", "log odds ratio", "probability"
    is_discrete = is_probability = weights_are_trials = True
    prior_variance = LOGIT_VARIANCE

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
        return cls((bool(is_augmented),), float(logit(chance) - offset))

    def core(self) -> binomial.Binomial:
        return binomial.Binomial(*self.arguments or [True])

    def expected(self, predictor: np.ndarray, parameters: np.ndarray, which: str, times: Any) -> np.ndarray:
        return expit(predictor)

    def log_density(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        trials = given.weights
        ways = gammaln(trials + 1) - gammaln(y * trials + 1) - gammaln((1 - y) * trials + 1)
        return ways + trials * (y * predictor - np.logaddexp(0, predictor))

    def simulate(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        score, trials = rng.standard_normal(noise_shape(predictor, common)), np.round(given.weights)
        return binomial_at(score, trials, expit(predictor)) / given.weights

    def pin(self, y: np.ndarray, given: Given) -> tuple[Any, Any]:
        return logit(np.clip(y, 1e-9, 1 - 1e-9)), given.weights * y * (1 - y)
