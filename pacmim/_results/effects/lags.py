"""Questions about a variable's past."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..._base.arguments import whole
from ..._base.messages import Message, Term, listing
from ..estimates import EST
from ..fit import Fit
from ..predictions.extrapolation import warn_of_far_settings
from .changes import Comparison, unshrunk
from .question import Question


def lag_columns(fit: Fit) -> dict[str, list[str]]:
    """The variables of each column's lags."""
    if fit.data.past is None:
        raise ValueError(Message("the model has no lags; declare them in its formula with ", Term("lags()")))
    return {block.column: block.columns for block in fit.data.past.blocks}


def at_lags(fit: Fit, a: Any, b: Any, lags: Any) -> tuple[Any, Any]:
    """Two settings, of which the first differs from the second only at these lags."""
    if lags is None or not all(isinstance(each, Mapping | pd.Series) for each in (a, b)):
        return a, b
    a, b, columns = dict(a), dict(b), lag_columns(fit)
    ends = [lags] * 2 if np.ndim(lags) == 0 else list(lags)
    if len(ends) != 2:
        raise ValueError(Message("lags must be the first and the last, as in ", Term("lags=(0, 2)", "lags = c(0, 2)")))
    if not (named := [name for name, own in columns.items() if name in a or not a.keys().isdisjoint(own)]):
        raise ValueError(f"lags needs the first setting to name {listing(columns)}")
    for name in named:
        first = whole(ends[0], f"the first lag of {name!r}", 0, len(columns[name]) - 1)
        last = whole(ends[1], f"the last lag of {name!r}", first, len(columns[name]) - 1)
        for lag, own in enumerate(columns[name]):
            source = a if first <= lag <= last else b
            if own in source or name in source:
                a[own] = source[own if own in source else name]
            else:
                a.pop(own, None)
        a.pop(name, None)
    return a, b


def lag_effects(
    question: Question, variable: Any, at: Any, reference: Any, alpha: float, comparison: Comparison, cumulative: bool
) -> pd.DataFrame:
    fit, columns = question.fit, lag_columns(question.fit)
    if not isinstance(variable, str) or variable not in columns:
        raise ValueError(f"{variable!r} has no lags in the model; {listing(columns)} has")
    names, given = columns[variable], list(at) if np.ndim(at) else [at]
    if not given or any(callable(each) or np.ndim(each) for each in (*given, reference)):
        raise ValueError("at must be a number or several, and reference one number")
    question.refuse_clashes(["at", "lag", *EST])
    values = [question.population.under({names[0]: each}, "at").moved[names[0]] for each in given]
    start = question.population.under({variable: reference}, "reference").moved
    warn_of_far_settings(fit, {names[0]: np.array([*values, start[names[0]]])}, "at")
    moved = [names[: lag + 1] if cumulative else [name] for lag, name in enumerate(names)]
    settings = [start | dict.fromkeys(own, value) for value in values for own in moved]
    answer = unshrunk(question, [start, *settings], names, comparison, [*names, *question.subgroups.columns])
    found = comparison.summarise(fit, answer, alpha)
    items = pd.DataFrame({"at": np.repeat(values, len(names)), "lag": np.tile(np.arange(len(names)), len(values))})
    return question.table(items, {name: found[name] for name in EST}, comparison.has_reference)
