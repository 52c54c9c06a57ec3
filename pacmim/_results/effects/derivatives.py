"""Average derivatives of the response."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..._storage.pickles import public
from ..estimates import summarise, with_mcse
from ..fit import Fit
from .averages import Answer
from .changes import Comparison, changes
from .question import Question, ask
from .variables import jumps_in, movable, typical_values

_COLUMNS = ["dy/dx", "se", "lower", "upper", "mcse"]
_STEP, _WIDE_STEP = 1e-3, 0.25  # to each side, as shares of the distance between the quartiles


@public("pacmim.results")
@dataclass(frozen=True)
class MarginalEffects:
    """Average derivatives of the response, from `MultiIndexResults.get_margeff`.

    For a factor they are the average changes from its first level to each other. A variable with two values has the
    slope between them. One that enters through a step, such as `I(x > 0)` or one that the fit found, has the average
    change for one more if it is a whole number, and otherwise the slope over half the distance between its quartiles.
    """

    _fit: Fit
    _variables: list[str]

    @cached_property
    def _found(self) -> tuple[Any, ...]:
        return _derivatives(ask(self._fit), self._variables)

    def summary_frame(self, alpha: float = 0.05, *, mcse: bool = False) -> pd.DataFrame:
        """The derivatives as a table.

        Parameters
        ----------
        alpha : float
            Intervals have probability 1 - alpha.
        mcse : bool
            Whether to add a last column with the Monte Carlo error.

        Returns
        -------
        DataFrame
            Any keys, then `dy/dx`, `se`, `lower` and `upper`, labelled by variable.
        """
        keys, answers = self._found
        parts = [summarise(self._fit, draws, alpha, point) for draws, point in answers]
        table = keys.copy()
        for column, key in zip(_COLUMNS, ["estimate", *_COLUMNS[1:]], strict=True):
            table[column] = np.hstack([part[key] for part in parts]).transpose(0, 2, 1).ravel() if parts else 0.0
        return with_mcse(table, mcse)

    def summary(self, alpha: float = 0.05) -> pd.DataFrame:
        """`summary_frame`, under statsmodels' other name for it.

        Parameters
        ----------
        alpha : float
            Intervals have probability 1 - alpha.

        Returns
        -------
        DataFrame
            The same table.
        """
        return self.summary_frame(alpha)

    @property
    def margeff(self) -> np.ndarray:
        """The column `dy/dx` of `summary_frame`."""
        return self.summary_frame()["dy/dx"].to_numpy()

    @property
    def margeff_se(self) -> np.ndarray:
        """The column `se` of `summary_frame`."""
        return self.summary_frame()["se"].to_numpy()

    def __repr__(self) -> str:
        return repr(self.summary_frame())


def marginal_effects(question: Question, names: list[str]) -> MarginalEffects:
    question.refuse_clashes(_COLUMNS)
    effects = MarginalEffects(question.fit, names)
    vars(effects)["_found"] = _derivatives(question, names)  # plain data, which a pickle can hold
    return effects


def _derivatives(question: Question, names: list[str]) -> tuple[pd.DataFrame, list[tuple[Any, ...]]]:
    """The table's keys and labels, and each variable's `Answer`."""
    labels, answers = [], []
    for name in names:
        if levels := movable(question.fit)[name].levels:
            settings = [{name: code} for code in typical_values(question.fit, name)]
            answers.append(changes(question, settings, [name], Comparison()))
            labels += [f"{name}[T.{level}]" for level in levels[1:] or levels]
        else:
            start, step = _window(question, name)
            draws, point = changes(question, [{name: start}, {name: start + step}], [name], Comparison())
            answers.append(Answer(draws / (step or 1), None if point is None else point / (step or 1)))
            labels.append(name)
    keys = question.keys(len(labels))
    return keys.set_axis(labels * (len(keys) // max(len(labels), 1))), list(map(tuple, answers))


def _window(question: Question, name: str) -> tuple[Any, float]:
    """Where each row starts, and how far all move. They stay within the data."""
    fit, values = question.fit, question.population.observed(name)
    known = fit.data.population().observed(name)
    if ((known == known.min()) | (known == known.max())).all():
        return known.min(), np.ptp(known)
    lowest, highest = min(known.min(), values.min()), max(known.max(), values.max())
    spread = np.ptp(typical_values(fit, name))
    if not (jumps_in(fit, name) or _has_steps(fit, name)):
        step = 2 * _STEP * spread
    elif (known == known.round()).all():
        return np.minimum(values, highest - 1), 1.0
    else:
        step = 2 * _WIDE_STEP * spread
    return np.clip(values - step / 2, lowest, highest - step), step


def _has_steps(fit: Fit, name: str) -> bool:
    """Whether a column that is made of the variable jumps at some row, or is flat at nearly all."""
    for side in (fit.data.exog, fit.data.linear):
        encoder = side.encoder
        terms = [term for term in encoder.terms if encoder.position.get(name) in term.variables]
        if not (columns := [j for term in terms if term.rule != "copy" for j in range(term.start, term.stop)]):
            continue
        rows, everywhere, span = fit.some_rows(2000), side.observed(name), np.ptp(side.matrix[:, columns], axis=0)
        nudge = 1e-8 * np.ptp(everywhere)
        below, above = (np.clip(everywhere[rows] + by, everywhere.min(), everywhere.max()) for by in (-nudge, nudge))
        with np.errstate(all="ignore"):
            change = np.abs(side.at(rows, {name: above}) - side.at(rows, {name: below}))[:, columns]
        if ((span > 0) & ((change > 0.01 * span).any(axis=0) | (np.mean(change > 0, axis=0) < 0.01))).any():
            return True
    return False
