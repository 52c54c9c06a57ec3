"""A contrast in each row by itself, and the draws behind a contrast."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..._base.messages import Message, Term
from ..._data import Population
from ..estimates import with_design
from ..fit import Fit
from ..predictions.simulation import require_room
from ..targeting.modifiers import modified
from ..targeting.step import targeted
from .averages import Answer, is_defined, without_gaps
from .changes import CONTRAST_COLUMNS, Comparison, read_contrast, unshrunk
from .question import Question

_DRAWS, _ROWS_AT_A_TIME = 1000, 1000


def refuse_averages(**keywords: Any) -> None:
    if given := [name for name, value in keywords.items() if value is not None]:
        raise ValueError(Message(Term(given[0]), " is for averages, so it cannot be used with ", Term("per_row=True")))


def row_contrasts(question: Question, a: Any, b: Any, alpha: float, comparison: Comparison) -> pd.DataFrame:
    """With outcomes or times, a key comes first and the labels repeat."""
    fit, rows = question.fit, question.population.rows()
    parts = [comparison.summarise(fit, answer, alpha) for answer in _answers(question, a, b, comparison)]
    numbers = {name: rows.spread(np.concatenate([part[name] for part in parts])[:, 0]) for name in CONTRAST_COLUMNS}
    count, width = numbers["se"].shape
    labels = pd.RangeIndex(count) if rows.labels is None else rows.labels
    table = pd.DataFrame(
        {name: each.T.ravel() for name, each in numbers.items()}, labels.append([labels] * (width - 1))
    )
    if axis := fit.axis(question.scale):
        for k, name in enumerate(axis.names):
            table.insert(k, name, axis.keys.get_level_values(name).repeat(count))
    return table


def contrast_draws(question: Question, a: Any, b: Any, comparison: Comparison, per_row: bool) -> np.ndarray:
    if per_row:
        require_room(len(question.fit.draws(_DRAWS)), len(question.population), question.fit.width(question.scale))
        draws = np.hstack([answer.draws for answer in _answers(question, a, b, comparison)])[:, :, 0]
        draws = question.population.rows().spread(draws.swapaxes(0, 1)).swapaxes(0, 1)
        draws = draws if question.fit.axis(question.scale) else draws[..., 0]
    else:
        settings, names, modifiers = read_contrast(question, a, b)
        draws = unshrunk(question, settings, names, comparison, modifiers).draws
        draws = draws.reshape(len(draws), -1) if question.key_names else draws.ravel()
    return draws if comparison.kind == "difference" else np.exp(draws)


def _answers(question: Question, a: Any, b: Any, comparison: Comparison) -> Iterator[Answer]:
    """For some rows at a time, each in the place of a subgroup. A row that a setting leaves undefined has NaN."""
    settings, names, modifiers = read_contrast(question, a, b)
    fit = targeted(question.fit, names, modifiers)
    draws, count = fit.draws(_DRAWS), len(question.population)
    fit = modified(fit, names, draws)
    for rows in np.array_split(np.arange(count), -(-count // _ROWS_AT_A_TIME)):
        point = None
        if not fit.is_sampled:
            ways = question.turns
            point = comparison.combine(_means(fit.point, question, settings, rows, ways).mean(axis=0, keepdims=True))[0]
        yield Answer(with_design(fit, comparison.combine(_means(fit, question, settings, rows, draws)), draws), point)


def _means(fit: Fit, question: Question, settings: list[Population], rows: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Draws by settings by rows by outcomes."""
    with np.errstate(all="ignore"):
        moved = [setting.rows(rows) for setting in settings]
    found = [
        np.where(is_defined(own)[:, None], fit.values(without_gaps(own), draws, question.scale), np.nan)
        for own in moved
    ]
    return np.stack(found, axis=1)
