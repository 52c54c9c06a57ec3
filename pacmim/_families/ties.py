"""Tied events show that times were rounded: an event recorded at t happened in a *span* that ends at t.

The span of a time with several events begins at the last earlier event's time, as in Kalbfleisch and Prentice's grouped
likelihood. That of a lone event is as short as the two nearest times are apart. With no ties there are no spans.
"""

import numpy as np
from scipy.optimize import minimize

_SAME = 1e-9  # times that differ by less, relative to their size, differ only by floating-point error


def read(
    y: np.ndarray, counts: np.ndarray, weights: np.ndarray, entry: np.ndarray
) -> tuple[np.ndarray, float, float | None]:
    """The spans, by start and end; how long before a recorded 0 the clock starts; the best Weibull's log shape.

    `counts` has the copies of each event. Events at 0 mean that times were rounded to the nearest, or down.
    """
    is_event = y[:, 1] > 0
    times, position = np.unique(y[is_event, 0], return_inverse=True)
    is_last = np.append(np.diff(times) > _SAME * times[1:], True)
    times, is_tied = times[is_last], np.diff(np.bincount(position, counts).cumsum()[is_last], prepend=0) > 1
    if not is_tied.any():
        return np.empty((0, 2)), 0.0, None
    known = np.union1d(times if times[-1] else y[:, 0], 0)
    finest, options = float(np.diff(known).min()) if len(known) > 1 else 1.0, []
    for lead in (0.0,) if times[0] else (finest / 2, finest):
        before = np.append(entry.min(), times[:-1] + lead)
        spans = np.column_stack([np.where(is_tied, before, np.maximum(times + lead - finest, before)), times + lead])
        low, high = ends(y[:, 0] + lead, is_event, spans)
        options.append((*_best_weibull(np.minimum(entries(entry, spans), low), low, high, weights), lead, spans))
    _, log_shape, lead, spans = min(options, key=lambda option: option[0])
    return spans, lead, log_shape


def ends(times: np.ndarray, is_event: np.ndarray, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each event's span. A row that is censored inside one was last at risk at its start, as in Kaplan and Meier's
    curve. Both ends of any other row are its time."""
    if not len(spans):
        return times, times
    start, end = spans[np.minimum(np.searchsorted(spans[:, 1], times), len(spans) - 1)].T
    is_inside = (start < times) & (times <= end * np.where(is_event, 1, 1 - _SAME))
    low = np.where(is_inside, start, times)
    return low, np.where(is_inside & is_event, end, low)


def entries(times: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """A row that enters inside a span is at risk in all of it. So cutting a row in two changes nothing."""
    return ends(times, np.zeros(len(times), bool), spans)[0]


def _best_weibull(entry: np.ndarray, low: np.ndarray, high: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Without covariates: the negative log posterior, and the log shape."""
    unit, (starts, place) = np.median(high[low < high]), np.unique(entry, return_inverse=True)
    starts, entering = starts / unit, np.bincount(place, weights)
    pairs, position = np.unique(low + 1j * high, return_inverse=True)
    weights, has_event = np.bincount(position, weights), pairs.real < pairs.imag
    times = np.array([pairs.real, pairs.imag]) / unit

    def loss(point: np.ndarray) -> float:
        with np.errstate(all="ignore"):
            before, after = np.exp(point[0]) * times ** np.exp(point[1])
            chances = np.log(-np.expm1(before - after)[has_event])
            survived = weights @ before - np.exp(point[0]) * entering @ starts ** np.exp(point[1])
            return float(np.nan_to_num(survived - weights[has_event] @ chances + point[1] ** 2 / 2, nan=np.inf))

    first = np.array([np.log(weights[has_event].sum() / (weights @ times[1] - entering @ starts)), 0])
    options = {"initial_simplex": first + 0.5 * np.eye(3, 2, -1)}
    best = minimize(loss, first, method="Nelder-Mead", bounds=[(None, None), (-3, 4)], options=options)
    return best.fun, float(best.x[1])
