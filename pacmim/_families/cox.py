"""Proportional hazards with a flexible baseline: the best Weibull's, times a factor that is constant between knots.

The core sees time as that Weibull's cumulative hazard. `_core.families.cox` says what the parameters are.
"""

import numpy as np

from .._core.families import cox
from .hazards import Hazards


class Cox(Hazards):
    name = "cox"

    def _warped(self, times: np.ndarray) -> np.ndarray:
        return np.exp(self.clock.level + self.clock.shape * np.log(times / self.clock.unit))

    @property
    def _starts(self) -> np.ndarray:
        return np.append(0, self._warped(self.clock.knots[:-1]))

    @property
    def _trend(self) -> np.ndarray:
        """By piece, if there is any: what a change in the Weibull's shape does to the log hazard."""
        if not self.clock.shape_sd:
            return np.zeros(0)
        middles = np.log(self._starts + self._warped(self.clock.knots))
        return self.clock.shape_sd * (middles - middles.mean())

    def core(self) -> cox.Cox:
        return cox.Cox(self._starts.tolist(), self._warped(self.clock.spans), self._trend)

    def in_core_units(self, y: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._warped(self._placed(y)) * (2 * y[:, 1] - 1), offset[None]

    def _pieces(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Draws by pieces: the factor, and the cumulative hazard at the start."""
        roughness, steps, tilt = np.split(parameters, [1, len(self.clock.knots)], axis=1)
        walk = roughness * np.pad(steps, [(0, 0), (1, 0)]).cumsum(axis=1)
        factor = np.exp(walk - walk.mean(axis=1, keepdims=True) + (tilt * self._trend if tilt.size else 0))
        return factor, np.pad(factor[:, :-1] * np.diff(self._starts), [(0, 0), (1, 0)]).cumsum(axis=1)

    def baseline(self, parameters: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (factor, before), warped = self._pieces(parameters), self._warped(times)
        piece = np.searchsorted(self._starts[1:], warped)
        cumulative = before[:, piece] + factor[:, piece] * (warped - self._starts[piece])
        log_warped = self.clock.level + self.clock.shape * np.log(times / self.clock.unit)
        return cumulative, np.log(factor)[:, piece] + log_warped + np.log(self.clock.shape / times)

    def time_at(self, parameters: np.ndarray, cumulative: np.ndarray) -> np.ndarray:
        warped, starts = np.empty(cumulative.shape), self._starts
        for out, own, factor, before in zip(warped, cumulative, *self._pieces(parameters), strict=True):
            piece = np.searchsorted(before[1:], own)
            out[:] = starts[piece] + (own - before[piece]) / factor[piece]
        return self.clock.unit * (warped * np.exp(-self.clock.level)) ** (1 / self.clock.shape)
