"""Axes, labels, colours and marks that the plots share."""

import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..._base.messages import import_extra
from ..._summary import number
from ..fit import evenly

POINTS = 3000
SIZE = (4.8, 3.4)
_ACROSS = 3  # panels in a row
_LEGEND_ROWS, _MOST_NAMED = 12, 24


def axes(ax: Any, panels: int = 1, size: tuple[float, float] = SIZE) -> Any:
    """`panels` axes, or fewer: the user's, or those of a new figure."""
    if ax is None:
        across = min(panels, _ACROSS)
        down, pyplot = -(-panels // across), import_extra("matplotlib.pyplot", "plot")
        figure = pyplot.figure(figsize=(size[0] * across, size[1] * down), layout="constrained")
        return [figure.add_subplot(down, across, k + 1) for k in range(panels)]
    if len(found := np.ravel(ax)) > panels:
        raise ValueError(f"ax has {len(found)} axes, but this plot has {panels} panel(s)")
    return found


def all_axes(ax: Any, panels: int) -> Any:
    """For a plot that would mislead if a panel were left out."""
    if len(found := axes(ax, panels)) < panels:
        raise ValueError(f"ax has {len(found)} axes, but this plot has {panels} panels")
    return found


def text(label: object, width: int = 40) -> str:
    """Wrapped, and escaped: Matplotlib reads what stands between two dollar signs as mathematics."""
    label = number(label, 4) if isinstance(label, float) else str(label)
    return (textwrap.fill(label, width) if len(label) > width else label).replace("$", r"\$")


def split(table: pd.DataFrame, keys: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    """The rows of each combination of the keys, in their order, with its label."""
    if not keys:
        yield "", table
        return
    for values, rows in table.groupby(keys, sort=False):
        yield ", ".join(number(value, 4) if isinstance(value, float) else str(value) for value in values), rows


def colours(count: int) -> list[Any]:
    if count <= 10:
        return [f"C{k}" for k in range(count)]
    return list(import_extra("matplotlib", "plot").colormaps["turbo"](np.linspace(0.05, 0.95, count)))


def legend(ax: Any, lines: list[Any], labels: list[str], title: str, may_widen: bool) -> None:
    """Beside the axes. A figure of our own grows to hold it."""
    if not 1 < len(lines) <= _MOST_NAMED:
        return
    box = ax.legend(
        lines,
        [text(label, 34) for label in labels],
        title=text(title, 30),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize="small",
        ncols=-(-len(lines) // _LEGEND_ROWS),
    )
    if may_widen:
        extent, (width, height) = box.get_window_extent(), ax.figure.get_size_inches()
        ax.figure.set_size_inches(
            width + extent.width / ax.figure.dpi, max(height, extent.height / ax.figure.dpi + 0.9)
        )


def rug(ax: Any, observed: np.ndarray) -> None:
    marks = np.sort(observed)[evenly(len(observed), 500)]
    ax.plot(
        marks, np.full(len(marks), 0.015), "|", color="0.2", alpha=0.3, transform=ax.get_xaxis_transform(), scalex=False
    )


def dots(ax: Any, x: Any, y: Any, colour: Any = "0.45") -> Any:
    shown = evenly(len(x), POINTS)
    return ax.plot(np.asarray(x)[shown], np.asarray(y)[shown], ".", color=colour, alpha=0.5, markersize=4, zorder=0.5)[
        0
    ]
