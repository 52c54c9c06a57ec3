"""Proportional hazards, with baselines that are powers of time. The parameters are those shapes."""

import numpy as np

from .._contract.family import Carrying
from .._core.families import weibull
from .hazards import Baseline, Hazards


class Weibull(Hazards):
    name = "weibull"

    def core(self) -> weibull.Weibull:
        return weibull.Weibull(self.clock.shape, self.for_core(self.clock.spans), self.clock.events, self.clock.levels)

    def for_core(self, times: np.ndarray) -> np.ndarray:
        return times / self.clock.unit

    def in_core_units(self, y: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return super().in_core_units(y, offset + self.clock.level)

    def traces(self, parameters: np.ndarray) -> dict[str, np.ndarray]:
        shapes = self.by_cause(parameters)[0].reshape(len(parameters), self.clock.events.size).T
        return {"shape": shapes[0]} if len(shapes) == 1 else {f"shape{k}": own for k, own in enumerate(shapes, 1)}

    def baseline(self, parameters: np.ndarray, rows: Carrying | None) -> Baseline:
        return _Power(self, parameters, rows)


class _Power(Baseline):
    def __init__(self, family: Weibull, parameters: np.ndarray, rows: Carrying | None) -> None:
        self.shape, levels = (each[..., family.strata(rows)].mT for each in family.by_cause(parameters))
        self.level, self.unit = levels + family.clock.level, family.clock.unit

    def _cumulative(self, times: np.ndarray) -> np.ndarray:
        return np.exp(self.level) * (times[:, None] / self.unit) ** self.shape

    def between(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return self._cumulative(high) - (self._cumulative(low) if low.any() else 0)

    def log_hazard(self, times: np.ndarray) -> np.ndarray:
        return self.level + self.shape * np.log(times[:, None] / self.unit) + np.log(self.shape / times[:, None])

    def time_at(self, start: np.ndarray, cumulative: np.ndarray) -> np.ndarray:
        return self.unit * ((self._cumulative(start) + cumulative) * np.exp(-self.level)) ** (1 / self.shape)
