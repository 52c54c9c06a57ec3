"""What the families share whose response is a censored time, and whose predictor is a log relative hazard.

The response's second column is 0 for censoring, and otherwise the cause. Each cause has a column of the predictor, and
a baseline in each stratum.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import exprel, logsumexp

from .._base.messages import Message, Term, listing
from .._contract.family import Carrying, Family, Given, noise_shape
from .._contract.inputs import Observations, Specification
from . import ties
from .positive import bounded_exp
from .time_varying import Cells, Varying, screen

_PIECES, _EVENTS_IN_A_PIECE, _SHAPE_SD = 20, 8, 0.5
_NEARLY_0 = 1e-30  # of the finest span
_SCREENED_ROWS, _SCREENED_VALUES = 20_000, 20_000_000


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
    events: np.ndarray = np.ones((1, 1))  # causes by strata: about how many there are
    levels: np.ndarray = np.zeros((1, 1))  # the same: crude log hazards, of mean 0 among a cause's events
    origin: float | None = None  # the earliest entry, if rows have entries
    varying: tuple[Any, ...] = ()  # the fields of a `Varying`, if effects may change with time


class Baseline(ABC):
    """The hazards of some rows where their predictor is 0, as draws by rows by causes.

    Times are the clock's: one for each row, or one for all. Rows that are all alike may come as one.
    """

    @abstractmethod
    def between(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """The cumulative hazard."""

    @abstractmethod
    def log_hazard(self, times: np.ndarray) -> np.ndarray:
        """At one time for each row."""

    @abstractmethod
    def time_at(self, start: np.ndarray, cumulative: np.ndarray) -> np.ndarray:
        """When the cumulative hazard from `start` reaches these values."""


class Hazards(Family):
    link, coefficient, mean = "log", "log hazard ratio", "restricted mean survival time"
    is_censored = True
    prior_variance = 2  # about that of the log of an exponential time, with signal

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Family:
        is_event, weights, has_entry = data.y[:, 1] > 0, data.importance, data.design.entry is not None
        entry = np.zeros(len(weights)) if data.design.entry is None else data.design.entry.values
        counts = (np.ones(len(weights)) if data.freq_weights is None else data.freq_weights)[is_event]
        spans, lead, rounded_shape = ties.read(data.y, counts, weights, entry)
        earliest = float(data.y[data.y[:, 0] > 0, 0].min(initial=data.y[:, 0].max() or 1) / 2)
        earliest = _NEARLY_0 * float(np.diff(spans).min()) if len(spans) else earliest
        spans = np.maximum(spans, earliest)
        low, high = ties.ends(np.maximum(data.y[:, 0] + lead, earliest), is_event, spans)
        time, events = (low + high) / 2, weights[is_event].sum()
        unit = float(np.exp(weights[is_event] @ np.log(time[is_event]) / events))
        before = np.minimum(ties.entries(entry, spans), low) / time

        def log_exposure(log_shape: float) -> np.ndarray:
            shape, offset = np.exp(log_shape), 0 if data.offset is None else data.offset
            return shape * np.log(time / unit) + np.log(1 - before**shape + 1e-300) + offset

        def level(log_shape: float) -> float:
            return float(np.log(events) - logsumexp(log_exposure(log_shape), b=weights))

        log_shape = rounded_shape
        if log_shape is None:
            log_shape = minimize_scalar(lambda x: x * x / 2 - counts.sum() * (x + level(x)), bounds=(-3, 4)).x
        knots, expected = _knots(high[is_event], counts), weights * np.exp(log_exposure(log_shape) + level(log_shape))
        clock = Clock(unit, float(np.exp(log_shape)), level(log_shape), earliest, knots, spans, lead, _SHAPE_SD)
        shares, by_stratum, levels = _crude_rates(data, expected)
        clock = clock._replace(events=by_stratum, levels=levels, origin=float(entry.min()) if has_entry else None)
        return cls(tuple(clock), np.log(shares) if len(shares) > 1 else 0.0, weight_scale=data.mean_weight)

    @property
    def clock(self) -> Clock:
        return Clock(*self.arguments)

    @property
    def varying(self) -> Varying | None:
        return Varying(*self.clock.varying) if self.clock.varying else None

    @abstractmethod
    def baseline(self, parameters: np.ndarray, rows: Carrying | None) -> Baseline:
        """Only a model with strata, or with effects that change, needs the rows."""

    @abstractmethod
    def for_core(self, times: np.ndarray) -> np.ndarray:
        """From the clock's."""

    def warped(self, times: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.exp(self.clock.level + self.clock.shape * np.log(times / self.clock.unit))

    @property
    def starts(self) -> np.ndarray:
        """Of the pieces, warped."""
        return np.append(0, self.warped(self.clock.knots[:-1]))

    def by_cause(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Draws by causes by the subclass's own parameters, and by the strata's log levels."""
        causes, strata = self.clock.events.shape
        runs = parameters.reshape(len(parameters), causes, parameters.shape[1] // causes)
        return (runs, np.zeros((len(runs), causes, 1))) if strata == 1 else (runs[..., :-strata], runs[..., -strata:])

    def mixing(self, earlier: np.ndarray) -> np.ndarray | None:
        causes = len(self.clock.events)
        return None if causes == 1 else np.broadcast_to(np.eye(causes), (len(earlier), causes, causes))

    def strata(self, rows: Carrying | None) -> np.ndarray:
        """Of each row, or one for all."""
        if self.clock.events.shape[1] == 1:
            return np.zeros(1, int)
        assert rows is not None
        if (column := rows.design.strata) is None:
            raise ValueError(
                Message("each stratum has its own baseline, so ", Term("new"), " needs the strata's column")
            )
        if (column.values < 0).any():
            known = listing(column.levels, 10)
            raise ValueError(f"the stratum {column.name!r} is missing or new in some rows; the fit knows {known}")
        return column.values

    def entries(self, rows: Carrying | None) -> np.ndarray:
        """On the clock: of each row, or one for all. Rows that bring none enter first."""
        if (origin := self.clock.origin) is None:
            return np.zeros(1)
        assert rows is not None
        entry = np.array([origin]) if rows.design.entry is None else np.fmax(rows.design.entry.values, origin)
        return ties.entries(entry, self.clock.spans)

    def features(self, X: np.ndarray, linear: np.ndarray) -> np.ndarray:
        """Rows by those whose effects may change with time."""
        return np.empty((len(X), 0))

    def _floored(self, times: np.ndarray) -> np.ndarray:
        return np.where(times > 0, times, self.clock.earliest)

    def _ends(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return ties.ends(self._floored(y[:, 0] + self.clock.lead), y[:, 1] > 0, self.clock.spans)

    def ends(self, y: np.ndarray) -> np.ndarray:
        """Until when each row is known to have had no event, and by when it had one. The two may be the same."""
        return np.array(self._ends(y)) - self.clock.lead

    def in_core_units(self, y: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The core finds an event's span from any time inside it."""
        times = self.for_core(np.mean(self._ends(y), axis=0))
        return np.where(y[:, 1] > 0, times, -times), offset + np.reshape(self.centre, (-1, 1))

    def carried(self, data: Observations) -> np.ndarray:
        columns = np.broadcast_arrays(self.for_core(self.entries(data)), self.strata(data), data.y[:, 1] - 1)
        return np.vstack([*columns, self.features(data.X, data.linear).T])

    def screen(self, data: Observations, specification: Specification, predictor: Any = None) -> Varying | None:
        """For effects that change with time, beside a `predictor` if one is known."""
        n, p = data.X.shape
        count = min(n, _SCREENED_ROWS, max(_SCREENED_VALUES // max(p, 1), 1000))
        some = np.sort(np.random.default_rng(0).permutation(n)[:count])
        entry, low, high = (
            self.warped(np.broadcast_to(each, n)[some]) for each in (self.entries(data), *self._ends(data.y))
        )
        offset = predictor if predictor is not None else np.zeros(n) if data.offset is None else data.offset
        cells = Cells(
            np.maximum(
                np.minimum(low[:, None], [*self.starts[1:], np.inf]) - np.maximum(entry[:, None], self.starts), 0
            ),
            np.searchsorted(self.starts[1:], (low + high) / 2),
            high - low,
            data.y[some, 1],
            np.broadcast_to(self.strata(data), n)[some],
            data.importance[some],
            np.broadcast_to(offset.reshape(n, -1), (n, len(self.clock.events)))[some],
        )
        is_open = np.ones(p + data.linear.shape[1], bool)
        if specification.indices is not None or specification.dim == 0:
            named = [j for own in (*(specification.indices or ()), *specification.keep) for j in own]
            is_open[:p] = np.isin(np.arange(p), named)
        return screen(np.hstack([data.X[some], data.linear[some]]), is_open, cells) if cells.cause.any() else None

    def log_density(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        """Given the row's entry. Of an event in a span, the mean density there."""
        (low, high), baseline = self._ends(y), self.baseline(given.parameters, given.rows)
        predictor, is_own = np.atleast_3d(predictor), y[:, 1:] == 1 + np.arange(len(self.clock.events))
        risk, log_rate = bounded_exp(predictor), predictor + baseline.log_hazard(low)
        if (wide := low < high).any():
            added = risk[:, wide] * baseline.between(low, high)[:, wide] + 1e-300
            total = added.sum(axis=-1, keepdims=True)
            log_rate[:, wide] = np.log(added * exprel(-total) / (high - low)[wide, None])
        survived = risk * baseline.between(np.minimum(self.entries(given.rows), low), low)
        return given.weights * (is_own * log_rate - survived).sum(axis=-1)

    def latent_times(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        """Draws by rows by causes: when each would strike, after the row's entry, were it the only one."""
        noise = rng.exponential(size=(*noise_shape(predictor, common), len(self.clock.events)))
        baseline, reached = self.baseline(given.parameters, given.rows), noise * bounded_exp(-np.atleast_3d(predictor))
        return np.maximum(baseline.time_at(self.entries(given.rows), reached) - self.clock.lead, 0)

    def simulate(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        return self.latent_times(predictor, given, rng, common).min(axis=-1)

    def expectation(
        self, parameters: np.ndarray, which: str, times: Any, rows: Carrying | None, given: float | None
    ) -> Callable[[np.ndarray], np.ndarray]:
        if which == "log_hazard":
            return lambda at: self.log_relative_hazard(at, parameters, times, rows).reshape(*at.shape[:2], -1)
        start = self.clock.origin if given is None else given
        curves = _Curves(self.baseline(parameters, rows), self.clock, -self.clock.lead if start is None else start)
        if which == "mean":
            return partial(curves.restricted_mean, end=self.clock.knots[-1] - self.clock.lead)
        times = np.asarray(times, float)
        if which == "rmst":
            return lambda at: np.stack([curves.restricted_mean(at, time) for time in times], axis=-1)
        return partial(curves.survival if which == "survival" else curves.risk, times=times)

    def log_relative_hazard(
        self, predictor: np.ndarray, parameters: np.ndarray, times: np.ndarray | None, rows: Carrying | None
    ) -> np.ndarray:
        """Draws by rows by causes by times, or else by the one mean over the events' times."""
        return np.atleast_3d(predictor)[..., None].repeat(1 if times is None else len(times), axis=-1)


class _Curves(NamedTuple):
    """Of rows that are at risk at `start`. Times are as recorded."""

    baseline: Baseline
    clock: Clock
    start: float

    def _steps(self, predictor: np.ndarray, grid: np.ndarray) -> Iterator[np.ndarray]:
        """Each cause's cumulative hazard up to each point of a rising grid, from the last."""
        risk, points = bounded_exp(np.atleast_3d(predictor)), np.maximum(np.append(self.start, grid), self.start)
        return (risk * self.baseline.between(*ends) for ends in pairwise(points[:, None] + self.clock.lead))

    def _grid(self, end: float) -> np.ndarray:
        """Finer where events are many. The hazard is taken to be constant between its points."""
        knots, first = self.clock.knots - self.clock.lead, min(max(self.start, 0), end)
        early = (knots[knots >= first].min(initial=end) - first) * 0.6 ** np.arange(1, 5)
        grid = np.concatenate([knots, first + early, np.linspace(first, end, 13)])
        return np.unique(grid[(grid >= first) & (grid <= end)])

    def _cumulative(self, predictor: np.ndarray, times: np.ndarray) -> np.ndarray:
        grid, position = np.unique(times, return_inverse=True)
        return np.stack([step.sum(axis=-1) for step in self._steps(predictor, grid)], -1).cumsum(-1)[..., position]

    def survival(self, predictor: np.ndarray, times: np.ndarray) -> np.ndarray:
        return np.exp(-self._cumulative(predictor, times))

    def risk(self, predictor: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Each cause's cumulative incidence at each time in turn."""
        if predictor.ndim == 2:
            return -np.expm1(-self._cumulative(predictor, times))
        grid, found = np.union1d(self._grid(times.max()), times), np.empty((*predictor.shape, len(times)))
        incidence, alive = np.zeros(predictor.shape), np.ones((*predictor.shape[:2], 1))
        for time, step in zip(grid, self._steps(predictor, grid), strict=True):
            total = step @ np.ones((step.shape[-1], 1)) + 1e-300
            lost = alive * -np.expm1(-total)
            incidence += step * (lost / total)
            alive -= lost
            found[..., times == time] = incidence[..., None]
        return found.reshape(*predictor.shape[:2], -1)

    def restricted_mean(self, predictor: np.ndarray, end: float) -> np.ndarray:
        grid = self._grid(end)
        total, alive = np.full(predictor.shape[:2], grid[0]), np.ones(predictor.shape[:2])
        for width, steps in zip(np.diff(grid, prepend=grid[0]), self._steps(predictor, grid), strict=True):
            step = sum(np.moveaxis(steps, -1, 0), 1e-300)
            lost = alive * -np.expm1(-step)
            total += width * lost / step
            alive -= lost
        return total


def _crude_rates(data: Observations, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cause's share of the events, and the clock's `events` and `levels`, from each row's expected events."""
    strata = np.zeros(len(expected), int) if data.design.strata is None else data.design.strata.values
    causes = range(1, int(data.y[:, 1].max()) + 1)
    events = np.array([np.bincount(strata, data.importance * (data.y[:, 1] == cause)) for cause in causes]) + 0.5
    shares = events.sum(axis=1) / events.sum()
    levels = np.log(events / (shares[:, None] * np.bincount(strata, expected) + 0.5))
    return shares, events, levels - np.average(levels, axis=1, weights=events, keepdims=True)


def _knots(times: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Pieces have equal numbers of events. A time that holds more than a piece's share has a piece of its own."""
    pieces = int(np.clip(counts.sum() // _EVENTS_IN_A_PIECE, 1, _PIECES))
    distinct, position = np.unique(times, return_inverse=True)
    counts = np.bincount(position, counts)
    if len(distinct) <= pieces:
        return distinct
    quantiles = np.searchsorted(counts.cumsum() * pieces, counts.sum() * np.arange(1, pieces + 1))
    return distinct[np.union1d(quantiles, np.flatnonzero(counts[1:] * pieces > counts.sum()))]
