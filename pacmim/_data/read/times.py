"""The times that order the rows."""

import numpy as np
import pandas as pd

from ..._base.messages import Message, Term
from ..._contract.clock import is_placed, series_codes, time_order
from ..._contract.design import Design
from ..dates import as_dates, show_date, to_days
from ..variables import read_variable


def read_times(columns: list[pd.Series]) -> tuple[np.ndarray, tuple[()], bool]:
    """The fields of a `Column`, after its names."""
    name = str(columns[0].name)
    if (dates := as_dates(name, columns[0])) is not None:
        days = to_days(dates)
        # Daily rows keep their time of day when the clocks change. Others keep their distance.
        return days if len(np.unique(np.round(days[~np.isnan(days)] % 1, 8))) == 1 else to_days(dates, "UTC"), (), True
    variable, values = read_variable(name, columns[0])
    known = values[~np.isnan(values)]
    if variable.kind != "number" or not (np.abs(known) < 2**53).all() or (known % 1).any():
        raise ValueError(Message(Term("time"), f" must be dates or whole numbers, and column {name!r} is neither"))
    return values.copy(), (), False


def check_times(design: Design, what: str = "the data") -> None:
    """Of every row, complete or not."""
    if design.time is None:
        if design.series is not None:
            raise ValueError(Message(Term("series="), " needs ", Term("time=")))
        return
    design = design.take(is_placed(design))
    design = design.take(time_order(design))
    assert design.time is not None
    is_repeat = (np.diff(design.time.values) == 0) & (np.diff(series_codes(design)) == 0)
    if is_repeat.any():
        row = int(is_repeat.argmax())
        time = show_date(design.time.values[row]) if design.time.is_date else int(design.time.values[row])
        cause = f"the time {time} is repeated in column {design.time.name!r} of {what}"
        if (series := design.series) is not None:
            raise ValueError(f"{cause}, within the series {series.levels[int(series.values[row])]!r}")
        raise ValueError(Message(cause, "; if there are several series, name their column as ", Term("series=")))
