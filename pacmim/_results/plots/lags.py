"""A variable's effect along its lags."""

from typing import Any

import pandas as pd

from .canvas import axes, colours, legend, split, text


def lags(ax: Any, table: pd.DataFrame, title: str, label: str, no_effect: float) -> Any:
    """A curve for each value and key."""
    keys = list(table.columns[: list(table.columns).index("lag")])
    (panel,), parts, lines = axes(ax), list(split(table, keys)), []
    panel.axhline(no_effect, color="0.8", linewidth=0.8)
    for (_, rows), colour in zip(parts, colours(len(parts)), strict=True):
        panel.fill_between(rows.lag, rows.lower, rows.upper, color=colour, alpha=0.3 / len(parts) ** 0.5, linewidth=0)
        lines += panel.plot(rows.lag, rows.estimate, color=colour)
    panel.locator_params("x", integer=True)
    panel.set(xlabel="lag", ylabel=text(label), title=text(title))
    legend(panel, lines, [key for key, _ in parts], ", ".join(keys), ax is None)
    return panel.figure
