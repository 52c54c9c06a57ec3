"""The response: numbers, classes, several columns, or times with their events."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..._base.messages import Message, Term, listing
from ..._contract.design import Column, Design
from ..._contract.inputs import MAX_OUTCOMES
from ..encoder import Encoder
from ..formula.parse import AS_FACTOR, unalias
from ..variables import Variable
from . import checks
from .arguments import Source


@dataclass
class Response:
    """As read: every row, complete or not."""

    columns: list[Source]  # of one term each
    event: Source | None = None
    entry: Source | None = None  # from Surv(start, stop, event)
    first_level: Any = None  # of the events, if the user put their levels in order

    def __post_init__(self) -> None:
        names = [name_of(source) for source in self.columns]
        if len(names) > MAX_OUTCOMES:
            raise ValueError(f"there are {len(names)} responses; the limit is {MAX_OUTCOMES}")
        if len(set(names)) < len(names):
            raise ValueError(f"the response {max(names, key=names.count)!r} stands twice")
        if self.event is not None and len(names) > 1:
            raise ValueError(Message(Term("event"), f" goes with one column of times, not with {listing(names)}"))

    @property
    def sources(self) -> list[Source]:
        return [*self.columns, *filter(None, [self.event, self.entry])]

    def take(self, rows: np.ndarray) -> "Response":
        event, entry = (source and source.take(rows) for source in (self.event, self.entry))
        return Response([source.take(rows) for source in self.columns], event, entry, self.first_level)

    def evaluate(self) -> list[tuple[Variable, np.ndarray, Encoder | None]]:
        """For each of `sources`, its values, with NaN where they are undefined, and what gives them in new rows."""
        return list(map(_evaluate, self.sources))

    def fields(self, evaluated: list[tuple[Variable, np.ndarray, Encoder | None]], design: Design) -> dict[str, Any]:
        """Of a Dataset, from values that are all defined."""
        if self.entry is not None:
            variable, values, _ = evaluated[2]
            design = replace(design, entry=Column((variable.name,), _times(variable, values)))
        return self._values(evaluated) | {"design": design}

    def _values(self, evaluated: list[tuple[Variable, np.ndarray, Encoder | None]]) -> dict[str, Any]:
        variables, values, encoders = zip(*evaluated, strict=True)
        computed = {variable.name: own for variable, own in zip(variables, encoders, strict=True) if own}
        if self.event is not None:
            events, causes = _causes(variables[1], values[1], self.first_level)
            y = np.column_stack([_times(variables[0], values[0]), events])
            response = Variable(f"Surv({', '.join(each.name for each in (*variables[2:], *variables[:2]))})")
            return {
                "y": y,
                "response": response,
                "is_censored": True,
                "response_encoders": computed,
                "event_labels": causes,
                "outcomes": causes[1:] * (len(causes) > 2),
            }
        if len(variables) == 1:
            classes = variables[0].levels if len(variables[0].levels) > 2 else ()
            return {"y": values[0], "response": variables[0], "outcomes": classes, "response_encoder": encoders[0]}
        if factors := [variable for variable in variables if variable.levels]:
            name, levels = factors[0].name, listing(factors[0].levels)
            raise ValueError(f"several responses must all hold numbers, but {name!r} has {levels}")
        names = tuple(variable.name for variable in variables)
        response = Variable(" + ".join(names))
        return {"y": np.column_stack(values), "response": response, "outcomes": names, "response_encoders": computed}


def name_of(source: Source) -> str:
    return unalias(source.terms.terms[0][0], source.terms.names)


def _evaluate(source: Source) -> tuple[Variable, np.ndarray, Encoder | None]:
    code, first = source.terms.terms[0][0], source.variables[0]
    if code in source.terms.names or (AS_FACTOR.fullmatch(code) and len(first.levels) > 2):
        checks.check_variable(first, source.values[:, 0], unchosen=False, units=np.inf)
        variable = replace(first, name=name_of(source)) if first.levels else Variable(first.name)
        return variable, np.array(source.values[:, 0]), None
    side = source.covariates()
    if side.matrix.shape[1] != 1:
        raise ValueError(f"the response {name_of(source)!r} must be one column, not {side.matrix.shape[1]}")
    assert side.encoder.expressions is not None
    carries_over = side.encoder.expressions.is_storable and checks.dependent_column(side) is None
    return Variable(name_of(source)), np.array(side.matrix[:, 0]), side.encoder if carries_over else None


def _times(variable: Variable, times: np.ndarray) -> np.ndarray:
    if variable.levels:
        raise ValueError(f"the times {variable.name!r} must be numbers, not {listing(variable.levels)}")
    if times.min() < 0:
        raise ValueError(f"the times {variable.name!r} are negative in {np.count_nonzero(times < 0)} rows")
    return times


def _causes(variable: Variable, status: np.ndarray, first_level: Any) -> tuple[np.ndarray, tuple[Any, ...]]:
    """Codes that are 0 for censoring; and their labels, unless they are those that `read_events` takes."""
    levels = variable.levels
    if set(levels) <= {0, 1} or (set(levels) <= {1, 2} and first_level in (None, 1)):
        return read_events(variable, status), ()
    censored = next((level for level in levels if str(level).casefold() == "censored"), first_level)
    if censored is None:
        remedy = Term("make it a categorical", "make it a factor")
        found = (
            f"the events {variable.name!r} have the labels {listing(levels)}, so it is not known which is censoring: "
        )
        raise ValueError(Message(found, "call that one 'censored', or ", remedy, " whose first level it is"))
    labels = censored, *(level for level in levels if level != censored)
    if len(labels) == 1:
        raise ValueError(f"the column {variable.name!r} has no events: every time is censored")
    if len(labels) - 1 > MAX_OUTCOMES:
        raise ValueError(f"the events {variable.name!r} have {len(labels) - 1} causes; the limit is {MAX_OUTCOMES}")
    return np.array([labels.index(level) for level in levels], float)[status.astype(int)], labels


def first_level(column: pd.Series, variable: Variable) -> Any:
    """Of a categorical, or of numbers inside C(). Text has no order of its own."""
    return variable.levels[0] if isinstance(column.dtype, pd.CategoricalDtype) or variable.kind == "coded" else None


def read_events(variable: Variable, status: np.ndarray) -> np.ndarray:
    """As R's Surv reads them: 0 and 1, or 1 and 2, where the larger is an event."""
    name, found = variable.name, np.unique(status).tolist()
    if variable.levels:
        found, status = list(variable.levels), np.array(variable.levels, dtype=object)[status.astype(int)]
    if not (set(found) <= {0, 1} or set(found) <= {1, 2}):
        found = [f"{value:g}" if isinstance(value, float) else repr(value) for value in found]
        raise ValueError(
            f"the events {name!r} must be 0 and 1, or 1 and 2, for censored and event, but have "
            f"{', '.join(found[:5])}. Say which is the event, as in {name} == {found[-1]}; "
            "for competing risks, make it a factor whose first level is censoring. "
            "Left and interval censoring are not supported"
        )
    events = status.astype(float) - (max(found) == 2)
    if not events.any():
        raise ValueError(f"the column {name!r} has no events: every time is censored")
    return events
