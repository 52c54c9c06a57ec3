"""What the families share whose response is one of several classes."""

from typing import ClassVar

import numpy as np

from .._contract.family import Family, Given, Outcome, noise_shape
from .._contract.inputs import Observations


class Classes(Family):
    link, mean = "logit", "probability"
    is_discrete = is_probability = is_categorical = True
    most_classes: ClassVar[int]

    @classmethod
    def check(cls, outcome: Outcome) -> None:
        super().check(outcome)
        if len(outcome.levels) > cls.most_classes:
            raise cls.refusal(outcome, f"have at most {cls.most_classes} classes, not {len(outcome.levels)}")

    def simulate(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        below = self.expected(predictor, given.parameters, "mean", None).cumsum(axis=-1)[..., :-1]
        return (below < rng.random(noise_shape(predictor, common))[..., None]).sum(axis=-1).astype(float)


def class_shares(data: Observations) -> np.ndarray:
    return np.bincount(data.y.astype(int), data.importance) / data.importance.sum()
