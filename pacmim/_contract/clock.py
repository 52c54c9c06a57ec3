"""The times of rows as whole numbers of steps."""

from typing import NamedTuple, Self

import numpy as np

from .design import Design

_DAY = 86_400_000  # milliseconds, in which dates are whole numbers
_DURATIONS = {"week": 7 * _DAY, "day": _DAY, "hour": 3_600_000, "minute": 60_000, "second": 1000, "millisecond": 1}


class Clock(NamedTuple):
    unit: str  # "number", "millisecond" or "month"
    step: int  # the longest of which every distance within a series is a multiple

    @classmethod
    def of(cls, design: Design) -> Self:
        design = design.take(is_placed(design))
        assert design.time is not None
        unit = "number" if not design.time.is_date else "month" if are_months(design.time.values) else "millisecond"
        gaps = cls(unit, 1).gaps(design.take(time_order(design)))
        return cls(unit, int(np.gcd.reduce(gaps[np.isfinite(gaps)].astype(np.int64))) or 1)

    def ticks(self, times: np.ndarray) -> np.ndarray:
        """Known times, in units."""
        if self.unit == "number":
            return times.astype(np.int64)
        instants = as_instants(times)
        return (instants.astype("M8[M]") if self.unit == "month" else instants).astype(np.int64)

    def gaps(self, design: Design) -> np.ndarray:
        """For rows in order, the steps since the row before; infinite where a series begins."""
        assert design.time is not None
        gaps = np.diff(self.ticks(design.time.values), prepend=0) / self.step
        return np.where(np.diff(series_codes(design), prepend=-np.inf) != 0, np.inf, gaps)

    def describe(self, steps: float = 1) -> str:
        """Such as "1 day"."""
        size, unit = steps * self.step, "unit" if self.unit == "number" else self.unit
        if unit == "millisecond":
            unit = next((name for name, length in _DURATIONS.items() if size % length == 0), unit)
            size /= _DURATIONS[unit]
        return f"{size:g} {unit}{'s' * (size != 1)}"


def as_instants(days: np.ndarray) -> np.ndarray:
    """From days since 1970. NaN becomes NaT."""
    return np.round(days * _DAY).astype("M8[ms]")


def are_months(days: np.ndarray) -> bool:
    """Whether the dates share one day of the month, or are all a month's last."""
    for instants in (as_instants(days), as_instants(days + 1)):
        if len(np.unique(instants - instants.astype("M8[M]"))) == 1:
            return True
    return False


def series_codes(design: Design) -> np.ndarray:
    assert design.time is not None
    return np.zeros(len(design.time.values)) if design.series is None else design.series.values


def is_placed(design: Design) -> np.ndarray:
    """Which rows have a time and a series."""
    assert design.time is not None
    return ~np.isnan(design.time.values + series_codes(design))


def time_order(design: Design) -> np.ndarray:
    assert design.time is not None
    return np.lexsort((design.time.values, series_codes(design)))


def noise_gaps(design: Design) -> tuple[np.ndarray, str]:
    """The `Clock.gaps` of rows in order, in units of the median one, and that unit in words."""
    clock = Clock.of(design)
    gaps = clock.gaps(design)
    usual = np.quantile(gaps[np.isfinite(gaps)], 0.5, method="lower") if np.isfinite(gaps).any() else 1
    return gaps / usual, clock.describe(float(usual))
