"""What the families share whose response is a censored time, and whose predictor is a log relative hazard."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

from .._contract.family import Family, Given, noise_shape
from .._contract.inputs import Observations, Specification
from . import ties
from .positive import bounded_exp

_PIECES, _EVENTS_IN_A_PIECE, _SHAPE_SD = 20, 8, 0.5
_NEARLY_0 = 1e-30  # of the finest span


class Clock(NamedTuple):
    """The family's arguments. With no covariates, the cumulative hazard is about exp(level) (time / unit)^shape.

    Its times are the recorded ones plus `lead`. Fits of formats 1 and 2 end with `knots`.
    """

    unit: float
    shape: float
    level: float
    earliest: float  # a time of 0 counts as this
    knots: np.ndarray  # quantiles of the events' times, up to the last
    spans: np.ndarray = np.empty((0, 2))  # as `ties` has them
    lead: float = 0
    shape_sd: float = 0  # a priori, of the relative change in `shape` for which the Cox baseline allows


class Hazards(Family):
    link, coefficient, mean = "log", "log hazard ratio", "restricted mean survival time"
    is_censored = True
    prior_variance = 2  # about that of the log of an exponential time, with signal

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Family:
        is_event, weights = data.y[:, 1] > 0, data.importance
        counts = (np.ones(len(weights)) if data.freq_weights is None else data.freq_weights)[is_event]
        spans, lead, rounded_shape = ties.read(data.y, counts, weights)
        earliest = float(data.y[data.y[:, 0] > 0, 0].min(initial=data.y[:, 0].max() or 1) / 2)
        earliest = _NEARLY_0 * float(np.diff(spans).min()) if len(spans) else earliest
        spans = np.maximum(spans, earliest)
        low, high = ties.ends(np.maximum(data.y[:, 0] + lead, earliest), is_event, spans)
        time, events = (low + high) / 2, weights[is_event].sum()
        unit = float(np.exp(weights[is_event] @ np.log(time[is_event]) / events))

        def level(log_shape: float) -> float:
            log_exposure = np.exp(log_shape) * np.log(time / unit) + (0 if data.offset is None else data.offset)
            return float(np.log(events) - logsumexp(log_exposure, b=weights))

        log_shape = rounded_shape
        if log_shape is None:
            log_shape = minimize_scalar(lambda x: x * x / 2 - counts.sum() * (x + level(x)), bounds=(-3, 4)).x
        knots = _knots(high[is_event], counts)
        clock = Clock(unit, float(np.exp(log_shape)), level(log_shape), earliest, knots, spans, lead, _SHAPE_SD)
        return cls(tuple(clock), weight_scale=data.mean_weight)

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

    def _ends(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return ties.ends(self._floored(y[:, 0] + self.clock.lead), y[:, 1] > 0, self.clock.spans)

    def ends(self, y: np.ndarray) -> np.ndarray:
        """Until when each row is known to have had no event, and by when it had one. The two may be the same."""
        return np.array(self._ends(y)) - self.clock.lead

    def _placed(self, y: np.ndarray) -> np.ndarray:
        """For the core, which finds an event's span from any time inside it."""
        return np.mean(self._ends(y), axis=0)

    def log_density(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        """Of an event in a span, the mean density there."""
        (low, high), risk = self._ends(y), bounded_exp(predictor)
        cumulative, log_hazard = self.baseline(given.parameters, low)
        log_rate = predictor + log_hazard
        if (wide := low < high).any():
            added = self.baseline(given.parameters, high[wide])[0] - cumulative[:, wide]
            log_rate[..., wide] = np.log((1e-300 - np.expm1(-risk[..., wide] * added)) / (high - low)[wide])
        return given.weights * (y[:, 1] * log_rate - risk * cumulative)

    def simulate(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        reached = rng.exponential(size=noise_shape(predictor, common)) * bounded_exp(-predictor)
        return np.maximum(self.time_at(given.parameters, reached) - self.clock.lead, 0)

    def cumulative(self, parameters: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Draws by recorded times: the baseline's cumulative hazard."""
        times = times + self.clock.lead
        return self.baseline(parameters, self._floored(times))[0] * (times > 0)

    def expected(self, predictor: np.ndarray, parameters: np.ndarray, which: str, times: Any) -> np.ndarray:
        risk = bounded_exp(predictor)
        if which == "mean":
            return self._restricted_mean(risk, parameters, self.clock.knots[-1] - self.clock.lead)
        if which == "rmst":
            return np.stack([self._restricted_mean(risk, parameters, time) for time in times], axis=-1)
        cumulative = risk[..., None] * self.cumulative(parameters, np.asarray(times, float))[:, None]
        return np.exp(-cumulative) if which == "survival" else -np.expm1(-cumulative)

    def _restricted_mean(self, risk: np.ndarray, parameters: np.ndarray, end: float) -> np.ndarray:
        """Exact for a hazard that is constant between the points of a grid, which is finer where events are many."""
        knots = self.clock.knots - self.clock.lead
        grid = np.concatenate([knots, min(knots[0], end) * 0.6 ** np.arange(1, 5), np.linspace(0, 1, 13) * end])
        grid = np.unique(grid[grid <= end])
        cumulative = self.cumulative(parameters, grid)
        total, alive = np.zeros(risk.shape), np.exp(-risk * cumulative[:, :1])
        for width, added in zip(np.diff(grid), np.diff(cumulative).T, strict=True):
            step = risk * added[:, None] + 1e-300
            lost = alive * -np.expm1(-step)
            total += width * lost / step
            alive -= lost
        return total


def _knots(times: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Pieces have equal numbers of events. A time that holds more than a piece's share has a piece of its own."""
    pieces = int(np.clip(counts.sum() // _EVENTS_IN_A_PIECE, 1, _PIECES))
    distinct, position = np.unique(times, return_inverse=True)
    counts = np.bincount(position, counts)
    if len(distinct) <= pieces:
        return distinct
    quantiles = np.searchsorted(counts.cumsum() * pieces, counts.sum() * np.arange(1, pieces + 1))
    return distinct[np.union1d(quantiles, np.flatnonzero(counts[1:] * pieces > counts.sum()))]
