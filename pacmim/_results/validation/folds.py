"""Which rows each fit of a cross-validation sees, and which it predicts."""

from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..._base.arguments import whole
from ..._base.messages import Message, Term, listing
from ..._data import Dataset
from ..._data.new_levels import Unmet, absent_from
from ..._data.read.checks import check_dataset
from ..._data.read.held_out import HeldOut, training_rows
from ..._data.read.tables import as_column, row_labels, without_r
from ..._data.variables import read_labels


class Fold(NamedTuple):
    """Copies of each row: 0 or 1, unless the rows have frequencies."""

    label: Any
    seen: np.ndarray
    held: np.ndarray


def make_folds(data: Dataset, folds: Any, are_classes: bool, rng: np.random.Generator) -> list[Fold]:
    copies = np.ones(len(data.y)) if data.freq_weights is None else data.freq_weights
    if np.ndim(folds := without_r(folds)) or isinstance(folds, str):
        codes, labels = _given(data, folds)
        if data.design.time is not None:
            return _forward(data.design.time.values, codes, labels)
        return [Fold(label, copies * (codes != k), copies * (codes == k)) for k, label in enumerate(labels)]
    if data.design.time is not None:
        times, place = np.unique(data.design.time.values, return_inverse=True)
        count = 1 + whole(folds, "folds", 1, len(times) - 1)
        return _forward(place, place * count // len(times), range(count))
    units = training_rows(data).units
    count = whole(folds, "folds", 2, data.units if units is None else max(int(units.max()) + 1, 2))
    if units is not None:
        place = _balanced(np.bincount(units, copies), count, rng)[units]
        held = [copies * (place == k) for k in range(count)]
    else:
        kinds = data.y[:, 1] if data.is_censored else data.y if are_classes else np.zeros(len(copies))
        held = _dealt(copies, kinds, count, rng)
    return [Fold(k + 1, copies - own, own) for k, own in enumerate(held)]


def _forward(times: np.ndarray, codes: np.ndarray, labels: Any) -> list[Fold]:
    """Each fold is predicted from the rows before its first, so the earliest is only fitted."""
    folds = [Fold(label, 1.0 * (times < times[codes == k].min()), 1.0 * (codes == k)) for k, label in enumerate(labels)]
    spans = sorted((times[fold.held > 0].min(), times[fold.held > 0].max()) for fold in folds)
    if any(earlier[1] >= later[0] for earlier, later in pairwise(spans)):
        raise ValueError(
            Message(
                "with ", Term("time="), " only the past predicts, so folds must be spans of time that do not overlap"
            )
        )
    return [fold for fold in folds if fold.seen.any()]


def random_half(data: Dataset, rng: np.random.Generator) -> Fold:
    """Of the independent units, whatever they hold."""
    copies, units = np.ones(len(data.y)) if data.freq_weights is None else data.freq_weights, training_rows(data).units
    if units is None and data.freq_weights is not None:
        held = 1.0 * rng.binomial(copies.round().astype(int), 0.5)
    else:
        units = np.arange(len(copies)) if units is None else units
        held = copies * (rng.permutation(units.max() + 1) % 2)[units]
    return Fold("half", copies - held, held)


def unmet_levels(data: Dataset, fold: Fold) -> dict[str, Unmet]:
    return absent_from(data.population(), fold.seen > 0, fold.held > 0)


def held_rows(data: Dataset, fold: Fold) -> HeldOut:
    held = training_rows(data)._replace(rows=data.as_new(unmet_levels(data, fold)))
    held = held.take(rows := np.flatnonzero(fold.held))
    return held if data.freq_weights is None else held._replace(counts=fold.held[rows])


def seen_rows(data: Dataset, fold: Fold) -> Dataset:
    part = data.take(rows := np.flatnonzero(fold.seen))
    return part if data.freq_weights is None else replace(part, freq_weights=fold.seen[rows])


def require_fit(data: Dataset, fold: Fold, has_classes: bool) -> None:
    try:
        check_dataset(part := seen_rows(data, fold))
        if has_classes and len(lost := np.setdiff1d(data.y, part.y)):
            raise ValueError(f"no row has the class {listing(data.response.decode(lost))}")
        if (strata := data.design.strata) and len(lost := np.setdiff1d(strata.values, strata.values[fold.seen > 0])):
            raise ValueError(f"no row is of the stratum {listing(strata.levels[code] for code in lost)}")
        if data.is_censored and len(np.setdiff1d(data.y[:, 1], [0, *part.y[:, 1]])):
            raise ValueError("no row has the event")
    except ValueError as error:
        raise ValueError(f"in the rows that are fitted to predict fold {fold.label!r}, {error}") from None


def _given(data: Dataset, folds: Any) -> tuple[np.ndarray, tuple[Any, ...]]:
    column = data.population().column(folds, "folds") if isinstance(folds, str) else as_column(folds, "folds")
    labels = data.labels
    if (
        row_labels(folds) is not None
        and labels is not None
        and column.index.is_unique
        and labels.isin(column.index).all()
    ):
        column = column.loc[labels]
    elif len(column) == len(data.y) + data.dropped and labels is not None and labels.isin(range(len(column))).all():
        column = column.iloc[labels] if data.dropped and labels.is_monotonic_increasing else column
    if len(column) != len(data.y):
        cause = f" must be a number, or a label for each of the {len(data.y)} fitted rows, not {len(column)} labels"
        raise ValueError(Message(Term("folds"), cause))
    codes, levels = read_labels(column)
    used, codes = np.unique(codes, return_inverse=True)
    if np.isnan(used).any() or len(used) < 2:
        raise ValueError(Message(Term("folds"), " must give every row a label, and have at least two"))
    return codes, tuple(levels[int(code)] for code in used)


def _balanced(sizes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each unit's fold. In random order, each goes to the fold that is smallest so far."""
    place, totals = np.empty(len(sizes), int), np.zeros(count)
    for unit in rng.permutation(len(sizes)):
        place[unit] = totals.argmin()
        totals[place[unit]] += sizes[unit]
    return place


def _dealt(copies: np.ndarray, kinds: np.ndarray, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The copies are dealt round like cards, kind after kind, so each fold has its share of a rare class."""
    order, ends = np.lexsort((rng.random(len(copies)), kinds)), np.empty(len(copies))
    ends[order] = copies[order].cumsum()
    return [(ends + k) // count - (ends - copies + k) // count for k in range(count)]
