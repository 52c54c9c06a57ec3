"""What is predicted: the mean, the predictor, another moment or a summary of survival, and for which group."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._base.arguments import one_of
from .._base.messages import Message, Term, warn
from .._contract.family import Family
from .._data import Dataset

TIMED = ("survival", "risk", "rmst")
MOMENTS = ("zero", "positive", "sd")
LOG_HAZARD = "log_hazard"  # relative, at some times or else averaged over the events' times
RE_FORMS = ("typical", "conditional", "marginal")
#: Each row's own effects, less their mean over the groups. So an average is of the groups' population.
POPULATION = "population"
_MOST_TIMES = 1000


class Axis(NamedTuple):
    """The last axis of a prediction, as key columns."""

    name: str
    labels: list[Any]
    outer: str | None = None  # a key that changes more slowly; the labels are then pairs

    @property
    def names(self) -> list[str]:
        return [self.name] if self.outer is None else [self.outer, self.name]

    @property
    def keys(self) -> pd.Index:
        if self.outer is None:
            return pd.Index(self.labels, name=self.name)
        return pd.MultiIndex.from_tuples(self.labels, names=self.names)


class Scale(NamedTuple):
    which: str = "mean"
    times: tuple[float, ...] = ()
    re_form: str = "typical"
    given: float | None = None  # survival is of those who are at risk at this time

    def axis(self, data: Dataset, family: Family) -> Axis | None:
        """None if a row has one value."""
        causes = list(data.outcomes) if self.which in ("risk", "linear", LOG_HAZARD) else []
        if self.times and causes:
            return Axis("time", [(cause, time) for cause in causes for time in self.times], "outcome")
        if self.times:
            return Axis("time", list(self.times))
        if family.is_censored:
            return Axis("outcome", causes) if causes else None
        labels = list(data.response.levels or data.outcomes) if family.is_categorical else list(data.outcomes)
        if self.which == "linear":
            labels = predictor_labels(data, family)
        elif not family.is_categorical and data.y.ndim == 1:
            labels = []
        return Axis("outcome", labels) if labels else None

    def limits(self, family: Family) -> tuple[float, float]:
        """Between which its values lie."""
        if self.which in ("survival", "risk", "zero") or (
            self.which in ("mean", "positive") and _gives_probabilities(family)
        ):
            return 0, 1
        is_positive = self.which not in ("linear", LOG_HAZARD) and (
            family.link == "log" or family.is_censored or self.which == "sd"
        )
        return 0 if is_positive else -np.inf, np.inf

    def label(self, data: Dataset, family: Family) -> str:
        """For the axis of a plot."""
        name = data.response.name
        if self.which == "linear":
            prefixes = {"identity": "", "log": "log mean of ", "logit": "log odds of "}
            prefix = "predictor of " if family.parts else prefixes.get(family.link, f"{family.link} of ")
            return "log relative hazard" if family.is_censored else prefix + name
        if self.which in MOMENTS:
            return {"zero": "probability that {} is 0", "positive": "mean positive {}", "sd": "SD of {}"}[
                self.which
            ].format(name)
        if family.is_censored:
            return {"survival": "survival", "risk": "risk"}.get(self.which, "restricted mean survival time")
        return f"{family.mean} of {name}" if _gives_probabilities(family) else f"{family.mean} {name}"


def _gives_probabilities(family: Family) -> bool:
    return family.is_probability or family.is_categorical


def predictor_labels(data: Dataset, family: Family) -> list[Any]:
    """Of the predictor's columns, if it has several: the responses, the parts, or the classes after the first."""
    if family.parts or not np.ndim(family.centre):
        return list(family.parts)
    return list(data.outcomes or data.response.levels)[-len(family.centre) :]


def read_scale(data: Dataset, family: Family, which: Any, times: Any, re_form: Any, given: Any = None) -> Scale:
    one_of(which, "which", ("mean", "linear", *MOMENTS, *TIMED))
    one_of(re_form, "re_form", RE_FORMS)
    asked = Term(f"which={which!r}", f'which = "{which}"')
    if which in MOMENTS:
        _require_moment(family, which, asked)
    given = None if given is None else _read_given(data, which, given)
    if which not in TIMED:
        if times is not None:
            raise ValueError(
                Message(
                    Term("times"), " needs ", Term("which"), " to be 'survival', 'risk' or 'rmst', not ", repr(which)
                )
            )
        return Scale(which, (), re_form, given)
    if not family.is_censored:
        raise ValueError(Message(asked, " needs a survival model, as in Surv(time, event) ~ x"))
    if times is None:
        raise ValueError(Message(asked, " needs ", Term("times")))
    times = _read_times(times, data.y[:, 0].max())
    if given is not None and min(times) < given:
        raise ValueError(f"times must not come before given, which is {given:g}, but has {min(times):g}")
    return Scale(which, times, re_form, given)


def _read_given(data: Dataset, which: str, given: Any) -> float:
    if not data.is_censored or which not in ("mean", *TIMED):
        raise ValueError(Message(Term("given"), " is for the survival, risk or restricted mean of a survival model"))
    first = 0 if data.design.entry is None else data.design.entry.values.min()
    last = data.y[data.y[:, 1] > 0, 0].max()
    if isinstance(given, bool) or not isinstance(given, int | float | np.number) or not first <= given < last:
        within = f"from the start of follow-up, {first:g}, to before the last event, {last:g}"
        raise ValueError(f"given must be one time {within}, not {given!r}")
    return float(given)


def _require_moment(family: Family, which: str, asked: Term) -> None:
    method, need = "zero_chance", "a family that models zeros, such as 'hurdle', 'zeroinflated' or 'tweedie'"
    if which == "sd":
        method, need = "variance", "a response that is a number, and a model of its noise"
    if getattr(type(family), method) is getattr(Family, method):
        raise ValueError(Message(asked, f" needs {need}; this fit's family is {family.title}"))


def _read_times(times: Any, last: float) -> tuple[float, ...]:
    values = np.atleast_1d(np.asarray(times))
    is_list = values.dtype.kind in "iuf" and values.ndim == 1 and 0 < len(np.unique(values)) == len(values)
    if not is_list or len(values) > _MOST_TIMES or not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError(
            f"times must be a number from 0, or a list of up to {_MOST_TIMES} distinct ones, not {times!r}"
        )
    if values.max() > last:
        warn(
            f"times reaches {values.max():g}, outside the follow-up, which ends at {last:g}: the data say nothing there"
        )
    return tuple(values.tolist())
