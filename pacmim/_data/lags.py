"""Lags: a table gains a column for each, found by the rows' times and not by their order."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from .._base.arguments import whole
from .._base.messages import Message, Term, listing, warn
from .._contract.clock import Clock, is_placed, series_codes
from .._contract.design import Design
from .._storage.pickles import public
from .read.design import design_of
from .read.limits import check_size
from .read.tables import require_columns
from .read.times import check_times
from .variables import read_numbers

MAX_LAG = 1000
NO_PAST = "lack of a past"  # as the cause of dropped rows
UNREACHED = "(unreached)"  # the column in which R marks new rows that lack one
_NOTABLE_LOSS = 0.01  # of the rows, to gaps within a series


@public()
@dataclass(frozen=True)
class Lags:
    """A smooth block of a column's present and past values, as `lags()` declares it in a formula. It needs `time`.

    Parameters
    ----------
    column : str
        Its name, which is the block's too. The lags are the variables "column[0]", "column[1]", and so on.
    max_lag : int
        The longest lag, in steps of the times.

    Examples
    --------
    >>> import pacmim
    >>> pacmim.Lags("temp", 2).columns
    ['temp[0]', 'temp[1]', 'temp[2]']
    """

    column: str
    max_lag: int

    def __post_init__(self) -> None:
        if not isinstance(self.column, str):
            raise TypeError(f"lags need the name of a column, not {type(self.column).__name__}")
        object.__setattr__(self, "max_lag", whole(self.max_lag, f"the longest lag of {self.column!r}", 1, MAX_LAG))

    @property
    def columns(self) -> list[str]:
        """The names of the lags."""
        return [f"{self.column}[{lag}]" for lag in range(self.max_lag + 1)]


class Past(NamedTuple):
    """What a fit keeps, so that new rows get their lags as its own did."""

    lags: dict[str, int]  # the longest, by column
    clock: Clock

    @property
    def blocks(self) -> list[Lags]:
        return [Lags(*each) for each in self.lags.items()]

    @classmethod
    def of(cls, lags: Mapping[str, int], design: Design) -> Self:
        if design.time is None:
            raise ValueError(Message("lags follow the rows' times, so they need ", Term("time=")))
        check_times(design)
        return cls(dict(lags), Clock.of(design))

    def to_payload(self) -> list[Any]:
        return [list(self.lags), list(self.lags.values()), *self.clock]

    @classmethod
    def from_payload(cls, payload: list[Any]) -> Self:
        return cls(dict(zip(payload[0], map(int, payload[1]), strict=True)), Clock(*payload[2:]))

    def lagged(self, frame: pd.DataFrame, design: Design, what: str) -> tuple[pd.DataFrame, np.ndarray]:
        """The columns of lags, and the rows whose past is not all there."""
        require_columns(frame, self.lags, what)
        check_size(len(frame), sum(self.lags.values()), "the table of lags")
        earlier, columns = self._earlier(design, max(self.lags.values())), dict[str, np.ndarray]()
        if (unreached := earlier.min(axis=0) < 0).all():
            name = max(self.lags, key=self.lags.__getitem__)
            raise ValueError(
                f"no row of {what} has the past that lags of {name!r} need: the {self.lags[name]} rows before it, in "
                f"steps of {self.clock.describe()}. Add those rows; if some times never occur, number the others"
            )
        for block in self.blocks:
            values = np.append(read_numbers(block.column, frame[block.column]), np.nan)
            columns |= {name: values[rows] for name, rows in zip(block.columns, earlier, strict=False)}
        return pd.DataFrame(columns, frame.index), unreached

    def _earlier(self, design: Design, most: int) -> np.ndarray:
        """Lags by rows: the position of the row so many steps before, or -1."""
        assert design.time is not None
        rows, found = np.flatnonzero(is_placed(design)), np.full((most + 1, len(design.time.values)), -1)
        series, ticks = series_codes(design)[rows], self.clock.ticks(design.time.values[rows])
        known = pd.MultiIndex.from_arrays([series, ticks])
        if not known.is_unique:
            raise ValueError(f"column {design.time.name!r} has several times within a step of {self.clock.describe()}")
        before = known.get_indexer(pd.MultiIndex.from_arrays([series, ticks - self.clock.step]))
        previous = np.full(found.shape[1] + 1, -1)
        previous[rows], found[0, rows] = np.append(rows, -1)[before], rows
        for lag in range(most):
            found[lag + 1] = previous[found[lag]]
        return found

    def for_training(self, frame: pd.DataFrame, design: Design, what: str) -> tuple[pd.DataFrame, np.ndarray]:
        """`lagged`. A series' first rows are sure to go, but a gap in it may be news."""
        lagged, unreached = self.lagged(frame, design, what)
        if clashes := frame.columns.intersection(lagged.columns).tolist():
            raise ValueError(f"{what} has a column {listing(clashes)}, which is the name of a lag; rename it")
        sizes = np.unique(series_codes(design)[is_placed(design)], return_counts=True)[1]
        lost = unreached.sum() - np.minimum(sizes, max(self.lags.values())).sum()
        if lost > _NOTABLE_LOSS * len(frame):
            warn(f"gaps in the times leave {lost} more rows without their past, in steps of {self.clock.describe()}")
        return lagged, unreached

    def for_new_rows(self, frame: pd.DataFrame, fitted: Design) -> tuple[pd.DataFrame, np.ndarray | None]:
        """The table with its lags, unless it brings those too."""
        if all(name in frame.columns for block in self.blocks for name in block.columns):
            return frame, frame[UNREACHED].to_numpy(bool) if UNREACHED in frame.columns else None
        names = {what: own.names for what, own in fitted.items() if what in ("time", "series")}
        require_columns(frame, [name for own in names.values() for name in own], "new, which must bring its own past,")
        design = design_of({what: [frame[name] for name in own] for what, own in names.items()})
        self.check_new_times(design)
        lagged, unreached = self.lagged(frame, design, "new")
        return pd.concat([frame.drop(columns=lagged.columns, errors="ignore"), lagged], axis=1), unreached

    def check_new_times(self, design: Design) -> None:
        assert design.time is not None
        if design.time.is_date != (self.clock.unit != "number"):
            kind = "numbers" if design.time.is_date else "dates"
            raise ValueError(f"column {design.time.name!r} must hold {kind}, as it did in the fit")
        check_times(design, "the new rows")
