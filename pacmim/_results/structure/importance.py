"""How much of the fit is lost without each term or column."""

from functools import partial

import numpy as np
import pandas as pd

from ..estimates import estimate
from ..fit import Fit
from .inclusion import chance_of_any


def importance(fit: Fit, by: str, alpha: float) -> pd.DataFrame:
    parts: dict[str, dict[str, list[int]]] = {}
    for side, encoder in (("X", fit.data.exog.encoder), ("linear", fit.data.linear.encoder)):
        members = encoder.columns_of_term if by == "term" else {name: [j] for j, name in enumerate(encoder.columns)}
        for name, columns in members.items():
            parts.setdefault(name, {})[side] = columns
    found = estimate(fit, partial(_shuffled_shares, parts=list(parts.values())), alpha)
    inclusion = [1.0 if "linear" in part else chance_of_any(fit, part["X"]) for part in parts.values()]
    table = {
        "importance": found["estimate"],
        "lower": np.maximum(found["lower"], 0),
        "upper": found["upper"],
        "inclusion": inclusion,
    }
    return pd.DataFrame(table, list(parts)).sort_values("importance", ascending=False, kind="stable")


def _shuffled_shares(fit: Fit, parts: list[dict[str, list[int]]]) -> np.ndarray:
    """Jansen's total-effect index: half the mean squared change when a part is shuffled, over the variance.

    Where the predictor has several columns, it is the mean of theirs.
    """
    draws, rows = fit.draws(200), fit.data.rows_at(fit.typical_rows(1000), {})
    partner = np.random.default_rng(0).permutation(len(rows.X))
    base = np.atleast_3d(fit.posterior.predictor(rows.X, rows.linear, draws))
    variance = ((base - base[:, partner]) ** 2).mean(axis=1) / 2
    shares, is_pooled = np.zeros((len(draws), len(parts))), fit.is_pooled
    for k, part in enumerate(parts):
        always_acts = "linear" in part or is_pooled[part["X"]].any()
        moved = (variance > 0).all(axis=1) & (always_acts or fit.includes(part["X"])[draws] > 0)
        if not moved.any():
            continue
        kept = {side: getattr(rows, side)[:, columns] for side, columns in part.items()}
        for side, columns in part.items():
            getattr(rows, side)[:, columns] = kept[side][partner]
        change = np.atleast_3d(fit.posterior.predictor(rows.X, rows.linear, draws[moved])) - base[moved]
        shares[moved, k] = ((change**2).mean(axis=1) / 2 / variance[moved]).mean(axis=1)
        for side, columns in part.items():
            getattr(rows, side)[:, columns] = kept[side]
    return shares
