"""Ordered classes, with P(y <= k) = F(cut k - predictor), where the link gives F.

The parameters are the cuts. The arguments are which of them stays at 0, and where they all start.
"""

from typing import Any

import numpy as np
from scipy.special import log_expit

from .._contract.family import Family, Given, Outcome
from .._contract.inputs import Observations, Specification
from .._core.families import ordinal
from .._core.sizes import MAX_NOISE
from .binomial import LOGIT_VARIANCE
from .classes import Classes, class_shares
from .links import LINKS


class Ordinal(Classes):
    name, coefficient = "ordinal", "log odds ratio"
    is_ordered = True
    other_links = ("probit", "cloglog")
    prior_variance, most_classes = LOGIT_VARIANCE, MAX_NOISE

    @classmethod
    def check(cls, outcome: Outcome) -> None:
        super().check(outcome)
        if not outcome.is_ordered:
            raise cls.refusal(outcome, "be numbers or an ordered factor; its labels are text in no stated order")

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Family:
        kind = {"probit": OrderedProbit, "cloglog": OrderedCloglog}.get(specification.link or "", cls)
        cuts = LINKS[kind.link].quantile(class_shares(data).cumsum()[:-1])
        offset = 0 if data.offset is None else data.offset.mean()
        anchor = int(np.abs(cuts).argmin())
        return kind((anchor, *(cuts - cuts[anchor]).tolist()), float(-cuts[anchor] - offset), 1.0, data.mean_weight)

    def core(self) -> ordinal.Ordinal:
        return ordinal.Ordinal(self.arguments[0], self.arguments[1:])

    def traces(self, parameters: np.ndarray) -> dict[str, np.ndarray]:
        """The cut that stays at 0 is left out."""
        return {f"cut{k + 1}": cuts for k, cuts in enumerate(parameters.T) if k != self.arguments[0]}

    def expected(self, predictor: np.ndarray, parameters: np.ndarray, which: str, times: Any) -> np.ndarray:
        return np.diff(LINKS[self.link].below(parameters[:, None] - predictor[..., None]), axis=-1, prepend=0, append=1)

    def log_density(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        cuts = np.pad(given.parameters, [(0, 0), (1, 1)], constant_values=(-np.inf, np.inf))
        lower, upper = cuts[:, y.astype(int)], cuts[:, y.astype(int) + 1]
        return given.weights * self.log_between(lower, upper, predictor)

    def log_between(self, lower: np.ndarray, upper: np.ndarray, predictor: np.ndarray) -> np.ndarray:
        return log_expit(upper - predictor) + log_expit(predictor - lower) + np.log(-np.expm1(lower - upper))


class OrderedProbit(Ordinal):
    name, link, coefficient = "ordinal, probit link", "probit", "probit coefficient"
    is_chosen_by_name = False

    def core(self) -> ordinal.Ordinal:
        return ordinal.LinkedOrdinal(self.arguments[0], self.arguments[1:], LINKS[self.link].code)

    def log_between(self, lower: np.ndarray, upper: np.ndarray, predictor: np.ndarray) -> np.ndarray:
        return LINKS[self.link].log_between(lower - predictor, upper - predictor)


class OrderedCloglog(OrderedProbit):
    """The hazard is of stopping at a class, once it is reached; a larger predictor lowers it."""

    name, link, coefficient = "ordinal, cloglog link", "cloglog", "minus log hazard ratio"
