"""Proportional hazards, with a baseline that is a power of time. The parameter is that shape."""

import numpy as np

from .._core.families import weibull
from .hazards import Hazards


class Weibull(Hazards):
    name = "weibull"

    def core(self) -> weibull.Weibull:
        return weibull.Weibull(self.clock.shape, self.clock.spans / self.clock.unit)

    def in_core_units(self, y: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._placed(y) / self.clock.unit * (2 * y[:, 1] - 1), offset[None] + self.clock.level

    def traces(self, parameters: np.ndarray) -> dict[str, np.ndarray]:
        return {"shape": parameters[:, 0]}

    def baseline(self, parameters: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        log_cumulative = self.clock.level + parameters * np.log(times / self.clock.unit)
        return np.exp(log_cumulative), log_cumulative + np.log(parameters / times)

    def time_at(self, parameters: np.ndarray, cumulative: np.ndarray) -> np.ndarray:
        return self.clock.unit * (cumulative * np.exp(-self.clock.level)) ** (1 / parameters)
