"""Drawing. Each function takes numbers that the results also give as a table, and returns the figure."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from .._base.messages import import_extra
from .fit import evenly

_POINTS = 3000


def _axes(ax: Any, panels: int = 1, size: tuple[float, float] = (4.8, 3.4)) -> Any:
    """`panels` axes: the user's, or those of a new figure."""
    if ax is None:
        pyplot = import_extra("matplotlib.pyplot", "plot")
        _, ax = pyplot.subplots(1, panels, figsize=(size[0] * panels, size[1]), layout="constrained")
    axes = np.ravel(ax)
    if len(axes) > panels:
        raise ValueError(f"ax has {len(axes)} axes, but this plot has {panels} panel(s)")
    return axes


def _text(label: object) -> str:
    """Matplotlib reads what stands between two dollar signs as mathematics."""
    return str(label).replace("$", r"\$")


def _band(ax: Any, table: pd.DataFrame, line: str, observed: np.ndarray) -> None:
    ax.fill_between(table.value, table.lower, table.upper, color="C0", alpha=0.3, linewidth=0)
    ax.plot(table.value, table[line], color="C0")
    rug = np.sort(observed)[evenly(len(observed), 500)]
    ax.plot(rug, np.full(len(rug), 0.015), "|", color="0.2", alpha=0.3, transform=ax.get_xaxis_transform())


def _dots(ax: Any, x: Any, y: Any) -> None:
    shown = evenly(len(x), _POINTS)
    ax.plot(np.asarray(x)[shown], np.asarray(y)[shown], ".", color="0.45", alpha=0.5, markersize=4, zorder=0.5)


def effect(ax: Any, table: pd.DataFrame, name: str, response: str, observed: np.ndarray | None) -> Any:
    """`observed` is None for a factor."""
    (ax,) = _axes(ax)
    ax.axhline(0, color="0.8", linewidth=0.8)
    if observed is None:
        ax.vlines(table.index, table.lower, table.upper, color="C0")
        ax.plot(table.index, table.effect, "o", color="C0")
        ax.set_xticks(table.index, map(_text, table.value), rotation=90 * (len(table) > 6))
        ax.set_xlim(-0.5, len(table) - 0.5)
    else:
        _band(ax, table, "effect", observed)
    ax.set(xlabel=_text(name), ylabel=_text(f"effect on {response}"))
    return ax.figure


def link_curve(ax: Any, table: pd.DataFrame, residuals: pd.DataFrame, name: str, ylabel: str) -> Any:
    (ax,) = _axes(ax)
    _dots(ax, residuals.value, residuals.residual)
    _band(ax, table, "link", residuals.value.to_numpy())
    # Working residuals of binary data, and gross outliers, would flatten the curve.
    low, high = min(residuals.residual.quantile(0.01), table.lower.min()), table.upper.max()
    high = max(residuals.residual.quantile(0.99), high)
    ax.set(xlabel=name, ylabel=_text(ylabel), ylim=(low - 0.1 * (high - low), high + 0.1 * (high - low)))
    return ax.figure


def link_surface(ax: Any, table: pd.DataFrame, observed: np.ndarray, label: str) -> Any:
    (ax,) = _axes(ax)
    points = round(np.sqrt(len(table)))
    first, second, link = table.to_numpy().T[:3].reshape(3, points, points)
    filled = ax.contourf(first, second, np.ma.masked_invalid(link), levels=14)
    shown = observed[evenly(len(observed), _POINTS)]
    ax.plot(*shown.T, ".", color="black", alpha=0.4, markersize=2)
    ax.figure.colorbar(filled, ax=ax, label=_text(label))
    ax.set(xlabel=table.columns[0], ylabel=table.columns[1])
    return ax.figure


def loadings(ax: Any, estimate: pd.DataFrame, lower: pd.DataFrame, upper: pd.DataFrame, inclusion: pd.Series) -> Any:
    count, dim = estimate.shape
    (ax,) = _axes(ax, size=(5.6, 1.4 + count * (0.2 + 0.06 * dim)))
    ax.axvline(0, color="0.8", linewidth=0.8)
    for k, name in enumerate(estimate):
        height = np.arange(count) + 0.7 * (k - (dim - 1) / 2) / dim
        ax.hlines(height, lower[name], upper[name], color=f"C{k}")
        ax.plot(estimate[name], height, "o", color=f"C{k}", markersize=4, label=name)
    ax.set_yticks(range(count), map(_text, estimate.index))
    ax.set(xlabel="weight per standard deviation", ylim=(count - 0.5, -0.5))
    right = ax.secondary_yaxis("right")
    right.set_yticks(range(count), [f"{probability:.2f}" for probability in inclusion])
    right.set_ylabel("inclusion probability")
    if dim > 1:
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=min(dim, 4), frameon=False)
    return ax.figure


def directions(ax: Any, table: pd.DataFrame, y: np.ndarray, fitted: np.ndarray, name: str) -> Any:
    """The response and the fit along the first direction, and the fit over the first two."""
    axes, shown, scores, labels = _axes(ax, table.shape[1]), evenly(len(y), _POINTS), table.to_numpy(), table.columns
    _dots(axes[0], scores[:, 0], y)
    axes[0].plot(scores[shown, 0], fitted[shown], ".", color="C0", markersize=4, label="fitted")
    axes[0].set(xlabel=labels[0], ylabel=_text(name))
    axes[0].legend(frameon=False)
    for panel in axes[1:]:
        cloud = panel.scatter(*scores[shown].T, 10, fitted[shown], linewidths=0)
        panel.figure.colorbar(cloud, ax=panel, label=_text(f"fitted {name}"))
        panel.set(xlabel=labels[0], ylabel=labels[1])
    return axes[0].figure


def dim(ax: Any, probs: pd.Series) -> Any:
    (ax,) = _axes(ax)
    shown = probs.iloc[: np.flatnonzero(probs)[-1] + 2]
    ax.bar(shown.index, shown)
    ax.set(xlabel="number of indices", ylabel="posterior probability", xticks=shown.index, ylim=(0, 1.02))
    return ax.figure


def residuals(ax: Any, fitted: np.ndarray, resid: np.ndarray, are_scores: bool) -> Any:
    """Scores should be standard normal, and get a second panel that shows whether they are."""
    axes, label = _axes(ax, 1 + are_scores), "quantile residual" if are_scores else "residual"
    _dots(axes[0], fitted, resid)
    axes[0].axhline(0, color="C0")
    axes[0].set(xlabel="fitted value", ylabel=label)
    for panel in axes[1:]:
        _dots(panel, ndtri((np.arange(len(resid)) + 0.5) / len(resid)), np.sort(resid))
        panel.axline((0, 0), slope=1, color="C0")
        panel.set(xlabel="normal quantile", ylabel=label)
    return axes[0].figure


def trace(ax: Any, table: pd.DataFrame) -> Any:
    axes = _axes(ax, 3, size=(3.6, 3))
    labels = {"log_risk": "log risk", "size": "non-zero weights", "dim": "number of indices"}
    for panel, (name, label) in zip(axes, labels.items(), strict=False):
        for _, chain in table[name].groupby(level="chain"):
            shown = evenly(len(chain), _POINTS)
            panel.plot(shown, chain.to_numpy()[shown], linewidth=0.6, alpha=0.7)
        panel.set(xlabel="draw", ylabel=label)
        panel.locator_params(axis="y", integer=name != "log_risk", min_n_ticks=1)
    return axes[0].figure
