"""Each variable's own distribution, as the map between its values and the scores that a copula joins."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr, ndtri

_KNOTS = 500  # quantiles kept of a number
_FEW_VALUES = 5  # a number with no more is modelled as classes
_TAIL = 0.15  # the share of rows whose trend is continued beyond each extreme
# Gaps that depend on the response hide a variable's extremes, so what is left understates its tails. Too long a tail
# costs little, as the likelihood turns such values down; one too short biases the slope.
_TAIL_STRETCH = 2.5


class Margin(NamedTuple):
    """How one variable is scored. Its scores have mean 0 and variance 1."""

    values: np.ndarray  # distinct, ascending
    shares: np.ndarray  # of the rows at each
    is_discrete: bool
    tails: tuple[float, float] = (0, 0)  # how fast values go on beyond each extreme, per unit of score

    @classmethod
    def of(cls, column: np.ndarray, counts: np.ndarray, is_factor: bool) -> Self:
        known = ~np.isnan(column)
        values, codes = np.unique(column[known], return_inverse=True)
        shares = np.bincount(codes, counts[known]) / counts[known].sum()
        if is_factor or len(values) <= _FEW_VALUES:
            return cls(values, shares, True)
        is_open = np.bincount(codes)[[0, -1]] <= 1 + len(codes) // 200  # ties at an extreme mark a bound
        if len(values) > _KNOTS:
            knots = np.searchsorted(np.cumsum(shares), (np.arange(_KNOTS) + 0.5) / _KNOTS)
            knots, number = np.unique(knots, return_counts=True)
            values, shares = values[knots], number / _KNOTS
        margin = cls(values, shares, False)
        scores, count = margin.table[:, 0], max(int(_TAIL * len(values)), 3)
        low = np.log(values[:count]) if values[0] > 0 else values[:count]
        slopes = np.polyfit(scores[:count], low, 1)[0], np.polyfit(scores[-count:], values[-count:], 1)[0]
        return margin._replace(tails=tuple((is_open * slopes * _TAIL_STRETCH).tolist()))

    def bounded(self) -> Self:
        return self._replace(tails=(0, 0))

    @property
    def table(self) -> np.ndarray:
        """The scores of each value."""
        middle = np.clip(np.cumsum(self.shares) - self.shares / 2, 1e-12, 1 - 1e-12)
        raw = np.eye(len(self.values))[:, 1:] if self.is_discrete else ndtri(middle)[:, None]
        centred = raw - self.shares @ raw
        return centred / np.sqrt(self.shares @ centred**2)

    @property
    def width(self) -> int:
        return len(self.values) - 1 if self.is_discrete else 1

    def scores(self, column: np.ndarray) -> np.ndarray:
        scores = np.empty((len(column), self.width))
        for j, own in enumerate(self.table.T):
            scores[:, j] = np.interp(column, self.values, own)
        return scores

    def value(self, drawn: np.ndarray) -> np.ndarray:
        """From a class's position, or a number's score: a value that occurs, or one in a tail."""
        if self.is_discrete:
            return self.values[drawn.astype(int)]
        value, scores = self.values[np.searchsorted(np.cumsum(self.shares)[:-1], ndtr(drawn))], self.table[:, 0]
        down, up = self.tails[0] * np.minimum(drawn - scores[0], 0), self.tails[1] * np.maximum(drawn - scores[-1], 0)
        return (value * np.exp(down) if self.values[0] > 0 else value + down) + up


def scores_of(margins: list[Margin], values: np.ndarray) -> np.ndarray:
    return np.hstack([margin.scores(column) for margin, column in zip(margins, values.T, strict=True)])
