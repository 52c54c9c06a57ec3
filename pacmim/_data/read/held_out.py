"""New rows with their response, against which a fit is judged."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from ..._base.messages import Message, Term, listing
from ..._contract.design import Column
from ..population import Population
from ..rows import Rows
from ..variables import Variable, read_groups, read_like, read_variable
from .new_rows import read_side
from .response import read_events
from .tables import as_array, as_column, as_frame, is_table, require_aligned, row_labels, without_r
from .times import read_times

if TYPE_CHECKING:
    from ..dataset import Dataset


class HeldOut(NamedTuple):
    """Complete rows."""

    y: np.ndarray  # as `Dataset.y`
    rows: Rows
    counts: np.ndarray | None  # frequency or sampling weights
    are_frequencies: bool
    #: Codes of each grouping, and of the clusters or spans of time, as `Groups.codes` has them in new rows.
    partitions: tuple[np.ndarray, ...]

    def take(self, chosen: np.ndarray) -> "HeldOut":
        counts, partitions = (
            None if self.counts is None else self.counts[chosen],
            tuple(own[chosen] for own in self.partitions),
        )
        return HeldOut(self.y[chosen], self.rows.take(chosen), counts, self.are_frequencies, partitions)

    def outermost(self) -> np.ndarray:
        """The first partition, or one that holds its parts whole."""
        return reduce(lambda found, codes: codes if is_within(found, codes) else found, self.partitions)

    @property
    def units(self) -> np.ndarray | None:
        """Codes from 0 of the rows that are not independent of each other. A row with no label is alone."""
        return numbered(self.outermost()) if self.partitions else None


def is_within(inner: np.ndarray, outer: np.ndarray) -> bool:
    inner, outer = numbered(inner), numbered(outer)
    return len(np.unique(inner * len(outer) + outer)) == inner.max() + 1


def numbered(codes: np.ndarray) -> np.ndarray:
    return np.unique(np.where(codes == -1, codes.max() + 1 + np.arange(len(codes)), codes), return_inverse=True)[1]


def training_rows(data: "Dataset") -> HeldOut:
    rows, design = data.rows(), data.design
    partitions = [] if design.time is None else [_spans(design.time.values)]
    if design.cluster is not None:  # its label holds only within its stratum
        strata = 0 if design.sample_strata is None else design.sample_strata.values
        partitions.append((strata * len(data.y) + design.cluster.values).astype(int))
    partitions += [grouping.codes for grouping in rows.groupings]
    return HeldOut(data.y, rows, data.population().counts, data.sample_weights is None, tuple(partitions))


def _spans(times: np.ndarray) -> np.ndarray:
    """As many runs of consecutive times as each has times, which are about independent."""
    distinct, place = np.unique(times, return_inverse=True)
    return place // max(int(np.sqrt(len(distinct))), 1)


def _new_partitions(data: "Dataset", population: Population) -> Iterator[np.ndarray]:
    design, others = data.design, population.others
    if design.time is not None:
        is_there = design.time.name in others.columns
        yield _spans(
            read_times([population._kept(others[design.time.name])])[0] if is_there else np.arange(len(population))
        )
    if design.cluster is not None:
        parts = [own for own in (design.sample_strata, design.cluster) if own and set(own.names) <= set(others.columns)]
        if not parts or parts[-1] is not design.cluster:
            yield np.full(len(population), -1)
            return
        codes, labels = read_groups([population._kept(others[name]) for own in parts for name in own.names])
        met = {
            ":".join(str(own.levels[code]) for own, code in zip(parts, row, strict=True))
            for row in set(zip(*(own.values for own in parts), strict=True))
        }
        lookup = [k if str(label) in met else -2 - k for k, label in enumerate(labels)]
        yield np.array([*lookup, -1])[np.nan_to_num(codes, nan=-1).astype(int)]


def read_held_out(
    data: "Dataset",
    given: Any,
    what: str,
    own_groups: bool = False,
    linear: Any = None,
    offset: Any = None,
    weights: Any = None,
    wts: Any = None,
) -> HeldOut:
    """From a table that has the response among its columns, or a pair (response, predictors)."""
    if isinstance(given := without_r(given), tuple) and len(given) == 2:
        response, new = map(without_r, given)
        has_start = data.design.entry is not None and np.shape(response)[1:] == (3,)
        columns = _split(response, len(_part_names(data)) + has_start)
        start = columns.pop(0) if has_start else None
    elif is_table(given):
        response, new, start = None, given, None
        columns = [_part(data, as_frame(new, what), name, what) for name in _part_names(data)]
    else:
        raise ValueError(_needs(data.response.name, what))
    population = data.population(new, linear, offset, weights, own_groups=own_groups)
    rows, counts = population.rows(), population.average_weights(wts, False)
    if counts is not None and data.freq_weights is not None and (counts != counts.round()).any():
        raise ValueError("the held-out rows' frequency weights must be whole numbers")
    length = len(rows.X if rows.complete is None else rows.complete)
    labels = None if row_labels(response) is None else row_labels(new)
    for column in columns:
        require_aligned(column, length, labels, "the held-out response")
    y = _coded(data, columns)[slice(None) if rows.complete is None else rows.complete]
    if np.isinf(y).any():
        raise ValueError(f"the held-out response {data.response.name!r} has infinite values")
    known = ~np.isnan(y.reshape(len(y), len(columns))).any(axis=1)
    if data.design.entry is not None:
        entry = _entries(data, data.design.entry, start, new, what).take(
            slice(None) if rows.complete is None else rows.complete
        )
        if (y[:, 0] <= entry.values).any():
            raise ValueError(f"each held-out stop must be after its start {entry.name!r}")
        rows, known = rows._replace(design=replace(rows.design, entry=entry)), known & ~np.isnan(entry.values)
    for each in (counts, rows.weights):
        known &= each is None or each > 0
    if not known.any():
        raise ValueError(Message(Term(what), " has no complete rows"))
    partitions = *_new_partitions(data, population), *(grouping.codes for grouping in rows.groupings)
    return HeldOut(y, rows, counts, data.freq_weights is not None, partitions).take(known)


def _entries(data: "Dataset", fitted: Column, start: pd.Series | None, new: Any, what: str) -> Column:
    if start is None and not is_table(new):
        raise ValueError("the held-out response must have 3 columns: the start, the stop and the event")
    start = _part(data, as_frame(new, what), fitted.name, what) if start is None else start
    return replace(fitted, values=read_like(Variable(fitted.name), start))


def _needs(name: str, what: str) -> Message:
    return Message(Term(what), f" must be a table with a column {name!r}, or a pair (response, predictors)")


def _part_names(data: "Dataset") -> list[str]:
    if not data.is_censored:
        return list(data.outcomes) if data.y.ndim > 1 else [data.response.name]
    inside = data.response.name.removeprefix("Surv(").removesuffix(")")
    try:
        call = ast.parse(code := f"f({inside})", mode="eval").body
        names = [ast.get_source_segment(code, each) or "" for each in getattr(call, "args", ())]
    except SyntaxError:  # the columns' names are not Python's
        names = inside.split(", ")
    return ["time", "event", *names][-2:]


def _part(data: "Dataset", frame: pd.DataFrame, name: str, what: str) -> pd.Series:
    if name in frame.columns:
        return frame[name]
    if (encoder := data.response_encoders.get(name, data.response_encoder)) is None:
        raise ValueError(_needs(name, what))
    return pd.Series(read_side(encoder, frame, what).matrix[:, 0], frame.index)


def _split(response: Any, count: int) -> list[pd.Series]:
    if count == 1:
        return [as_column(response, "the held-out response")]
    table = as_frame(response, "the response") if is_table(response) else pd.DataFrame(as_array(response, "response"))
    if table.shape[1] != count:
        raise ValueError(f"the held-out response must have {count} columns, not {table.shape[1]}")
    return [column for _, column in table.items()]


def _coded(data: "Dataset", columns: list[pd.Series]) -> np.ndarray:
    """With NaN where it is missing."""
    if len(columns) == 1:
        return read_like(data.response, columns[0])
    names = _part_names(data)
    if not data.is_censored:
        return np.column_stack([read_like(Variable(name), each) for name, each in zip(names, columns, strict=True)])
    times = read_like(Variable(names[0]), columns[0])
    if (times < 0).any():
        raise ValueError(f"the held-out times {listing(names[:1])} are negative in {np.sum(times < 0)} rows")
    if data.event_labels:
        return np.column_stack([times, read_like(Variable(names[1], "factor", data.event_labels), columns[1])])
    variable, status = read_variable(names[1], columns[1])
    events = np.full(len(status), np.nan)
    events[~np.isnan(status)] = read_events(variable, status[~np.isnan(status)])
    return np.column_stack([times, events])
