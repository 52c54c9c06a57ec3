"""What the families share whose mean is the exponential of the predictor."""

from typing import Any

import numpy as np

from .._contract.family import Family, Outcome
from .._contract.inputs import Observations, Specification
from .counting import are_whole

_LARGEST_LOG_MEAN = 300
_WILD = 10  # times its row's median, past which a draw of the mean is held, if no response was so large


class Positive(Family):
    """The one argument is the largest response; fits of format 1 lack it."""

    link = "log"

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Family:
        weight_scale = 1.0 if cls.is_discrete else data.mean_weight  # a count has no free scale to make up for it
        return cls((float(data.y.max()),), log_rate(data, data.y), weight_scale=weight_scale)

    def expected(self, predictor: np.ndarray, parameters: np.ndarray, which: str, times: Any) -> np.ndarray:
        """Where the rows say little of the predictor, a few draws of its exponential would swamp their mean."""
        mean, largest = bounded_exp(predictor), self.arguments[0] if self.arguments else np.inf
        high = np.flatnonzero((mean > largest).any(axis=0))
        mean[:, high] = np.minimum(mean[:, high], np.maximum(_WILD * np.median(mean[:, high], axis=0), largest))
        return mean


class Count(Positive):
    coefficient = "log rate ratio"
    is_discrete = True

    @classmethod
    def check(cls, outcome: Outcome) -> None:
        super().check(outcome)
        if outcome.values.min() < 0:
            raise cls.refusal(outcome, f"hold counts, but has the negative value {outcome.values.min():g}")
        if not are_whole(outcome.values):
            raise cls.refusal(outcome, "hold counts: whole numbers from 0. For a rate, give log exposure as the offset")


def require_amounts(family: type[Family], outcome: Outcome) -> None:
    if count := np.count_nonzero(outcome.values < 0):
        raise family.refusal(
            outcome, f"not be negative, but is in {count} of its rows, down to {outcome.values.min():g}"
        )


def log_rate(data: Observations, amounts: np.ndarray) -> float:
    """For each unit of exposure."""
    offset = np.zeros(len(data.y)) if data.offset is None else data.offset
    return float(np.log(data.importance @ amounts / (data.importance @ np.exp(offset - offset.max()))) - offset.max())


def bounded_exp(predictor: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(predictor, _LARGEST_LOG_MEAN))
