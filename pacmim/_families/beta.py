"""Proportions, by the ordered beta that `_core.families.beta` states.

The arguments say whether the response reaches 0 and whether it reaches 1, and then where the parameters start.
"""

from typing import Any

import numpy as np
from scipy.special import betaln, expit, log_expit, logit

from .._contract.family import Family, Given, Outcome, noise_shape
from .._contract.inputs import Observations, Specification
from .._core.families import beta
from .counting import beta_draws

_EDGE = 1e-12  # a value that is between 0 and 1 is simulated at least so far from both


class Beta(Family):
    name, link, coefficient = "beta", "logit", "log odds ratio"
    is_probability = has_atoms = has_dispersion = True
    matches_mean = False
    noise_law = "between 0 and 1, variance = mean (1 - mean) / (1 + precision)"
    prior_variance = 2

    @classmethod
    def check(cls, outcome: Outcome) -> None:
        super().check(outcome)
        require_proportions(cls, outcome)
        if outcome.levels or len(np.unique(outcome.values[(outcome.values > 0) & (outcome.values < 1)])) < 2:
            raise cls.refusal(outcome, "have several values between 0 and 1; 'binomial' models yes or no")

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Family:
        y, weights, offset = data.y, data.importance, 0 if data.offset is None else data.offset.mean()
        zeros, ones = (np.average(y == end, weights=weights) for end in (0, 1))
        between = weights * (y > 0) * (y < 1)
        mean = np.average(y, weights=between)
        precision = max(mean * (1 - mean) / np.average((y - mean) ** 2, weights=between) - 1, 0.1)
        cuts = np.where([zeros, ones], logit(mean) + logit([zeros, 1 - ones]), 0).tolist()
        arguments = bool(zeros), bool(ones), float(precision), *cuts
        return cls(arguments, float(logit(mean) - offset), weight_scale=data.mean_weight)

    def core(self) -> beta.Beta:
        return beta.Beta(self.arguments[0], self.arguments[1], self.arguments[2:])

    def traces(self, parameters: np.ndarray) -> dict[str, np.ndarray]:
        cuts = {f"cut at {end}": parameters[:, 1 + end] for end in (0, 1) if self.arguments[end]}
        return {"precision": parameters[:, 0] / self.weight_scale} | cuts

    def _cuts(self, parameters: np.ndarray) -> np.ndarray:
        """Each as a column of draws."""
        return np.where(self.arguments[:2], parameters[:, 1:], [-np.inf, np.inf]).T[..., None]

    def _ends(self, predictor: np.ndarray, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chances of 0 and of 1."""
        low, high = self._cuts(parameters)
        return expit(low - predictor), expit(predictor - high)

    def expected(self, predictor: np.ndarray, parameters: np.ndarray, which: str, times: Any) -> np.ndarray:
        zero, one = self._ends(predictor, parameters)
        return one + (1 - zero - one) * expit(predictor)

    def zero_chance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        return self._ends(predictor, given.parameters)[0]

    def variance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        (zero, one), mean = self._ends(predictor, given.parameters), expit(predictor)
        square = mean * (mean + (1 - mean) / (1 + _precisions(given)))
        return one + (1 - zero - one) * square - (one + (1 - zero - one) * mean) ** 2

    def log_density(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        (low, high), inner = self._cuts(given.parameters), np.where((y > 0) & (y < 1), y, 0.5)
        a, b = (_precisions(given) * expit(side * np.clip(predictor, -200, 200)) for side in (1, -1))
        between = log_expit(high - predictor) + log_expit(predictor - low) + np.log(-np.expm1(low - high))
        between += (a - 1) * np.log(inner) + (b - 1) * np.log1p(-inner) - betaln(a, b)
        return np.select([y == 0, y == 1], [log_expit(low - predictor), log_expit(predictor - high)], between)

    def simulate(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        (zero, one), shape = self._ends(predictor, given.parameters), noise_shape(predictor, common)
        between = np.clip(beta_draws(expit(predictor), _precisions(given), rng, shape), _EDGE, 1 - _EDGE)
        place = rng.random(shape)
        return np.select([place < zero, place > 1 - one], [0, 1], between)

    def pin(self, y: np.ndarray, given: Given) -> tuple[Any, Any]:
        return logit(np.clip(y, 1e-9, 1 - 1e-9)), (1 + _precisions(given)) * y * (1 - y)


def _precisions(given: Given) -> np.ndarray:
    return given.parameters[:, :1] * given.weights


def require_proportions(family: type[Family], outcome: Outcome) -> None:
    y = outcome.values
    if count := np.count_nonzero((y < 0) | (y > 1)):
        hint = "; divide a percentage by 100" if y.min() >= 0 and 2 < y.max() <= 100 else ""
        worst = y[np.abs(y - 0.5).argmax()]
        raise family.refusal(outcome, f"lie between 0 and 1, but {count} of its rows do not, such as {worst:g}{hint}")
