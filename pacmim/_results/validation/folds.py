"""Which rows each fit of a cross-validation sees, and which it predicts."""

from typing import Any, NamedTuple

import numpy as np

from ..._base.arguments import whole
from ..._base.messages import Message, Term
from ..._data import Dataset
from ..._data.read.held_out import training_rows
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
        return [Fold(label, copies * (codes != k), copies * (codes == k)) for k, label in enumerate(labels)]
    units = training_rows(data).units
    count = whole(folds, "folds", 2, data.units if units is None else max(int(units.max()) + 1, 2))
    if units is not None:
        place = _balanced(np.bincount(units, copies), count, rng)[units]
        held = [copies * (place == k) for k in range(count)]
    else:
        kinds = data.y[:, 1] if data.is_censored else data.y if are_classes else np.zeros(len(copies))
        held = _dealt(copies, kinds, count, rng)
    return [Fold(k + 1, copies - own, own) for k, own in enumerate(held)]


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
