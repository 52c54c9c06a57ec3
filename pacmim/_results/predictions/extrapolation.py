"""Warnings of rows and settings that lie far outside the data."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..._base.messages import listing, warn
from ..._data import Rows
from ..fit import Fit

_MARGIN = 0.25  # of a column's range in training
_CAUTION = "the link is bounded there, and the data say nothing of its value"


def warn_of_extrapolation(fit: Fit, rows: Rows) -> None:
    lowest, highest = fit.data.exog.range
    outside, columns = np.zeros(len(rows.X), dtype=bool), []
    for j in np.flatnonzero(np.diff(fit.point.included.indptr) >= 0.1 * fit.point.size):
        if (beyond := _is_far(rows.X[:, j], lowest[j], highest[j])).any():
            outside |= beyond
            columns.append(fit.data.columns[j])
    if columns:
        count = f"{outside.sum()} of {len(outside)} rows"
        warn(f"{count} lie far outside the training range of {listing(columns)}; {_CAUTION}")


def warn_of_far_settings(fit: Fit, values: Mapping[str, Any], what: str) -> None:
    """`values` are coded. A variable of the offset alone acts as the user said, at any value."""
    for name in filter(fit.data.variables.__contains__, values):
        observed = fit.data.observed(name)
        lowest, highest = observed.min(), observed.max()
        if _is_far(np.asarray(values[name]), lowest, highest).any():
            warn(f"{what} sets {name!r} far outside its training range, {lowest:.4g} to {highest:.4g}; {_CAUTION}")


def _is_far(values: np.ndarray, lowest: float, highest: float) -> np.ndarray:
    margin = _MARGIN * (highest - lowest)
    return (values < lowest - margin) | (values > highest + margin)
