"""Standard errors of anything that is a function of the rows' weights, by a bootstrap of the independent units."""

from collections.abc import Callable

import numpy as np

from ..._data.read.held_out import numbered
from .forecast import Forecast

#: From weights as samples by rows, to values with the samples on their first axis.
Statistic = Callable[[np.ndarray], np.ndarray]
_SAMPLES, _VALUES, _CELLS = (200, 1000), 1_000_000, 1_000_000  # the least and most; those times the rows; at a time


def with_errors(found: Forecast, statistic: Statistic) -> tuple[np.ndarray, np.ndarray]:
    """The estimate, and its standard error: NaN if there is only one unit, or the samples seldom define it."""
    rng, rows = np.random.default_rng(0), len(found.counts)
    units = np.arange(rows) if found.units is None else numbered(found.units)
    sizes = found.counts if found.units is None and found.are_frequencies else np.ones(units.max() + 1)
    samples, total = int(np.clip(_VALUES // rows, *_SAMPLES)), round(sizes.sum())

    def resampled(count: int) -> np.ndarray:
        # One unit fewer than there are takes out the bootstrap's downward bias (Rao and Wu, 1988).
        drawn = rng.multinomial(total - 1, sizes / sizes.sum(), count)
        return statistic((drawn / sizes)[:, units] * found.counts)

    with np.errstate(all="ignore"):
        estimate = statistic(found.counts[None])[0]
        batches = np.array_split(np.arange(samples), min(-(-samples * rows // _CELLS), samples))
        values = np.ma.masked_invalid(np.concatenate([resampled(len(batch)) for batch in batches]))
    return estimate, np.where(values.count(axis=0) > samples / 2, values.std(axis=0, ddof=1).filled(np.nan), np.nan)
