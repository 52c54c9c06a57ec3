"""What the summary says of times to events."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..._base.messages import Message, Term
from ..._summary import decimals_for, number, with_error
from ..checks.monitor import shown_variables
from ..checks.proportional import time_varying_probs
from ..effects.changes import Comparison, effect_table, usual_ends
from ..effects.question import ask
from ..fit import Fit
from ..structure.inclusion import term_inclusion
from .wording import counted, distinct, short

_CAUSES, _LEVELS, _VARIABLES, _LIKELY = 4, 4, 6, 0.5


def facts(fit: Fit) -> list[str]:
    data = fit.data
    counts = np.bincount(data.y[:, 1].astype(int), data.freq_weights).round().astype(int)[1:]
    found = [counted(int(counts.sum()), "event")]
    if labels := data.event_labels:
        causes = [f"{short(cause)} {count}" for cause, count in zip(labels[1:], counts, strict=True)]
        found[0] += f" ({', '.join(causes[:_CAUSES] + ['...'] * (len(causes) > _CAUSES))})"
    if (entry := data.design.entry) is not None:
        found.append(f"entry from {number(entry.values.min(), 4)}")
    if (strata := data.design.strata) is not None:
        found.append(f"{counted(len(strata.levels), 'stratum', 'strata')} of {short(strata.name)}")
    return found + ["proportional"] * fit.specification.proportional


def survival(fit: Fit, alpha: float) -> list[pd.DataFrame | list[str]]:
    if not fit.family.is_censored:
        return []
    probs = time_varying_probs(fit).sort_values(ascending=False, kind="stable")
    shown = ", ".join(f"{short(name)} {prob:.2f}" for name, prob in probs[probs > _LIKELY].items())
    see = Term("hazard_ratio(times=)", "hazard_ratio(times = )")
    changing = [Message(f"Effects that change with time, and how probably: {shown}; see ", see)] if shown else []
    return [*(_risks(fit, alpha) if fit.data.outcomes else []), [*changing]]


def _risks(fit: Fit, alpha: float) -> list[pd.DataFrame | list[str]]:
    """Few are followed to the last event, so the time is an earlier one."""
    time, cause = fit.data.y.T
    horizon = float(np.quantile(time[cause > 0], 0.9, method="inverted_cdf"))
    ends = usual_ends(fit, shown_variables(term_inclusion(fit))[:_VARIABLES])
    question = replace(ask(fit, which="risk", times=horizon), say=lambda _: None)
    table = effect_table(question, {name: own[: 1 + _LEVELS] for name, own in ends.items()}, alpha, Comparison())
    if table.empty:
        return []
    parts = {
        f" {title}": table[table.outcome == each] for each, title in distinct(fit.data.outcomes[:_CAUSES], 16).items()
    }
    first, decimals = next(iter(parts.values())), decimals_for(*table[["change", "lower", "upper"]].to_numpy(float).T)
    names, values = distinct(ends), distinct([*first["from"], *first["to"]], 18)
    columns = {
        "term": [names[name] for name in first.variable],
        "from -> to": [
            f"{values[start]} -> {values[end]}" for start, end in zip(first["from"], first["to"], strict=True)
        ],
    }
    for title, part in parts.items():
        columns[title] = [
            with_error(change, error, decimals) for change, error in part[["change", "se"]].to_numpy(float)
        ]
    return [[f"Changes in each cause's risk by {number(horizon, 4)}, with standard errors"], pd.DataFrame(columns)]
