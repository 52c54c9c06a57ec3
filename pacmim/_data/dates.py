"""Dates as days since 1970, and the cycles that they show."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._base.messages import Message, Term
from .._contract.clock import are_months, as_instants

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?P<zone>Z|[+-]\d\d(?::?\d\d)?)?)?")
HOW_TO_PARSE = Term("pandas.to_datetime(column, format=...)", "as.Date(column, format = )")
YEAR = 365.2425
_HARMONICS = 3
_WEEKDAYS = "Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"  # from 1 January 1970
_LEAST_TURNS = 1.5  # of a cycle, without which it cannot be told from the trend


class Cycle(NamedTuple):
    """Columns that repeat with a variable, and enter an index together."""

    period: float
    harmonic: int  # its cosine and sine; or 0, for indicators of `days` after the first
    days: tuple[int, ...] = ()  # of the week
    shift: float = 0  # added to the values; it puts a whole day in the middle of its weekday

    def columns(self, values: np.ndarray) -> np.ndarray:
        if self.harmonic:
            angles = 2 * np.pi * self.harmonic * ((values + self.shift) % self.period) / self.period
            return np.column_stack([np.cos(angles), np.sin(angles)])
        is_day = np.floor(values[:, None] + self.shift) % 7 == self.days
        is_other = ~is_day.any(axis=1, keepdims=True)  # a weekday that the fit never met is an average one
        return np.where(np.isnan(values[:, None]), np.nan, is_day + is_other / len(self.days))[:, 1:]

    def labels(self) -> list[str]:
        if self.harmonic:
            return [f"{wave}{self.harmonic}" for wave in ("cos", "sin")]
        return [_WEEKDAYS[day] for day in self.days[1:]]


def harmonics(values: np.ndarray, period: float, resolution: float) -> list[Cycle]:
    """As many as the places in the cycle that occur can tell apart."""
    places = len(np.unique(np.round(values[~np.isnan(values)] / period * resolution) % resolution))
    if places == 2:  # they may be opposite, and neither wave must be constant
        return [Cycle(period, 1, (), period / 7)]
    return [Cycle(period, k) for k in range(1, 1 + min((places - 1) // 2, _HARMONICS))]


def calendar(days: np.ndarray) -> list[tuple[str, Cycle]]:
    """The cycles that these dates show, by name."""
    days = np.unique(days[~np.isnan(days)])
    if len(days) < 3:
        return []
    span, found = np.ptp(days), list[tuple[str, Cycle]]()
    if span >= _LEAST_TURNS * YEAR and len(np.unique(as_instants(days).astype("M8[M]").astype(int) % 12)) > 1:
        found += [("year", cycle) for cycle in harmonics(days, YEAR, 12)]
    whole = np.unique(np.floor(days))
    weekdays = tuple(sorted(set((whole % 7).astype(int).tolist()), key=lambda day: (day + 3) % 7))
    if span >= _LEAST_TURNS * 7 and len(weekdays) > 1 and np.median(np.diff(whole)) < 7 and not are_months(days):
        found.append(("weekday", Cycle(7, 0, weekdays, 0 if (days % 1).any() else 0.5)))
    if span >= _LEAST_TURNS:
        found += [("hour", cycle) for cycle in harmonics(days, 1, 24)]
    return found


def as_dates(name: str, column: pd.Series) -> pd.Series | None:
    """None unless the column holds dates, or text in ISO form."""
    if column.dtype.kind == "M":
        return (
            column if isinstance(column.dtype, np.dtype | pd.DatetimeTZDtype) else pd.to_datetime(column.astype(object))
        )
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.start_time
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return None
    kind = pd.api.types.infer_dtype(column)
    if kind in ("date", "datetime", "datetime64"):
        return pd.to_datetime(column)
    if kind != "string" or not _ISO.fullmatch(next((cell.strip() for cell in column.dropna() if cell.strip()), "")):
        return None
    text = column.str.strip().replace("", None)
    matches = {cell: _ISO.fullmatch(cell) for cell in text.dropna().unique()}
    has_offsets = len({match["zone"] for match in matches.values() if match}) > 1
    dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=has_offsets)
    stray = [cell for cell, match in matches.items() if not match] or text[dates.isna() & text.notna()].tolist()
    if stray:
        cause = f"column {name!r} holds dates, but {stray[0]!r} is not one in ISO form; correct it, or parse them with "
        raise ValueError(Message(cause, HOW_TO_PARSE))
    return dates


def zone_of(dates: pd.Series) -> str | None:
    """As pandas reads it back."""
    zone: Any = dates.dt.tz
    if zone is None:
        return None
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    return name or dates.dropna().iloc[0].strftime("UTC%z")


def to_days(dates: pd.Series, zone: str | None = None) -> np.ndarray:
    """On their own clock, or on that of `zone` if they have one to convert from."""
    if dates.dt.tz is not None:
        dates = (dates if zone is None else dates.dt.tz_convert(zone)).dt.tz_localize(None)
    return ((dates.dt.as_unit("ms").to_numpy() - np.datetime64(0, "ms")) / np.timedelta64(1, "D")).astype(float)


def show_date(days: float) -> str:
    return str(pd.Timestamp(as_instants(np.array(days))[()]).round("s")).removesuffix(" 00:00:00")
