"""Residuals, calibration, survival curves and the chains."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..fit import evenly
from .canvas import POINTS, axes, colours, dots, legend, split


def residuals(ax: Any, fitted: pd.DataFrame, resid: np.ndarray, are_scores: bool, shares: pd.DataFrame | None) -> Any:
    """Scores should be standard normal, and get a panel that shows whether they are. `shares` is a calibration."""
    panels = axes(ax, 1 + are_scores + (shares is not None))
    label, names = "quantile residual" if are_scores else "residual", list(map(str, fitted.columns))
    resid, x = resid.reshape(fitted.shape), fitted.to_numpy()
    shades = ["0.45"] if len(names) == 1 else colours(len(names))
    if len(names) > 1:
        x = (x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
    marks = [dots(panels[0], *pair) for pair in zip(x.T, resid.T, shades, strict=True)]
    panels[0].axhline(0, color="C0" if len(names) == 1 else "0.3")
    panels[0].set(xlabel="fitted value" + ", standardised" * (len(names) > 1), ylabel=label)
    for panel in panels[1:2]:
        _against_normal(panel, resid, shades)
    for panel in panels[2:]:
        calibration(panel, shares)
    legend(panels[-1], marks, names, "outcome", ax is None)
    return panels[0].figure


def _against_normal(ax: Any, scores: np.ndarray, shades: list[Any]) -> None:
    for column, shade in zip(scores.T, shades, strict=True):
        dots(ax, ndtri((np.arange(len(column)) + 0.5) / len(column)), np.sort(column), shade)
    ax.axline((0, 0), slope=1, color="C0" if len(shades) == 1 else "0.3")
    ax.set(xlabel="normal quantile", ylabel="quantile residual")


def calibration(ax: Any, table: Any) -> Any:
    (panel,), parts, lines = axes(ax), list(split(table, ["outcome"])), []
    panel.axline((0, 0), slope=1, color="0.7", linewidth=0.8)
    for (_, rows), colour in zip(parts, colours(len(parts)), strict=True):
        panel.vlines(rows.fitted, rows.lower, rows.upper, color=colour, alpha=0.4)
        lines += panel.plot(rows.fitted, rows.observed, "o", color=colour, markersize=4)
    panel.set(xlabel="fitted probability", ylabel="observed share")
    legend(panel, lines, [label for label, _ in parts], "outcome", ax is None)
    return panel.figure


def survival(ax: Any, curves: list[tuple[pd.Series, pd.Series]], scores: np.ndarray) -> Any:
    panels, lines = axes(ax, 2), []
    for (observed, fitted), colour in zip(curves, colours(len(curves)), strict=True):
        lines += panels[0].step(observed.index, observed, where="post", color=colour, linewidth=1)
        panels[0].plot(fitted.index, fitted, "--", color=colour)
    panels[0].set(xlabel="time", ylabel="survival: Kaplan-Meier, and fitted (dashed)", ylim=(0, 1.02))
    if len(curves) > 1:
        names = ["low", *["middle"] * (len(curves) - 2), "high"]
        panels[0].legend(lines, names, title="fitted risk", frameon=False, fontsize="small")
    for panel in panels[1:]:
        _against_normal(panel, scores[:, None], ["0.45"])
    return panels[0].figure


def trace(ax: Any, table: pd.DataFrame) -> Any:
    panels = axes(ax, 3, size=(3.6, 3))
    labels = {"log_risk": "log risk", "size": "non-zero weights", "dim": "number of indices"}
    for panel, (name, label) in zip(panels, labels.items(), strict=False):
        for _, chain in table[name].groupby(level="chain"):
            shown = evenly(len(chain), POINTS)
            panel.plot(shown, chain.to_numpy()[shown], linewidth=0.6, alpha=0.7)
        panel.set(xlabel="draw", ylabel=label)
        panel.locator_params(axis="y", integer=name != "log_risk", min_n_ticks=1)
    return panels[0].figure
