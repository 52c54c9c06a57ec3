"""Every family on the toy problem, with an independent simulator of its prior."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import helmert

from core import toy
from pacmim._contract.family import FAMILIES, Family, Given
from pacmim._core.families import mixture

ONES, TRIALS, ENDS = np.ones(14), 1.0 + np.arange(14) % 3, 0.4 + np.arange(14) % 5  # censoring times
CLOCK = 1.0, 1.0, 0.0, 1e-9, np.array([0.3, 0.7, 1.5, 4])
ROUNDED = *CLOCK, np.array([[1e-9, 0.3], [0.4, 0.7], [0.7, 1.4], [1.5, 2.4]]), 0, 0.5  # no span holds a censoring time


@dataclass(frozen=True)
class Case:
    family: Family  # in the core's units
    prior: Callable  # (rng, whether there is a level) -> the parameters
    weight: np.ndarray | None = None  # if the toy's will not do
    outputs: int = 1

    def problem(self, **options):
        """Where the sampler approximates, the signal is weaker, so that it can."""
        is_approximate = self.family.core().is_approximate
        problem = toy.problem(outputs=self.outputs, strength=0.4 if is_approximate else 1, **options)
        if is_approximate:  # these read y when they are bound, some as an index; 1 is a class, a count and a time
            problem = toy.with_response(problem, y=ONES.copy())
        if self.outputs > 1 and self.family.is_continuous:
            fixed = np.vstack([problem.columns.fixed, np.zeros((self.outputs - 1, 14))])
            problem = replace(problem, columns=replace(problem.columns, fixed=fixed))
            problem = toy.with_response(problem, y=np.zeros((self.outputs, 14)))
        return problem if self.weight is None else toy.with_response(problem, weight=self.weight)

    def seen(self, problem, draw, fitted):
        """The predictor and the conditions, as the Python family takes them. `fitted` has no earlier responses."""
        earlier = draw.coefficients[2 : len(problem.columns.fixed)].T[None]
        mixing = self.family.mixing(earlier)
        given = Given(self.family.parameters(draw.family, mixing), problem.response.weight, toy.features(problem))
        return (fitted if mixing is None else (mixing @ fitted).mT), given

    def simulate(self, problem, draw, fitted, rng):
        """The response as the user has it."""
        [y] = self.family.simulate(*self.seen(problem, draw, fitted), rng, False)
        return np.column_stack([np.minimum(y, ENDS), y < ENDS]) if self.family.is_censored else y

    def advice(self, problem, draw, y):
        """Rough curvatures. They may depend on the response, but not on the model."""
        weight = problem.response.weight
        if self.outputs > 1:
            return np.append(1, weight[:, None, None] * np.array([[0.3, 0.05], [0.05, 0.25]]))
        given = Given(np.full(draw.family.shape, 4), weight, None)
        return np.append(1, np.ravel(0.5 * weight + self.family.pin(y, given)[1]))


def learned_prior(rng, has_level, beside_growth=0.1):
    priors = mixture.TAIL_PROBS, mixture.SKEW_PROBS, mixture.OUTLIER_PROBS
    further = 0.3 * (beside_growth if has_level else 1)
    count, features, slopes = min(rng.geometric(1 - further) - 1, 10), np.zeros(10), np.zeros(10)
    features[:count], slopes[:count] = rng.permutation(10)[:count], rng.normal(0, 0.4, count)
    growth = rng.normal(0, [0.5, 0.2]) * has_level
    return [
        toy.prior_sd(rng),
        *(rng.choice(len(distribution), p=distribution) for distribution in priors),
        count,
        *features,
        *slopes,
        *growth,
    ]


def _cuts(rng, _):
    return [-rng.exponential(2), 0, *rng.exponential(2, 2).cumsum()]


def _nothing(rng, _):
    return []


CASES = {
    "gaussian": Case(FAMILIES["gaussian"](), lambda rng, _: [toy.prior_sd(rng)]),
    "several": Case(
        FAMILIES["several"]((), np.zeros(3), np.ones(3)), lambda rng, _: [toy.prior_sd(rng) for _ in "abc"], None, 3
    ),
    "learned": Case(FAMILIES["auto"]((8, 5)), learned_prior),
    "student": Case(FAMILIES["student"](), lambda rng, _: [toy.prior_sd(rng), 2 + rng.exponential(10)]),
    "quantile": Case(FAMILIES["quantile"]((0.8,)), lambda rng, _: [0.4]),
    "binomial": Case(FAMILIES["binomial"]((True,)), _nothing, TRIALS),
    "smooth binomial": Case(FAMILIES["binomial"]((False,)), _nothing, 3 * TRIALS),
    "poisson": Case(FAMILIES["poisson"](), _nothing, ONES),
    "negbinomial": Case(FAMILIES["negbinomial"](), lambda rng, _: [rng.lognormal(1.5, 1.5)], ONES),
    "gamma": Case(FAMILIES["gamma"](), lambda rng, _: [rng.lognormal(1.5, 2)], TRIALS),
    "ordinal": Case(FAMILIES["ordinal"]((1, -1, 0, 1, 2)), _cuts, ONES),
    "multinomial": Case(FAMILIES["multinomial"]((helmert(3).T,), np.zeros(2)), _nothing, ONES, 2),
    "weibull": Case(FAMILIES["weibull"](CLOCK), lambda rng, _: [rng.lognormal()], ONES),
    "cox": Case(FAMILIES["cox"](CLOCK), lambda rng, _: [rng.exponential(0.2), *rng.normal(size=3)], ONES),
    "rounded weibull": Case(FAMILIES["weibull"](ROUNDED), lambda rng, _: [rng.lognormal()], ONES),
    "rounded cox": Case(FAMILIES["cox"](ROUNDED), lambda rng, _: [rng.exponential(0.2), *rng.normal(size=4)], ONES),
}
