"""The table of effects, and that of the linear coefficients."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ..._base.messages import Message, Term
from ..._data.dates import show_date
from ..._summary import decimals_for, interval, number, with_error
from ..checks.monitor import EFFECTS, acting_variables, shown_variables
from ..effects.averages import without_gaps
from ..effects.changes import Comparison, effect_table, usual_ends
from ..effects.question import ask
from ..estimates import estimate
from ..fit import LINEAR, Fit
from ..structure.bands import spectrum
from ..structure.inclusion import block_variables, index_terms, term_inclusion
from ..structure.parameters import coefficient_draws, coefficient_names
from .clusters import band_table, cluster_rows
from .wording import counted, distinct, few, level

_LEVELS = 4
_OUTCOMES, _LINE = 5, 100
_COEFFICIENTS = 8
_SCREENED = 12  # a factor with more levels has its largest changes picked on a few rows


def effects(fit: Fit, alpha: float) -> list[pd.DataFrame | list[str]]:
    """The indices' variables, most probable first, and notes on what is left out. An interval that excludes 0 stays."""
    inclusion, notes, blocks = term_inclusion(fit), list[str](), list(block_variables(fit))
    banded = [name for name in spectrum(fit) if name not in fit.data.kept and name in inclusion]
    inclusion = inclusion[inclusion.index.isin(index_terms(fit))]
    leading = blocks + shown_variables(inclusion.drop(banded + blocks))
    ends = usual_ends(fit, leading + acting_variables(fit, inclusion.index.drop(leading)))
    screened = {name: _largest_levels(fit, name, values) for name, values in ends.items() if len(values) > _SCREENED}
    table = effect_table(replace(ask(fit), say=notes.append), ends | screened, alpha, Comparison())
    in_bands = list(table.variable[table.variable.isin(banded) & _excludes_zero(table)].unique())
    inclusion, table = inclusion.drop(banded), table[~table.variable.isin(banded)].reset_index(drop=True)
    parts = _by_outcome(fit, table, alpha)
    in_blocks = [fit.data.columns[j] for each in fit.specification.blocks for j in each.columns]
    order, clusters = _leading_rows(fit, list(parts.values()), leading), cluster_rows(fit, banded + in_blocks)
    shown = next(iter(parts.values())).loc[order]
    for end in ("from", "to"):
        shown[end] = pd.Series(map(partial(_as_text, fit), shown.variable, shown[end]), shown.index, object)
    names, values = distinct([*blocks, *fit.data.variables]), distinct([*shown["from"], *shown["to"]], 18)
    columns = {
        "term": [names[name] for name in shown.variable],
        "from -> to": [
            f"{values[start]} -> {values[end]}" for start, end in zip(shown["from"], shown["to"], strict=True)
        ],
    }
    cells = {title: _changes(part.loc[order], bool(fit.axis())) for title, part in parts.items()}
    widths = [max(map(len, [title, *column])) + 3 for title, column in (columns | cells).items()]
    fitting = int(np.clip(np.sum(np.cumsum(widths)[2:] <= _LINE - len("P(in)")), 2, _OUTCOMES))
    # The first responses, or the classes that change most.
    by_size = sorted(parts, key=lambda title: -parts[title].change.abs().sum() * fit.family.is_categorical)
    shown_titles = [title for title in parts if title in by_size[:fitting]]
    columns |= {title: cells[title] for title in shown_titles}
    columns["P(in)"] = [f"{probability:.2f}" for probability in shown.inclusion]
    more_outcomes = len(parts) - len(shown_titles)
    rows = [*zip(*columns.values(), strict=True)]
    rows += [(name, what, *[""] * len(shown_titles), probability) for name, what, probability in clusters]
    left_out = [counted(more_outcomes, "more outcome")] if more_outcomes else []
    if len(rest := inclusion.drop(shown.variable.unique())):
        bound = f"at most {np.ceil(100 * rest.max()) / 100:.2f}" if rest.max() else "0"
        left_out.append(f"{counted(len(rest), 'more term' if len(shown) else 'term')} with P(in) {bound}")
    if levels := sum(len(ends[name]) - 1 for name in shown.variable.unique()) - len(shown):
        left_out.append(counted(levels, "more level"))
    if left_out:
        notes.append(Message(" and ".join(left_out) + ": see ", Term("effects()", "effects(fit)")))
    if clusters:
        advice = "Moving one of several correlated columns leaves the data: move them together with "
        notes.append(Message(advice, Term("contrast()", "effect_contrast()")))
    return [
        _scale_line(fit) if len(shown) else [],
        pd.DataFrame(rows, columns=list(columns)),
        notes,
        *band_table(fit, banded, alpha),
        [f"Alone, these have intervals that exclude 0: {few(in_bands, len(in_bands))}"] if in_bands else [],
    ]


def _as_text(fit: Fit, name: str, value: object) -> object:
    """A date, to the minute. Other values stay."""
    if name not in fit.data.variables or (variable := fit.data.variables[name]).kind != "date":
        return value
    return show_date(variable.days(np.array([variable.code(value)]))[0])[:16]


def _excludes_zero(table: pd.DataFrame) -> pd.Series:
    return (table.lower > 0) | (table.upper < 0)


def _changes(table: pd.DataFrame, is_narrow: bool) -> list[str]:
    numbers = table[["change", "lower", "upper"]].to_numpy(float)
    decimals = decimals_for(*numbers.T)
    if is_narrow:
        return [with_error(change, error, decimals) for change, error in table[["change", "se"]].to_numpy(float)]
    return [interval(change, lower, upper, decimals) for change, lower, upper in numbers]


def _scale_line(fit: Fit) -> list[str]:
    if fit.family.is_censored:
        time, event = fit.data.y.T
        what = "time free of every cause" if fit.data.outcomes else "survival time"
        return [f"Changes in the restricted mean {what}, up to {number(time[event > 0].max(), 4)}"]
    what = "the probability of each class" if fit.family.is_categorical else "each response"
    return [f"Changes in {what}, with standard errors"] if fit.axis() else []


def _by_outcome(fit: Fit, table: pd.DataFrame, alpha: float) -> dict[str, pd.DataFrame]:
    """Tables with the same rows, by title. A space keeps an outcome's name from being taken for another column's."""
    if (axis := fit.axis()) is None:
        return {f"change [{level(alpha)}]": table}
    titles = distinct(axis.labels, 16)
    return {f" {titles[label]}": table[table.outcome == label].reset_index(drop=True) for label in axis.labels}


def _largest_levels(fit: Fit, name: str, codes: list[float]) -> list[float]:
    rows = fit.typical_rows(1 if fit.data.variables[name].is_pooled else 20)  # pooled levels add the same to every row
    moved = fit.data.rows_at(np.tile(rows, len(codes)), {name: np.repeat(codes, len(rows))})
    values = fit.point.values(without_gaps(moved), fit.point.draws(40), LINEAR).mean(axis=0)
    means = values.reshape(len(codes), len(rows), -1).mean(axis=1)
    largest = np.argsort(-np.abs(means[1:] - means[0]).max(axis=1), kind="stable")[:_LEVELS]
    return [codes[0], *(codes[k + 1] for k in sorted(largest))]


def _leading_rows(fit: Fit, parts: list[pd.DataFrame], leading: list[str]) -> pd.Index:
    """Kept variables, then by probability, roughly, and by size; each factor keeps its few largest changes."""
    table, size = parts[0], parts[0].change.astype(float).abs()
    if fit.family.is_categorical:
        size = pd.concat([part.change.astype(float).abs() for part in parts], axis=1).max(axis=1)
    size, is_clear = size.fillna(np.inf), np.any([_excludes_zero(part) for part in parts], axis=0)
    rough = table.inclusion.astype(float).round(1) + table.variable.isin([*fit.data.kept, *block_variables(fit)])
    table = table.assign(
        rough=rough, size=size, is_clear=is_clear, largest=size.groupby(table.variable).transform("max")
    )
    table = table[table.is_clear | table.variable.isin(leading)]
    table = table.sort_values(["is_clear", "size"], ascending=False, kind="stable").groupby("variable").head(_LEVELS)
    table = table.sort_index().sort_values(["rough", "largest"], ascending=False, kind="stable")
    return table.index[table.is_clear | (np.arange(len(table)) < EFFECTS)]


def coefficients(fit: Fit, alpha: float) -> list[pd.DataFrame | list[str]]:
    if not (columns := coefficient_names(fit)):
        return []
    found = pd.DataFrame(estimate(fit, coefficient_draws, alpha), list(distinct(columns).values()))
    found = found[(np.arange(len(found)) < _COEFFICIENTS) | _excludes_zero(found)]
    rows = [[name, interval(*numbers)] for name, *numbers in found[["estimate", "lower", "upper"]].itertuples()]
    more = len(columns) - len(rows)
    return [
        pd.DataFrame(rows, columns=["linear, always kept", f"{fit.family.coefficient} [{level(alpha)}]"]),
        [Message(f"{counted(more, 'more coefficient')}: see ", Term("params", "coef(fit)"))] if more else [],
    ]
