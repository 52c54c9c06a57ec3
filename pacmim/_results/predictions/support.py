"""Which settings of the free variables are near enough to the data."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..fit import Fit, evenly, row_blocks

_NEAR = 0.95  # the quantile of the distinct rows' distances to their nearest neighbours
_MEASURED = 2000  # rows whose own distances set it


class Support:
    """Points have a column for each free variable, in its coded units. Another level of a factor is 1 away."""

    def __init__(self, fit: Fit, names: list[str], bounds: Any) -> None:
        data = fit.data
        observed = np.column_stack([np.empty((len(data.y), 0)), *map(data.observed, names)])
        self.names, self.rows = names, np.unique(observed, axis=0) if names else observed[:1]
        self.is_factor = np.array([bool(data.variables[name].levels) for name in names], bool)
        self.low, self.high = observed.min(axis=0), observed.max(axis=0)
        self.is_discrete = self.is_factor | ((observed == self.low) | (observed == self.high)).all(axis=0)
        self.sd = np.where(self.is_factor | (self.low == self.high), 1, observed.std(axis=0, ddof=1))
        self._centre = observed.mean(axis=0)
        self._narrow(bounds)

    def _narrow(self, bounds: Any) -> None:
        if not isinstance(bounds, Mapping | None):
            raise ValueError("bounds must map variables to pairs of a least and a greatest value")
        for name, ends in (bounds or {}).items():
            if str(name) not in self.names or self.is_factor[j := self.names.index(str(name))]:
                raise ValueError(f"bounds names {name!r}, which is not a numeric variable that at leaves free")
            try:
                low, high = (np.nan if end is None else float(end) for end in ends)
            except (TypeError, ValueError):
                raise ValueError(f"bounds must give {name!r} a least and a greatest value, not {ends!r}") from None
            observed = f"{self.low[j]:.4g} to {self.high[j]:.4g}"
            self.low[j], self.high[j] = np.fmax(self.low[j], low), np.fmin(self.high[j], high)
            if self.is_discrete[j]:
                values = self.rows[(self.rows[:, j] >= self.low[j]) & (self.rows[:, j] <= self.high[j]), j]
                self.low[j], self.high[j] = values.min(initial=np.inf), values.max(initial=-np.inf)
            if self.low[j] > self.high[j]:
                raise ValueError(f"bounds leaves {name!r} none of its observed values, which run from {observed}")

    def apart(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Distances, point by point."""
        return np.linalg.norm(np.where(self.is_factor, points != others, (points - others) / self.sd), axis=-1)

    def nearest(self, points: np.ndarray, itself: np.ndarray | None = None) -> np.ndarray:
        """The nearest row to each point. `itself` has the positions of points that are rows, and want another."""
        numbers, found = ~self.is_factor, np.empty(len(points), int)
        scores, known = (((each - self._centre) / self.sd)[:, numbers] for each in (points, self.rows))
        lengths = (known**2).sum(axis=1)
        for where in row_blocks(len(points), len(known)):
            squares = lengths - 2 * scores[where] @ known.T
            for j in np.flatnonzero(self.is_factor):
                squares += points[where, j, None] != self.rows[:, j]
            if itself is not None:
                squares[np.arange(len(squares)), itself[where]] = np.inf
            found[where] = squares.argmin(axis=1)
        return self.rows[found]

    def usual_distance(self) -> float:
        some = evenly(len(self.rows), _MEASURED)
        return float(np.quantile(self.apart(self.rows[some], self.nearest(self.rows[some], some)), _NEAR))

    def pulled_in(self, points: np.ndarray, anchors: np.ndarray, radius: float) -> np.ndarray:
        """Into the bounds, and then towards the anchors until within the radius, if their levels allow it."""
        points = np.clip(points, self.low, self.high)
        if np.isinf(radius):
            return points
        start = np.where(self.is_discrete, points, np.clip(anchors, self.low, self.high))
        away, along = np.where(self.is_discrete, 0, start - anchors) / self.sd, (points - start) / self.sd
        a, b, c = (along**2).sum(axis=-1), (along * away).sum(axis=-1), self.apart(start, anchors) ** 2 - radius**2
        share = (np.sqrt(np.maximum(b**2 - a * c, 0)) - b) / np.maximum(a, 1e-300) * (1 - 1e-9)
        return np.clip(start + np.clip(share, 0, 1)[..., None] * (points - start), self.low, self.high)
