"""Links, loadings, directions and the number of indices."""

from typing import Any

import numpy as np
import pandas as pd

from ..fit import evenly
from .canvas import POINTS, all_axes, axes, dots, rug, split, text


def link_curve(ax: Any, table: pd.DataFrame, residuals: pd.DataFrame, name: str, label: str) -> Any:
    """A panel for each of the predictor's columns."""
    keys = ["outcome"] if "outcome" in table else []
    parts = list(zip(split(table, keys), split(residuals, keys), strict=True))
    for panel, ((title, curve), (_, points)) in zip(all_axes(ax, len(parts)), parts, strict=True):
        dots(panel, points.value, points.residual)
        panel.fill_between(curve.value, curve.lower, curve.upper, color="C0", alpha=0.3, linewidth=0)
        panel.plot(curve.value, curve.link, color="C0")
        rug(panel, points.value.to_numpy())
        # Working residuals of binary data, and gross outliers, would flatten the curve.
        low = min(points.residual.quantile(0.01), curve.lower.min())
        high = max(points.residual.quantile(0.99), curve.upper.max())
        margin = 0.1 * (high - low)
        panel.set(xlabel=name, ylabel=text(label), ylim=(low - margin, high + margin), title=text(title))
    return panel.figure


def loadings(ax: Any, estimate: pd.DataFrame, lower: pd.DataFrame, upper: pd.DataFrame, inclusion: pd.Series) -> Any:
    count, dim = estimate.shape
    (ax,) = axes(ax, size=(5.6, 1.4 + count * (0.2 + 0.06 * dim)))
    ax.axvline(0, color="0.8", linewidth=0.8)
    for k, name in enumerate(estimate):
        height = np.arange(count) + 0.7 * (k - (dim - 1) / 2) / dim
        ax.hlines(height, lower[name], upper[name], color=f"C{k}")
        ax.plot(estimate[name], height, "o", color=f"C{k}", markersize=4, label=name)
    ax.set_yticks(range(count), map(text, estimate.index))
    ax.set(xlabel="weight per standard deviation", ylim=(count - 0.5, -0.5))
    right = ax.secondary_yaxis("right")
    right.set_yticks(range(count), [f"{probability:.2f}" for probability in inclusion])
    right.set_ylabel("inclusion probability")
    if dim > 1:
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=min(dim, 4), frameon=False)
    return ax.figure


def directions(ax: Any, table: pd.DataFrame, y: np.ndarray | None, fitted: np.ndarray, name: str) -> Any:
    """The response and the fit along the first direction, and the fit over the first two."""
    panels, shown, scores, labels = (
        axes(ax, table.shape[1]),
        evenly(len(fitted), POINTS),
        table.to_numpy(),
        table.columns,
    )
    if y is not None:
        dots(panels[0], scores[:, 0], y)
    panels[0].plot(scores[shown, 0], fitted[shown], ".", color="C0", markersize=4, label="fitted")
    panels[0].set(xlabel=labels[0], ylabel=text(name))
    panels[0].legend(frameon=False)
    for panel in panels[1:]:
        cloud = panel.scatter(*scores[shown].T, 10, fitted[shown], linewidths=0)
        panel.figure.colorbar(cloud, ax=panel, label=text(f"fitted {name}"))
        panel.set(xlabel=labels[0], ylabel=labels[1])
    return panels[0].figure


def dim(ax: Any, probs: pd.Series) -> Any:
    (ax,) = axes(ax)
    shown = probs.iloc[: np.flatnonzero(probs)[-1] + 2]
    ax.bar(shown.index, shown)
    ax.set(xlabel="number of indices", ylabel="posterior probability", xticks=shown.index, ylim=(0, 1.02))
    return ax.figure
