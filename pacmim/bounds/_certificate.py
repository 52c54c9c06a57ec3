"""Certificates of a fit's clipped risk, E min((y - f(x))^2, clip), and the one that uses held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from .._base.pickles import public
from .._data import Dataset, Rows
from .._data.new_rows import read_side
from .._data.tables import as_column, as_frame, is_table, require_aligned, row_labels
from .._data.variables import read_like
from ._bound import Bound, require_fraction, require_positive
from ._randomized import RandomizedPredictor

INDEPENDENT = "Assumes independent rows from one population, and a clip fixed before they were seen."


@public("pacmim.bounds")
@dataclass(frozen=True)
class Certificate(Bound):
    """An upper bound on a predictor's clipped risk, noise included. It does not rely on the model or on mixing.

    It is vacuous from the clipped risk of a constant. It has the attributes of a `Bound`, and one more.

    Attributes
    ----------
    predictor : RandomizedPredictor or None
        What a PAC-Bayes certificate is about. A held-out one is about `predict`, and has None.
    """

    predictor: RandomizedPredictor | None = None


def invert_kl(observed: float, budget: float) -> float:
    """The largest r with kl(observed, r) <= budget, for the Bernoulli divergence, rounded up."""
    low, high = min(observed, 1.0), 1.0
    for _ in range(60):
        middle = (low + high) / 2
        within = rel_entr(observed, middle) + rel_entr(1 - observed, 1 - middle) <= budget
        low, high = (middle, high) if within else (low, middle)
    return high


def check_request(data: Dataset, clip: float, delta: float) -> None:
    require_positive(clip=clip)
    require_fraction(delta=delta)
    if data.groups is not None:
        raise ValueError("a certificate needs independent rows, and those of a model with groups are not")
    if data.outcomes or data.is_censored:
        raise ValueError("a certificate bounds a squared error, so it needs one response of numbers or of two classes")


def constant_risk(y: np.ndarray, training: np.ndarray, clip: float) -> float:
    """The clipped risk on y of the best of the training mean and deciles."""
    constants = [training.mean(), *np.quantile(training, np.linspace(0.1, 0.9, 9))]
    return float(min(np.minimum((y - constant) ** 2, clip).mean() for constant in constants))


def certify_held_out(
    data: Dataset,
    predict: Callable[[Rows], np.ndarray],
    held_out: Any,
    clip: float,
    delta: float,
    linear: Any = None,
    offset: Any = None,
) -> Certificate:
    """Hoeffding's bound in its sharp form: kl(empirical risk, risk) <= log(1 / delta) / m, for losses in [0, 1]."""
    check_request(data, clip, delta)
    y, rows = _read_held_out(data, held_out, linear, offset)
    losses = np.fmin((y - predict(rows)) ** 2, clip)
    value = clip * invert_kl(losses.mean() / clip, -np.log(delta) / len(y))
    baseline = constant_risk(y, data.y, clip)
    return Certificate(
        "Held-out certificate",
        "clipped risk of predict() at most",
        value,
        1 - delta,
        vacuous=value >= baseline,
        assumptions={"the held-out rows are not training rows": not _repeats_training(data, y, rows.X)},
        terms={
            "clip": clip,
            "rows": len(y),
            "empirical_risk": float(losses.mean()),
            "clipped_share": float(np.mean(losses == clip)),
            "constant_risk": baseline,
        },
        notes=(INDEPENDENT, "If these rows choose among J fits or clips, use delta / J."),
    )


def _read_held_out(data: Dataset, held_out: Any, linear: Any, offset: Any) -> tuple[np.ndarray, Rows]:
    name = data.response.name
    if isinstance(held_out, tuple) and len(held_out) == 2:
        response, new = held_out
    elif is_table(held_out) and name in (new := as_frame(held_out, "held_out")).columns:
        response = new[name]
    elif is_table(held_out) and (encoder := data.response_encoder) is not None:
        response = read_side(encoder, new, "held_out").matrix[:, 0]
    else:
        raise ValueError(f"held_out must be a table with a column {name!r}, or a pair (response, predictors)")
    rows, column = data.rows(new, linear, offset), as_column(response, "the held-out response")
    length = len(rows.X if rows.complete is None else rows.complete)
    require_aligned(column, length, None if row_labels(response) is None else row_labels(new), "the held-out response")
    y = read_like(data.response, column)[slice(None) if rows.complete is None else rows.complete]
    if np.isinf(y).any():
        raise ValueError(f"the held-out response {name!r} has infinite values")
    if not (known := ~np.isnan(y)).any():
        raise ValueError("held_out has no complete rows")
    return y[known], rows.take(known)


def _repeats_training(data: Dataset, y: np.ndarray, X: np.ndarray) -> bool:
    """Whether more held-out rows equal a training row than the training rows' own repeats can explain."""
    seen, new = (
        pd.util.hash_pandas_object(pd.DataFrame(matrix, copy=False).assign(y=response), index=False)
        for response, matrix in ((data.y, data.X), (y, X))
    )
    expected = len(new) * (seen.duplicated(keep=False).sum() + 1) / len(seen)
    return bool(new.isin(seen).sum() > expected + 4 * np.sqrt(expected))
