"""Calibration on rows that a fit has not seen."""

from typing import Any

import pandas as pd

from ..fit import MEAN, Fit
from .canvas import all_axes, colours, legend, split, text


def quantity(fit: Fit, table: pd.DataFrame) -> str:
    """What is predicted, for the axes."""
    if not fit.family.is_censored:
        return MEAN.label(fit.data, fit.family) if fit.data.y.ndim == 1 else "mean"
    return "risk" if table.columns.name is None else f"risk by {table.columns.name}"


def calibration(ax: Any, table: pd.DataFrame, label: str, have_own_units: bool) -> Any:
    keys = list(table.columns[: table.columns.get_loc("bin")])
    parts, lines = list(split(table, keys)), []
    panels = all_axes(ax, len(parts) if have_own_units else 1)
    for k, ((name, rows), colour) in enumerate(zip(parts, colours(len(parts)), strict=True)):
        panel = panels[k * have_own_units]
        panel.vlines(rows.predicted, rows.lower, rows.upper, color=colour, alpha=0.5)
        lines += panel.plot(rows.predicted, rows.observed, "o", color=colour, markersize=4)
        panel.set(
            xlabel=text(f"predicted {label}"), ylabel=text(f"observed {label}"), title=text(name) * have_own_units
        )
    for panel in panels:
        ends = [*panel.get_xlim(), *panel.get_ylim()]
        panel.axline((min(ends), min(ends)), slope=1, color="0.7", linewidth=0.8, zorder=0)
        panel.set(xlim=(min(ends), max(ends)), ylim=(min(ends), max(ends)))
    if not have_own_units:
        legend(panels[0], lines, [name for name, _ in parts], ", ".join(keys), ax is None)
    return panels[0].figure
