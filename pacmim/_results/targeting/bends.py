"""Unshrunk curves for lags. An index bends a sum of lags; these sum a bend of each, as a distributed lag model does."""

from typing import NamedTuple

import numpy as np

from ..fit import Fit

_KNOTS = 0.01, 0.1, 0.5, 0.9, 0.99  # quantiles


class Bends(NamedTuple):
    columns: np.ndarray  # of X
    knots: np.ndarray

    def at(self, X: np.ndarray) -> np.ndarray:
        """Natural cubic splines that are 1 at one inner knot and 0 at the others, each averaged over the columns."""
        from scipy.interpolate import CubicSpline

        spline = CubicSpline(self.knots, np.eye(len(self.knots))[:, 1:-1], bc_type="natural")
        values, ends = X[:, self.columns], self.knots[[0, -1]]
        below, above = (
            beyond(values - end, 0).mean(axis=1) for beyond, end in zip((np.minimum, np.maximum), ends, strict=True)
        )
        return spline(np.clip(values, *ends)).mean(axis=1) + np.column_stack([below, above]) @ spline(ends, 1)


def lag_bends(fit: Fit, sums: np.ndarray) -> tuple[Bends, ...]:
    """For each of these sums of columns that is of lags."""
    past, found = fit.data.past, []
    for block in fit.specification.blocks:
        if past is not None and block.name in past.lags:
            knots = np.unique(np.quantile(fit.data.X[:, block.columns[0]], _KNOTS, method="inverted_cdf"))
            sets = [np.flatnonzero(own) for own in sums.T if own[list(block.columns)].any()]
            found += [Bends(columns, knots) for columns in sets if len(knots) > 2]
    return tuple(found)
