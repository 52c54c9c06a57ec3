"""What moving variables does to the average response: effects and contrasts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

from ..._base.arguments import one_of
from ..._base.messages import Message, Term
from ..._data import Population
from ..estimates import summarise
from ..fit import Fit
from ..predictions.extrapolation import warn_of_far_settings
from ..structure.inclusion import draws_using, is_judged_apart, members, term_inclusion, variable_inclusion
from ..targeting.step import targeted
from .averages import Answer, Setting, average, where_defined
from .question import Question
from .variables import at_end, shown_end, typical_values

_EFFECT_COLUMNS = ["variable", "from", "to", "change", "se", "lower", "upper", "inclusion", "mcse"]
CONTRAST_COLUMNS = ["estimate", "se", "lower", "upper", "prob_positive", "mcse"]
_TRANSFORMED = re.compile(r"\b(log\w*|sqrt|scale|center|standardize|a(rc)?sinh|qlogis|boxcox)\(")


class Comparison(NamedTuple):
    """How averages are compared. Ratios are held as differences of logarithms until they are reported."""

    kind: str = "difference"
    has_reference: bool = False  # each subgroup is compared with the first

    def combine(self, means: np.ndarray) -> np.ndarray:
        """Each later setting against the first."""
        if self.kind != "difference":
            if (means < 0).any():
                fault = " needs positive averages, and some draws give negative ones"
                raise ValueError(Message(Term("comparison='ratio'"), fault))
            with np.errstate(divide="ignore"):
                means = np.log(means) if self.kind == "ratio" else logit(means)
        with np.errstate(invalid="ignore"):
            changes = (means[:, 1:] - means[:, :1]).transpose(0, 2, 1, 3)
        return changes[:, 1:] - changes[:, :1] if self.has_reference else changes

    def summarise(self, fit: Fit, answer: Answer, alpha: float) -> dict[str, np.ndarray]:
        if self.kind == "difference":
            found = summarise(fit, answer.draws, alpha, answer.point)
        else:
            point = np.median(answer.draws, axis=0) if answer.point is None else answer.point
            found = summarise(fit, np.exp(answer.draws), alpha, np.exp(point))
            found["mcse"] = found["mcse"] * np.sqrt(np.pi / 2)  # of a median
        return found | {"prob_positive": np.where(np.isnan(found["se"]), np.nan, np.mean(answer.draws > 0, axis=0))}


def read_comparison(question: Question, comparison: Any, hypothesis: Any) -> Comparison:
    one_of(comparison, "comparison", ("difference", "ratio", "odds_ratio"))
    if comparison == "odds_ratio" and question.scale.limits(question.fit.family) != (0, 1):
        raise ValueError(Message(Term("comparison='odds_ratio'"), " needs averages that are probabilities"))
    if comparison != "difference" and _TRANSFORMED.search(name := question.fit.data.response.name):
        fault = f" would be of the averages of {name}, on that scale. Fit the response itself, as with "
        remedy = "; or, after a log, take exp of the difference for the ratio of geometric means"
        raise ValueError(Message(Term(f"comparison={comparison!r}"), fault, Term("family='gamma'"), remedy))
    if hypothesis is not None:
        one_of(hypothesis, "hypothesis", ("reference",))
        if len(question.subgroups) < 2:
            fault = " compares subgroups, so it needs by to make at least two"
            raise ValueError(Message(Term("hypothesis='reference'"), fault))
    return Comparison(comparison, hypothesis is not None)


def changes(question: Question, settings: Sequence[Setting], names: list[str], comparison: Comparison) -> Answer:
    """Each later setting against the first, where they differ in the named variables."""
    fit = question.fit
    moved = draws_using(fit, names)
    shrunk = partial(average, where_defined(question, settings, names), settings, comparison.combine, moved)
    if fit.is_sampled or (moved.any() and variable_inclusion(fit).reindex(names, fill_value=1).any()):
        return shrunk()
    # The search left them out, but for any random slope or offset, and does not know how large their change could be.
    draws = unshrunk(question, settings, names, comparison, list(question.subgroups.columns)).draws
    return Answer(draws, shrunk().point if moved.any() else np.zeros(draws.shape[1:]))


def unshrunk(
    question: Question,
    settings: Sequence[Setting],
    names: list[str],
    comparison: Comparison,
    modifiers: list[str],
    has_noise: bool = True,
) -> Answer:
    fit = targeted(question.fit, names, modifiers, has_noise)
    moved = draws_using(fit, names) if fit is question.fit else None
    return average(where_defined(replace(question, fit=fit), settings, names), settings, comparison.combine, moved)


def effect_table(
    question: Question, ends: dict[str, list[float]], alpha: float, comparison: Comparison
) -> pd.DataFrame:
    """`ends` has, for each variable, the value at which its effects start and then those at which they end."""
    fit = question.fit
    question.refuse_clashes(_EFFECT_COLUMNS)
    inclusion, items, parts = {**variable_inclusion(fit), **term_inclusion(fit)}, [], []
    for name, values in ends.items():
        answer = changes(question, [at_end(fit, name, value) for value in values], members(fit, [name]), comparison)
        parts.append(found := comparison.summarise(fit, answer, alpha))
        if fit.is_sampled and is_judged_apart(fit, [name]) and inclusion[name] < 1 - alpha / 2:
            # The draws lack its chance of having no effect, which is more than a tail's.
            none = float(comparison.kind != "difference")
            found["lower"], found["upper"] = np.minimum(found["lower"], none), np.maximum(found["upper"], none)
        show = partial(shown_end, fit, name)
        items += [(name, show(values[0]), show(end), inclusion.get(name, 1.0)) for end in values[1:]]
    if not parts:
        return pd.DataFrame(columns=[*question.key_names, *_EFFECT_COLUMNS])
    numbers = {key: np.concatenate([part[key] for part in parts], axis=1) for key in parts[0]}
    described = pd.DataFrame(items, columns=["variable", "from", "to", "inclusion"])
    table = question.table(described, numbers, comparison.has_reference).rename(columns={"estimate": "change"})
    return table[[*question.key_names, *_EFFECT_COLUMNS]]


def usual_ends(fit: Fit, names: list[str]) -> dict[str, list[float]]:
    return {name: typical_values(fit, name) for name in names}


def read_contrast(question: Question, a: Any, b: Any) -> tuple[list[Population], list[str], list[str]]:
    """The rows under b and under a, the variables in which those differ, and the ones that may modify their effect."""
    fit, population = question.fit, question.population
    after, before = population.under(a, "a"), population.under(b, "b")
    warn_of_far_settings(fit, after.moved, "a")
    warn_of_far_settings(fit, before.moved, "b")
    names = [name for name in after.moved | before.moved if (after.observed(name) != before.observed(name)).any()]
    return [before, after], names, [*after.moved, *before.moved, *question.subgroups.columns]


def contrast(
    question: Question, a: Any, b: Any, alpha: float, comparison: Comparison, needs_mcse: bool
) -> pd.Series | pd.DataFrame:
    question.refuse_clashes(CONTRAST_COLUMNS)
    fit, (settings, names, modifiers) = question.fit, read_contrast(question, a, b)
    found = comparison.summarise(fit, unshrunk(question, settings, names, comparison, modifiers), alpha)
    if needs_mcse:
        steady = unshrunk(question, settings, names, comparison, modifiers, has_noise=False)
        found["mcse"] = comparison.summarise(fit, steady, alpha)["mcse"]
    numbers = {name: found[name] for name in CONTRAST_COLUMNS}
    table = question.table(pd.DataFrame(index=range(1)), numbers, comparison.has_reference)
    return table if question.key_names else table.iloc[0].rename(None)
