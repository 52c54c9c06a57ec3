"""Checks of entry times and strata."""

import numpy as np

from ..._base.messages import Message, Term
from ..._contract.design import Column
from ..dataset import Dataset

MAX_STRATA = 500


def check_follow_up(data: Dataset) -> None:
    entry, strata = data.design.entry, data.design.strata
    for what, column in (("entry", entry), ("strata", strata)):
        if column is not None and not data.is_censored:
            raise ValueError(Message(Term(what), " needs a survival model, as in Surv(time, event) ~ x"))
    if entry is not None:
        _check_entry(data, entry)
    if strata is not None:
        if len(strata.levels) > MAX_STRATA:
            count = f"{strata.name!r} makes {len(strata.levels):,} strata, and the limit is {MAX_STRATA}"
            raise ValueError(f"{count}; frailty() gives each of many groups its own level of one baseline")
        if both := [name for name in strata.names if name in data.variables]:
            raise ValueError(f"{both[0]!r} gives the strata, so it cannot be a predictor too; leave it out of those")


def _check_entry(data: Dataset, entry: Column) -> None:
    start, stop = entry.values, data.y[:, 0]
    if start.min() < 0:
        raise ValueError(f"the start times {entry.name!r} are negative in {np.count_nonzero(start < 0)} rows")
    if len(wrong := np.flatnonzero(stop <= start)):
        first = wrong[0] if data.labels is None else data.labels[wrong[0]]
        raise ValueError(
            f"each stop in {data.response.name} must be after its start {entry.name!r}, but is not "
            f"in {len(wrong)} rows, such as row {first}, from {start[wrong[0]]:g} to {stop[wrong[0]]:g}"
        )
    labelled = [Column((groups.name,), groups.codes, groups.labels) for groups in data.groupings]
    for subjects in (*labelled, *(column for what, column in data.design.items() if what == "cluster")):
        _refuse_overlaps(subjects, start, stop)


def _refuse_overlaps(subjects: Column, start: np.ndarray, stop: np.ndarray) -> None:
    """The patients of a clinic overlap. Labels are taken for subjects where most rows start as the last stops."""
    order = np.lexsort((stop, start, subjects.values))
    before, after = order[:-1], order[1:]
    is_same = subjects.values[before] == subjects.values[after]
    before, after = before[is_same], after[is_same]
    meets = np.isclose(start[after], stop[before], rtol=1e-9, atol=0)
    overlaps = (start[after] < stop[before]) & ~meets
    if overlaps.any() and 2 * meets.sum() > len(meets) and not _are_paired(subjects.values, overlaps, after):
        one, other = before[overlaps][0], after[overlaps][0]
        raise ValueError(
            f"the intervals of one {subjects.name!r} overlap: {subjects.levels[subjects.values[one]]!r} has "
            f"({start[one]:g}, {stop[one]:g}] and ({start[other]:g}, {stop[other]:g}], which counts some time twice"
        )


def _are_paired(codes: np.ndarray, overlaps: np.ndarray, rows: np.ndarray) -> bool:
    """Whether overlaps are the rule, as with two eyes."""
    return 2 * len(np.unique(codes[rows[overlaps]])) > len(np.unique(codes[rows]))
