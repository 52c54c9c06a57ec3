"""What the families share whose response is a censored time, and whose predictor is a log relative hazard."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

from .._contract.family import Family, Given, noise_shape
from .._contract.inputs import Observations, Specification
from .positive import bounded_exp

_PIECES, _EVENTS_IN_A_PIECE = 20, 8


class Clock(NamedTuple):
    """The family's arguments. With no covariates, the cumulative hazard is about exp(level) (time / unit)^shape."""

    unit: float
    shape: float
    level: float
    earliest: float  # a time of 0 counts as this
    knots: np.ndarray  # quantiles of the events' times, up to the last


class Hazards(Family):
    link, coefficient, mean = "log", "log hazard ratio", "restricted mean survival time"
    is_censored = True
    prior_variance = 2  # about that of the log of an exponential time, with signal

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Family:
        is_event, weights = data.y[:, 1] > 0, data.importance
        earliest = float(data.y[data.y[:, 0] > 0, 0].min(initial=data.y[:, 0].max() or 1) / 2)
        time, events = np.maximum(data.y[:, 0], earliest), weights[is_event].sum()
        unit = float(np.exp(weights[is_event] @ np.log(time[is_event]) / events))

        def level(log_shape: float) -> float:
            log_exposure = np.exp(log_shape) * np.log(time / unit) + (0 if data.offset is None else data.offset)
            return float(np.log(events) - logsumexp(log_exposure, b=weights))

        log_shape = minimize_scalar(lambda x: x * x / 2 - is_event.sum() * (x + level(x)), bounds=(-3, 4)).x
        pieces = np.clip(is_event.sum() // _EVENTS_IN_A_PIECE, 1, _PIECES)
        knots = np.unique(np.quantile(time[is_event], np.arange(1, pieces + 1) / pieces, method="inverted_cdf"))
        return cls((unit, float(np.exp(log_shape)), level(log_shape), earliest, knots), weight_scale=data.mean_weight)

    @property
    def clock(self) -> Clock:
        return Clock(*self.arguments)

    @abstractmethod
    def baseline(self, parameters: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Draws by times, where the predictor is 0: the cumulative hazard, and the log hazard."""

    @abstractmethod
    def time_at(self, parameters: np.ndarray, cumulative: np.ndarray) -> np.ndarray:
        """Draws by rows: when the baseline's cumulative hazard reaches these values."""

    def _floored(self, times: np.ndarray) -> np.ndarray:
        return np.where(times > 0, times, self.clock.earliest)

    def log_density(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        cumulative, log_hazard = self.baseline(given.parameters, self._floored(y[:, 0]))
        return given.weights * (y[:, 1] * (predictor + log_hazard) - bounded_exp(predictor) * cumulative)

    def simulate(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        return self.time_at(
            given.parameters, rng.exponential(size=noise_shape(predictor, common)) * bounded_exp(-predictor)
        )

    def _cumulative(self, parameters: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self.baseline(parameters, self._floored(times))[0] * (times > 0)

    def expected(self, predictor: np.ndarray, parameters: np.ndarray, which: str, times: Any) -> np.ndarray:
        risk = bounded_exp(predictor)
        if which == "mean":
            return self._restricted_mean(risk, parameters, self.clock.knots[-1])
        if which == "rmst":
            return np.stack([self._restricted_mean(risk, parameters, time) for time in times], axis=-1)
        cumulative = risk[..., None] * self._cumulative(parameters, np.asarray(times, float))[:, None]
        return np.exp(-cumulative) if which == "survival" else -np.expm1(-cumulative)

    def _restricted_mean(self, risk: np.ndarray, parameters: np.ndarray, end: float) -> np.ndarray:
        """Exact for a hazard that is constant between the points of a grid, which is finer where events are many."""
        knots = self.clock.knots
        grid = np.concatenate([knots, min(knots[0], end) * 0.6 ** np.arange(1, 5), np.linspace(0, 1, 13) * end])
        grid = np.unique(grid[grid <= end])
        total, alive = np.zeros(risk.shape), np.ones(risk.shape)
        for width, added in zip(np.diff(grid), np.diff(self._cumulative(parameters, grid)).T, strict=True):
            step = risk * added[:, None] + 1e-300
            lost = alive * -np.expm1(-step)
            total += width * lost / step
            alive -= lost
        return total
