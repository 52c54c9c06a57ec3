"""Cox's model with flexible baselines: the best Weibull's, times a factor that is constant between knots.

The core sees time as that Weibull's cumulative hazard. `_core.families.cox` says what the parameters are.
"""

from dataclasses import replace

import numpy as np

from .._contract.family import Carrying, Family
from .._contract.inputs import Observations, Specification
from .._core.families import cox, varying
from .hazards import Baseline, Hazards
from .time_varying import Varying


class Cox(Hazards):
    name = "cox"

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Family:
        family = super().of(data, specification, columns)
        assert isinstance(family, Cox)
        if specification.proportional:
            return family
        found = family.screen(data, specification)
        return replace(family, arguments=tuple(family.clock._replace(varying=tuple(found or ()))))

    @property
    def trend(self) -> np.ndarray:
        """By piece, if there is any: what a change in the Weibull's shape does to the log hazard."""
        if not self.clock.shape_sd:
            return np.zeros(0)
        middles = np.log(self.starts + self.warped(self.clock.knots))
        return self.clock.shape_sd * (middles - middles.mean())

    @property
    def suspects(self) -> Varying | None:
        """If any effect may change with time."""
        return self.varying if self.varying and len(self.varying.columns) else None

    def core(self) -> cox.Cox:
        shared = self.starts, self.warped(self.clock.spans), self.trend, self.clock.events, self.clock.levels
        if (terms := self.suspects) is None:
            return cox.Cox(*shared)
        return varying.VaryingCox(*shared, terms.basis, terms.centres, terms.log_odds)

    def for_core(self, times: np.ndarray) -> np.ndarray:
        return self.warped(times)

    def features(self, X: np.ndarray, linear: np.ndarray) -> np.ndarray:
        return super().features(X, linear) if self.suspects is None else self.suspects.features(X, linear)

    def coefficients(self, parameters: np.ndarray) -> np.ndarray:
        """Draws by causes by suspects by the functions of time."""
        assert self.suspects is not None
        own, shape = self.by_cause(parameters)[0], (len(self.suspects.columns), len(self.suspects.basis))
        return own[..., -shape[0] * shape[1] :].reshape(*own.shape[:2], *shape)

    def changing(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        return self.suspects and (self.suspects.columns, np.abs(self.coefficients(parameters)).sum(axis=(1, 3)) > 0)

    def baseline(self, parameters: np.ndarray, rows: Carrying | None) -> Baseline:
        return _Pieces(self, parameters, rows)

    def log_relative_hazard(
        self, predictor: np.ndarray, parameters: np.ndarray, times: np.ndarray | None, rows: Carrying | None
    ) -> np.ndarray:
        constant = super().log_relative_hazard(predictor, parameters, times, rows)
        if (terms := self.suspects) is None:
            return constant
        assert rows is not None
        slopes = self.coefficients(parameters) @ terms.basis
        if times is None:
            slopes = (slopes * terms.events[:, None]).sum(axis=-1, keepdims=True)
        else:
            slopes = slopes[..., np.searchsorted(self.clock.knots[:-1], times + self.clock.lead)]
        return constant + np.einsum("nk,sckt->snct", terms.features(rows.X, rows.linear), slopes, optimize=True)


class _Pieces(Baseline):
    def __init__(self, family: Cox, parameters: np.ndarray, rows: Carrying | None) -> None:
        (own, levels), trend, self.family = family.by_cause(parameters), family.trend, family
        used, self.strata = np.unique(family.strata(rows), return_inverse=True)
        self.starts, self.ends = family.starts, np.append(family.starts[1:], np.inf)
        pieces, width = len(self.starts), len(self.starts) - 1 + (len(trend) > 0)
        steps = own[..., 1 + used[:, None] * width + np.arange(width)]
        walk = own[..., :1, None] * np.insert(steps[..., : pieces - 1], 0, 0, axis=-1).cumsum(axis=-1)
        walk += levels[..., used, None] - walk.mean(axis=-1, keepdims=True)
        # Draws by strata by pieces by causes.
        self.factor = np.moveaxis(np.exp(walk + (steps[..., -1:] * trend if len(trend) else 0)), 1, -1)
        self.before = np.insert(self.factor[:, :, :-1] * np.diff(self.starts)[:, None], 0, 0, axis=2).cumsum(axis=2)
        if (terms := family.suspects) is not None:
            assert rows is not None
            self.features = terms.features(rows.X, rows.linear)
            self.slopes = family.coefficients(parameters) @ terms.basis
            self.shifts = (self.slopes * terms.centres).sum(axis=2)

    def _rate(self, j: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """In one piece, per unit of warped time."""
        factor = self.factor[:, self.strata if len(self.strata) == 1 else self.strata[rows], j]
        if self.family.suspects is None:
            return factor
        change = self.slopes[..., j] @ self.features[rows].T - self.shifts[..., j, None]
        return factor * np.exp(np.clip(change, -50, 50)).mT

    def _cumulative(self, warped: np.ndarray) -> np.ndarray:
        piece = np.searchsorted(self.starts[1:], warped)
        cell = slice(None), self.strata, piece
        return self.before[cell] + self.factor[cell] * (warped - self.starts[piece])[:, None]

    def between(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        low, high = self.family.warped(low), self.family.warped(high)
        if self.family.suspects is None:
            return np.maximum(self._cumulative(high) - self._cumulative(low), 0)
        lengths = np.minimum(high, self.ends[:, None]) - np.maximum(low, self.starts[:, None])
        total = np.zeros((len(self.factor), len(self.features), self.factor.shape[-1]))
        for j in np.flatnonzero((lengths > 0).any(axis=1)):
            rows = slice(None) if (lengths[j] > 0).all() else np.flatnonzero(lengths[j] > 0)
            total[:, rows] += self._rate(int(j), rows) * lengths[j, rows, None]
        return total

    def log_hazard(self, times: np.ndarray) -> np.ndarray:
        clock, piece = self.family.clock, np.searchsorted(self.starts[1:], self.family.warped(times))
        rates = np.empty((len(self.factor), len(times), self.factor.shape[-1]))
        for j in np.unique(piece):
            rates[:, piece == j] = self._rate(j, piece == j)
        log_warped = clock.level + clock.shape * np.log(times / clock.unit)
        return np.log(rates) + (log_warped + np.log(clock.shape / times))[:, None]

    def time_at(self, start: np.ndarray, cumulative: np.ndarray) -> np.ndarray:
        clock, start, left = self.family.clock, self.family.warped(start)[:, None], cumulative.copy()
        warped = np.broadcast_to(start, left.shape).copy()
        for j, length in enumerate(
            np.maximum(self.ends[:, None, None] - np.maximum(start, self.starts[:, None, None]), 0)
        ):
            rate = self._rate(j)
            spent = np.minimum(left / rate, length)
            warped += spent
            left = np.where(spent < length, 0, np.maximum(left - spent * rate, 0))
        return clock.unit * (warped * np.exp(-clock.level)) ** (1 / clock.shape)
