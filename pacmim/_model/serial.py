"""Serial correlation, between the user's rows and the core's, which are in time order."""

from dataclasses import replace

import numpy as np

from .._contract.clock import time_order
from .._contract.inputs import Completions, Grouping, Observations
from .._core.draws import Draws
from .._core.model.serial import SETTINGS
from .groups import GroupScaling


def in_time_order(data: Observations) -> Observations:
    if data.design.time is None:
        return data
    order, completions = time_order(data.design), data.completions
    if completions is not None:
        rows = order.argsort()[completions.rows]
        completions = Completions(np.sort(rows), *(table[:, rows.argsort()] for table in completions[1:]))
    by_row = {name: getattr(data, name) for name in ("y", "X", "linear", "weights", "offset", "sample_weights")}
    return replace(
        data,
        **{name: values[order] for name, values in by_row.items() if values is not None},
        groupings=tuple(Grouping(codes[order], terms[order]) for codes, terms in data.groupings),
        completions=completions,
        design=data.design.take(order),
    )


def without_paths(draws: Draws, rows: int) -> Draws:
    """Only a chain's state needs its paths, which have a number for each row."""
    by_output = draws.groups.reshape(len(draws), draws.coefficients.shape[1], -1)
    return replace(draws, groups=by_output[..., :-rows].reshape(len(draws), -1).copy())


def read_serial(groupings: list[GroupScaling], draws: Draws) -> np.ndarray:
    """The paths' SDs and then their time scales, each as draws by outputs. They follow the groupings' state."""
    first = sum(len(own.mixing) * (len(own.mixing) + 1 + 2 * own.levels) // 2 for own in groupings)
    by_output = draws.groups.reshape(len(draws), draws.coefficients.shape[1], -1)
    return np.moveaxis(by_output[..., first : first + SETTINGS], -1, 0)


def serial_covariance(gaps: np.ndarray, some: np.ndarray, sd: float, time_scale: float) -> np.ndarray:
    """Of the path, among some rows."""
    series, times = np.isinf(gaps).cumsum()[some], np.where(np.isinf(gaps), 0, gaps).cumsum()[some]
    return sd**2 * np.exp(-np.abs(times[:, None] - times) / time_scale) * (series[:, None] == series)
