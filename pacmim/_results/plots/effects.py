"""Effects and average predictions: curves, points with intervals, and contours."""

from typing import Any

import numpy as np
import pandas as pd

from ..fit import evenly
from .canvas import POINTS, all_axes, axes, colours, legend, rug, split, text

_FEW_VALUES = 3  # a second number with no more gets a curve for each
_MOST_PANELS = 12
_UPRIGHT = 45  # characters of levels that fit side by side


def effect(ax: Any, table: pd.DataFrame, keys: list[str], name: str, response: str, observed: np.ndarray | None) -> Any:
    """`observed` is None for a factor."""
    columns, labels = ("value", "effect"), (name, f"effect on {response}")
    if observed is None:
        return _points(ax, table, columns, labels, keys, has_zero=True)
    return _curves(ax, table, columns, labels, keys, observed, has_zero=True)


def prediction(
    ax: Any, table: pd.DataFrame, keys: list[str], observed: dict[str, np.ndarray | None], label: str, has_times: bool
) -> Any:
    """`observed` has the training values of each variable of `at`, or None for one that has levels."""
    counts = table[[*keys, *observed]].nunique()
    varying = list(counts.index[counts > 1])
    numbers = [name for name in varying if observed.get(name) is not None]
    if has_times and "time" in varying:
        numbers = ["time"]
    elif len(numbers) > 1 and counts[numbers].max() > _FEW_VALUES:
        numbers = [name for name in numbers if counts[name] > _FEW_VALUES]
    if len(numbers) > 2:
        raise ValueError("at varies more than two numbers, which no plot can show: fix the others at one value")
    if len(numbers) == 2:
        cloud = np.column_stack([np.asarray(observed[name]) for name in numbers])
        return contours(
            ax,
            table.assign(estimate=table["estimate"].where(table["supported"])),
            [*numbers, "estimate"],
            [name for name in varying if name not in numbers],
            cloud,
            label,
        )
    x = (numbers or [name for name in varying if name in observed] or varying or [*observed, "supported"])[0]
    others = [name for name in varying if name != x]
    if numbers:
        return _curves(ax, table, (x, "estimate"), (x, label), others, observed.get(x))
    if x == "supported":  # one average, of the rows as they are
        table, x = table.assign(**{"": "all rows"}), ""
    return _points(ax, table, (x, "estimate"), (x, label), others)


def _curves(
    ax: Any,
    table: pd.DataFrame,
    columns: tuple[str, str],
    labels: tuple[str, str],
    keys: list[str],
    observed: np.ndarray | None,
    has_zero: bool = False,
) -> Any:
    """Dashed, and without a band, where the data do not support them."""
    (panel,), parts, lines = axes(ax), list(split(table, keys)), []
    if has_zero:
        panel.axhline(0, color="0.8", linewidth=0.8)
    for (_, rows), colour in zip(parts, colours(len(parts)), strict=True):
        rows = rows.sort_values(columns[0])
        x, y = (rows[name].to_numpy(float) for name in columns)
        is_supported = rows["supported"].to_numpy() if "supported" in rows and not has_zero else np.ones(len(x), bool)
        band = {"color": colour, "alpha": 0.3 / np.sqrt(len(parts)), "linewidth": 0}
        panel.fill_between(x, rows["lower"], rows["upper"], where=is_supported, **band)
        lines += panel.plot(x, np.where(is_supported, y, np.nan), color=colour)
        if not is_supported.all():
            panel.plot(x, y, "--", color=colour, linewidth=1)
    if observed is not None:
        rug(panel, observed)
    panel.set(xlabel=text(labels[0]), ylabel=text(labels[1]))
    legend(panel, lines, [label for label, _ in parts], ", ".join(keys), ax is None)
    return panel.figure


def _points(
    ax: Any,
    table: pd.DataFrame,
    columns: tuple[str, str],
    labels: tuple[str, str],
    keys: list[str],
    has_zero: bool = False,
) -> Any:
    """Levels run across, or down if their names would not fit."""
    levels, parts, lines = pd.Index(table[columns[0]].unique()), list(split(table, keys)), []
    names = [text(level, 34) for level in levels]
    is_upright = len(levels) * (max(map(len, names)) + 1) <= _UPRIGHT
    each = max(0.2 * (1 + max(name.count("\n") for name in names)), 0.1 * len(parts))
    (panel,) = axes(ax) if is_upright else axes(ax, size=(7, min(max(1 + each * len(levels), 3), 40)))
    if has_zero:
        (panel.axhline if is_upright else panel.axvline)(0, color="0.8", linewidth=0.8)
    for k, ((_, rows), colour) in enumerate(zip(parts, colours(len(parts)), strict=True)):
        position = levels.get_indexer(rows[columns[0]]) + 0.7 * (k - (len(parts) - 1) / 2) / len(parts)
        (panel.vlines if is_upright else panel.hlines)(position, rows["lower"], rows["upper"], color=colour)
        marks = (position, rows[columns[1]])[:: 1 if is_upright else -1]
        lines += panel.plot(*marks, "o", color=colour, markersize=6 if len(parts) < 4 else 3)
    along, across = (panel.xaxis, panel.yaxis)[:: 1 if is_upright else -1]
    along.set_ticks(range(len(levels)), names)
    along.set_label_text(text(labels[0]))
    across.set_label_text(text(labels[1]))
    panel.set(**{"xlim": (-0.5, len(levels) - 0.5)} if is_upright else {"ylim": (len(levels) - 0.5, -0.5)})
    legend(panel, lines, [label for label, _ in parts], ", ".join(keys), ax is None)
    return panel.figure


def contours(
    ax: Any, table: pd.DataFrame, columns: list[str], keys: list[str], observed: np.ndarray, label: str
) -> Any:
    """The third column over the first two, blank where it is NaN, with a panel for each combination of the keys."""
    from matplotlib.ticker import MaxNLocator

    if len(parts := list(split(table, keys))) > _MOST_PANELS:
        raise ValueError(f"at and by make {len(parts)} contour maps, past the limit of {_MOST_PANELS}")
    if table[columns[2]].isna().all():
        raise ValueError("no setting of at is within the data, so the map would be blank")
    panels, shown = all_axes(ax, len(parts)), observed[evenly(len(observed), POINTS)]
    levels = MaxNLocator(14).tick_values(table[columns[2]].min(), table[columns[2]].max())
    for panel, (title, rows) in zip(panels, parts, strict=True):
        grid = rows.groupby(columns[1::-1])[columns[2]].mean().unstack()
        filled = panel.contourf(grid.columns, grid.index, np.ma.masked_invalid(grid.to_numpy(float)), levels=levels)
        panel.plot(*shown.T, ".", color="black", alpha=0.4, markersize=2, scalex=False, scaley=False)
        panel.set(xlabel=text(columns[0]), ylabel=text(columns[1]))
        if title:
            panel.set_title(text(f"{', '.join(keys)}: {title}", 50), fontsize="medium")
    panels[0].figure.colorbar(filled, ax=list(panels), label=text(label))
    return panels[0].figure
