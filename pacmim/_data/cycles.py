"""Dates and cyclic variables as columns that repeat."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._base.arguments import between
from .._base.messages import Message, Term, listing
from .covariates import Covariates
from .dates import Cycle, calendar, harmonics
from .encoder import Encoder
from .read.tables import without_r

_PLACES = 1e6  # in a cycle, that count as different


def with_calendars(side: Covariates) -> Covariates:
    """A date's own column is its trend, and gains the cycles that its values show."""
    dates = [variable for variable in side.encoder.variables if variable.kind == "date"]
    return _with_cycles(side, {each.name: calendar(each.days(side.observed(each.name))) for each in dates}, True)


def with_periods(sides: list[Covariates], periods: Any) -> list[Covariates]:
    """A cyclic variable acts through its harmonics alone."""
    if not isinstance(periods := without_r(periods), Mapping | pd.Series):
        example = Term("{'hour': 24}", "c(hour = 24)")
        raise TypeError(Message("cyclic must give each variable's period, as in ", example, f", not {periods!r}"))
    known = [name for side in sides for name in side.encoder.position]
    for name, period in ((str(name), period) for name, period in periods.items()):
        period = between(period, f"the period of {name!r}", 0, np.inf)
        if name not in known:
            raise ValueError(
                f"cyclic names {name!r}, which is not a variable of the model; it has {listing(known, 10)}"
            )
        sides = [_cyclic(side, name, period) if name in side.encoder.position else side for side in sides]
    return sides


def _cyclic(side: Covariates, name: str, period: float) -> Covariates:
    encoder = side.encoder
    variable = encoder.variables[position := encoder.position[name]]
    if variable.kind != "number":
        raise ValueError(
            f"the cyclic variable {name!r} must be a number" + "; a date has its cycles" * (variable.kind == "date")
        )
    if [term.rule for term in encoder.terms if position in term.variables] != ["copy"]:
        raise ValueError(f"the cyclic variable {name!r} must be in one term, by itself; the link finds interactions")
    if not (cycles := harmonics(side.observed(name), period, _PLACES)):
        raise ValueError(f"the cyclic variable {name!r} is always at the same place in its period of {period:g}")
    return _with_cycles(side, {name: [("", cycle) for cycle in cycles]}, False)


def _with_cycles(side: Covariates, cycles: Mapping[str, list[tuple[str, Cycle]]], keeps_trend: bool) -> Covariates:
    if not any(cycles.values()):
        return side
    old, moved = side.encoder, dict[int, int]()
    new: Encoder = replace(old, terms=[], columns=[])
    for term in old.terms:
        name = old.variables[term.variables[0]].name if term.rule == "copy" else None
        if keeps_trend or name not in cycles:
            moved |= {j: j - term.start + len(new.columns) for j in range(term.start, term.stop)}
            new.terms.append(term._replace(start=moved[term.start], stop=moved[term.stop - 1] + 1))
            new.columns += old.columns[term.start : term.stop]
        for what, cycle in cycles.get(name or "", ()):
            columns = [f"{name}[{f'{what} {label}'.strip()}]" for label in cycle.labels()]
            new.add(term.name, columns, term.variables, "cycle", is_factor=True, cycle=tuple(cycle))
    new.terms = [
        term._replace(parents=tuple(tuple(map(moved.__getitem__, own)) for own in term.parents)) for term in new.terms
    ]
    return Covariates(new, side.values)
