"""Statistics of censored times, for many sets of weights at once: the libraries' take one set, or none.

A row is at risk after its entry, and up to its time. `weights` is samples by rows.
"""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

_NEWTON_STEPS = 25


class FollowUp:
    def __init__(self, y: np.ndarray, entry: np.ndarray | None) -> None:
        self.time, self.cause, self.entry = y[:, 0], y[:, 1], entry
        self.times, self._last = np.unique(self.time, return_inverse=True)
        self._first = np.zeros(len(y), int) if entry is None else np.searchsorted(self.times, entry, "right")

    def _by_time(self, values: np.ndarray, places: np.ndarray | None = None) -> np.ndarray:
        rows = np.arange(len(self.time))
        return values @ csr_array((np.ones(len(rows)), (rows, self._last if places is None else places)), self._shape)

    @cached_property
    def _shape(self) -> tuple[int, int]:
        return len(self.time), len(self.times)

    def _at_risk(self, values: np.ndarray) -> np.ndarray:
        """Sums over the rows at risk, by distinct times."""
        total = self._by_time(values)[:, ::-1].cumsum(axis=1)[:, ::-1]
        if self.entry is not None:
            total[:, :-1] -= self._by_time(values, self._first)[:, :0:-1].cumsum(axis=1)[:, ::-1]
        return total

    def shares(self, weights: np.ndarray, horizon: float) -> tuple[np.ndarray, np.ndarray]:
        """What share of the cohort each row stands for: through its event by the horizon, and as a survivor.

        Summed, the first are Aalen and Johansen's risks, and the second Kaplan and Meier's survival. They are the
        weights of inverse probability of censoring. If no row is followed to the horizon, survivors are the last seen.
        """
        at_risk, fails = np.maximum(self._at_risk(weights), 1e-300), (self.cause > 0) & (self.time <= horizon)
        hazard = np.clip(self._by_time(weights * fails) / at_risk, 0, 1)
        survival = np.cumprod(np.pad(1 - hazard, [(0, 0), (1, 0)], constant_values=1), axis=1)
        failed = weights * fails * (survival[:, :-1] / at_risk)[:, self._last]
        ends = np.where((weights > 0) & ~fails, self.time, -np.inf).max(axis=1, keepdims=True)
        reached = np.minimum(ends, horizon)
        alive = weights * (~fails & (self.time >= reached) & (self.entry is None or self.entry < horizon))
        return failed, alive * survival[:, -1:] / np.maximum(alive.sum(axis=1, keepdims=True), 1e-300)

    def concordance(self, weights: np.ndarray, risk: np.ndarray, cause: int) -> np.ndarray:
        """Harrell's. Rows that fail of another cause never have this one, so they stay comparable (Wolbers, 2014)."""
        fails, ranks = self.cause == cause, np.unique(risk, return_inverse=True)[1]
        ends = np.where(fails, 2 * self._last, np.where(self.cause > 0, 2 * len(self.times), 2 * self._last + 1))

        def lower(limits: np.ndarray) -> np.ndarray:
            found = _later_and_lower(weights, ends, ranks, ends[fails], limits)
            if self.entry is not None:
                found -= _later_and_lower(weights, 2 * self._first, ranks, ends[fails], limits)
            return (weights[:, fails] * found).sum(axis=1)

        everything = np.full(fails.sum(), 1 << int(ranks.max() + 1).bit_length())
        return (lower(ranks[fails]) + lower(ranks[fails] + 1)) / (2 * lower(everything))

    def slope(self, weights: np.ndarray, log_hazard: np.ndarray, cause: int) -> np.ndarray:
        """Cox's coefficient, with Breslow's ties."""
        x, events = log_hazard - log_hazard.mean(), weights * (self.cause == cause)
        if not np.ptp(x) > 1e-9:
            return np.full(len(weights), np.nan)
        slope, by_time = np.zeros(len(weights)), self._by_time(events)
        for _ in range(_NEWTON_STEPS):
            relative = weights * np.exp(slope[:, None] * x)
            total, first, second = (self._at_risk(relative * x**power) for power in range(3))
            first, second = (np.where(by_time > 0, each / total, 0) for each in (first, second))
            step = (events @ x - (by_time * first).sum(axis=1)) / (by_time * (second - first**2)).sum(axis=1)
            slope += np.clip(step, -1 / x.std(), 1 / x.std())
            if not (is_moving := np.abs(step) * x.std() > 1e-4).any():
                break
        return np.where(is_moving, np.nan, slope)


def _later_and_lower(
    weights: np.ndarray, keys: np.ndarray, ranks: np.ndarray, after: np.ndarray, below: np.ndarray
) -> np.ndarray:
    """For each pair of `after` and `below`, the weight of the rows with a greater key and a lesser rank.

    The ranks below a limit are one aligned run for each of its bits, as in a Fenwick tree.
    """
    found, width = np.zeros((len(weights), len(after))), max(keys.max(), after.max(initial=0)) + 1
    for bit in range(int(below.max(initial=0)).bit_length()):
        if len(asked := np.flatnonzero(below >> bit & 1)):
            order = np.argsort(places := (ranks >> bit) * width + keys)
            sums, run = np.pad(weights[:, order].cumsum(axis=1), [(0, 0), (1, 0)]), (below[asked] >> bit) - 1
            start, end = np.searchsorted(places[order], [run * width + after[asked] + 1, (run + 1) * width])
            found[:, asked] += sums[:, end] - sums[:, start]
    return found
