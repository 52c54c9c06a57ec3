"""The table of effects, and that of the linear coefficients."""

import numpy as np
import pandas as pd

from ..._base.summary import decimals_for, interval
from ..checks.monitor import EFFECTS
from ..effects.changes import effect_table
from ..fit import Fit
from ..structure.inclusion import LEAST_INCLUSION, inclusion_probs, joint_inclusion, variable_inclusion
from .wording import counted, few, level, short

_LEVELS = 4
_CLUSTERS = 3
_COEFFICIENTS = 8


def effects(fit: Fit, alpha: float) -> list[pd.DataFrame | list[str]]:
    """The indices' variables, most probable first, and a note on what is left out."""
    inclusion = variable_inclusion(fit)
    inclusion = inclusion[inclusion.index.isin(list(fit.data.exog.encoder.position))]
    table = effect_table(fit, list(inclusion.index[inclusion >= LEAST_INCLUSION][:EFFECTS]), alpha)
    shown, clusters = _leading_rows(table), _cluster_rows(fit)
    decimals = decimals_for(*shown[["change", "lower", "upper"]].to_numpy(float).T)
    rows = [
        [
            short(row["variable"]),
            f"{short(row['from'], 18)} -> {short(row['to'], 18)}",
            interval(row["change"], row["lower"], row["upper"], decimals),
            f"{row['inclusion']:.2f}",
        ]
        for _, row in shown.iterrows()
    ]
    left_out = []
    if len(rest := inclusion.drop(shown.variable.unique())):
        bound = f"at most {np.ceil(100 * rest.max()) / 100:.2f}" if rest.max() else "0"
        left_out.append(f"{counted(len(rest), 'more term' if len(shown) else 'term')} with P(in) {bound}")
    if levels := table.variable.isin(shown.variable).sum() - len(shown):
        left_out.append(counted(levels, "more level"))
    notes = [" and ".join(left_out) + ": see effects()"] if left_out else []
    if clusters:
        notes.append("Moving one of several correlated columns leaves the data: move them together with contrast()")
    return [pd.DataFrame(rows + clusters, columns=["term", "from -> to", f"change [{level(alpha)}]", "P(in)"]), notes]


def _leading_rows(table: pd.DataFrame) -> pd.DataFrame:
    """By probability, roughly, and then by size; each factor keeps its few largest changes."""
    sizes = table.change.abs().groupby(table.variable)
    table = table.assign(rough=table.inclusion.astype(float).round(1), largest=sizes.transform("max"))
    table = table[sizes.rank(method="first", ascending=False) <= _LEVELS]
    return table.sort_values(["rough", "largest"], ascending=False, kind="stable").head(EFFECTS)


def _cluster_rows(fit: Fit) -> list[list[str]]:
    """Correlated columns that are probable together though none is alone."""
    probs = inclusion_probs(fit)
    if not probs.between(0.02, 0.9).any():
        return []
    return [
        [f"any of {few(columns, 2)}", "(correlated)", "", f"{joint:.2f}"]
        for columns, joint in joint_inclusion(fit, None, 0.9)[["columns", "any"]].to_numpy()
        if joint >= max(0.8, probs[columns].max() + 0.1)
    ][:_CLUSTERS]


def coefficients(fit: Fit, alpha: float) -> list[pd.DataFrame | list[str]]:
    columns = fit.data.linear.encoder.columns
    found = fit.estimate(lambda fit: fit.posterior.linear_coef[:, :_COEFFICIENTS], alpha)
    ends = zip(columns, found["estimate"], found["lower"], found["upper"], strict=False)
    what = {"binomial": "log odds ratio", "negbinomial": "log rate ratio"}.get(fit.specification.family, "coefficient")
    rows = [[short(name), interval(*numbers)] for name, *numbers in ends]
    more = len(columns) - len(rows)
    return [
        pd.DataFrame(rows, columns=["linear, always kept", f"{what} [{level(alpha)}]"]),
        [f"{counted(more, 'more coefficient')}: see params"] if more else [],
    ]
