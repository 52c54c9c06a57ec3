"""The weights of blocks, and the overall effect of a mixture."""

from typing import Any

import numpy as np
import pandas as pd

from .canvas import SIZE, all_axes, axes, colours, legend, split, text

_MOST_NAMED, _TICKS = 30, 6


def weights(ax: Any, table: pd.DataFrame, kinds: dict[str, str]) -> Any:
    """A panel for each index: a curve along smooth weights, and otherwise the largest ones as points."""
    parts = list(table.groupby(["block", "index"], sort=False))
    longest = max(len(rows) * (kinds[rows.block.iloc[0]] != "smooth") for _, rows in parts)
    height = max(SIZE[1], 1.2 + 0.2 * min(longest, _MOST_NAMED))
    panels = axes(ax, len(parts), (SIZE[0], height)) if ax is None else all_axes(ax, len(parts))
    for panel, (_, rows) in zip(panels, parts, strict=True):
        name, number = rows.block.iloc[0], rows["index"].iloc[0]
        label = "share of the index" if kinds[name] == "positive" else "weight per standard deviation"
        (_curve if kinds[name] == "smooth" else _points)(panel, rows, label)
        panel.set_title(text(f"{name}, index {number}" if table["index"][table.block == name].max() > 1 else name))
    return panels[0].figure


def _curve(panel: Any, rows: pd.DataFrame, label: str) -> None:
    along = np.arange(len(rows))
    ticks = along[:: -(-len(rows) // _TICKS)]
    panel.axhline(0, color="0.8", linewidth=0.8)
    panel.fill_between(along, rows.lower, rows.upper, color="C0", alpha=0.3, linewidth=0)
    panel.plot(along, rows.estimate, color="C0")
    panel.set_xticks(ticks, [text(name, 10) for name in rows.variable.iloc[ticks]])
    panel.set_ylabel(label)


def _points(panel: Any, rows: pd.DataFrame, label: str) -> None:
    rows = rows.iloc[np.argsort(-rows.estimate.abs().to_numpy(), kind="stable")[:_MOST_NAMED]]
    down = np.arange(len(rows))
    panel.axvline(0, color="0.8", linewidth=0.8)
    panel.hlines(down, rows.lower, rows.upper, color="C0")
    panel.plot(rows.estimate, down, "o", color="C0", markersize=4)
    panel.set_yticks(down, map(text, rows.variable))
    panel.set(xlabel=label, ylim=(len(rows) - 0.5, -0.5))
    right = panel.secondary_yaxis("right")
    right.set_yticks(down, [f"{probability:.2f}" for probability in rows.inclusion])
    right.set_ylabel("inclusion probability")


def mixture(ax: Any, table: pd.DataFrame, names: list[str], label: str, no_effect: float) -> Any:
    keys = list(table.columns[: list(table.columns).index("quantile")])
    (panel,), parts, lines = axes(ax), list(split(table, keys)), []
    panel.axhline(no_effect, color="0.8", linewidth=0.8)
    for (_, rows), colour in zip(parts, colours(len(parts)), strict=True):
        rows = rows.sort_values("quantile")
        panel.fill_between(rows["quantile"], rows.lower, rows.upper, color=colour, alpha=0.3 / len(parts) ** 0.5, lw=0)
        lines += panel.plot(rows["quantile"], rows.estimate, "o-", color=colour, markersize=4)
    panel.set(xlabel=text(f"quantile of every column of {', '.join(names)}"), ylabel=text(label))
    legend(panel, lines, [key for key, _ in parts], ", ".join(keys), ax is None)
    return panel.figure
