"""Certificates of a fit's clipped risk, E min((y - f(x))^2, clip), and the one that uses held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp, rel_entr

from .._data import Dataset, Rows
from .._data.read.new_rows import read_side
from .._data.read.tables import as_column, as_frame, is_table, require_aligned, row_labels
from .._data.variables import read_like
from .._storage.pickles import public
from ._bound import Bound, require_fraction, require_positive
from ._randomized import RandomizedPredictor

INDEPENDENT = "Assumes independent rows from one population, and a clip fixed before they were seen."
_STAKES = 0.95 * 0.5 ** np.arange(10)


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
    return _largest(lambda risk: rel_entr(observed, risk) + rel_entr(1 - observed, 1 - risk) <= budget, observed)


def weighted_bound(losses: np.ndarray, shares: np.ndarray, delta: float) -> float:
    """Of E[w loss] / E[w], for losses in [0, 1], where `shares` are the weights w over the largest that there can be.

    If r is that ratio, each factor 1 + stake share (r - loss) / (1 - r) is positive and has mean 1. So has their
    product, averaged over stakes, which by Markov's inequality is below 1 / delta. It rises with r. The weights are
    as random as the losses, so a bound with Kish's effective size in place of the number of rows would not hold.
    """

    def is_plausible(risk: float) -> bool:
        gains = shares * (risk - losses) / max(1 - risk, 1e-300)
        return bool(
            logsumexp([np.log1p(stake * gains).sum() for stake in _STAKES], b=1 / len(_STAKES)) <= -np.log(delta)
        )

    return _largest(is_plausible, float(np.average(losses, weights=shares)))


def _largest(is_plausible: Callable[[float], bool], least: float) -> float:
    low, high = min(least, 1.0), 1.0
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if is_plausible(middle) else (low, middle)
    return high


def check_request(data: Dataset, clip: float, delta: float) -> None:
    require_positive(clip=clip)
    require_fraction(delta=delta)
    if data.groups is not None:
        raise ValueError("a certificate needs independent rows, and those of a model with groups are not")
    if data.outcomes or data.is_censored:
        raise ValueError("a certificate bounds a squared error, so it needs one response of numbers or of two classes")


def constant_risk(y: np.ndarray, training: np.ndarray, clip: float, weights: np.ndarray | None = None) -> float:
    """The clipped risk on y of the best of the training mean and deciles."""
    constants = [training.mean(), *np.quantile(training, np.linspace(0.1, 0.9, 9))]
    return float(min(np.average(np.minimum((y - constant) ** 2, clip), weights=weights) for constant in constants))


def certify_held_out(
    data: Dataset,
    predict: Callable[[Rows], np.ndarray],
    held_out: Any,
    clip: float,
    delta: float,
    linear: Any = None,
    offset: Any = None,
    wts: Any = None,
) -> Certificate:
    """Hoeffding's bound in its sharp form: kl(empirical risk, risk) <= log(1 / delta) / m, for losses in [0, 1]."""
    check_request(data, clip, delta)
    y, rows, weights = _read_held_out(data, held_out, linear, offset, wts)
    losses = np.fmin((y - predict(rows)) ** 2, clip)
    risk, baseline = float(np.average(losses, weights=weights)), constant_risk(y, data.y, clip, weights)
    assumptions = {"the held-out rows are not training rows": not _repeats_training(data, y, rows.X)}
    notes = [INDEPENDENT, "If these rows choose among J fits or clips, use delta / J."]
    if data.freq_weights is not None or data.sample_weights is not None:
        assumptions["the held-out rows have weights, as the training rows do: a column, or wts"] = weights is not None
    count = len(y) if weights is None or data.freq_weights is None else round(weights.sum())
    if weights is None or data.freq_weights is not None or not np.ptp(weights):
        value = clip * invert_kl(risk / clip, -np.log(delta) / count)
    else:
        most = max(each.max() / each.mean() for each in (weights, data.sample_weights) if each is not None)
        value = clip * weighted_bound(losses / clip, weights / weights.mean() / most, delta)
        notes.append(f"Assumes that no sampling weight is over {most:.3g} times the mean, as none here is.")
    return Certificate(
        "Held-out certificate",
        "clipped risk of predict() at most",
        value,
        1 - delta,
        vacuous=value >= baseline,
        assumptions=assumptions,
        terms={
            "clip": clip,
            "rows": count,
            "empirical_risk": risk,
            "clipped_share": float(np.average(losses == clip, weights=weights)),
            "constant_risk": baseline,
        },
        notes=tuple(notes),
    )


def _read_held_out(
    data: Dataset, held_out: Any, linear: Any, offset: Any, wts: Any
) -> tuple[np.ndarray, Rows, np.ndarray | None]:
    name = data.response.name
    if isinstance(held_out, tuple) and len(held_out) == 2:
        response, new = held_out
    elif is_table(held_out) and name in (new := as_frame(held_out, "held_out")).columns:
        response = new[name]
    elif is_table(held_out) and (encoder := data.response_encoder) is not None:
        response = read_side(encoder, new, "held_out").matrix[:, 0]
    else:
        raise ValueError(f"held_out must be a table with a column {name!r}, or a pair (response, predictors)")
    population, column = data.population(new, linear, offset), as_column(response, "the held-out response")
    rows, weights = population.rows(), population.average_weights(wts, False)
    if weights is not None and data.freq_weights is not None and (weights != weights.round()).any():
        raise ValueError("the held-out rows' frequency weights must be whole numbers")
    length = len(rows.X if rows.complete is None else rows.complete)
    require_aligned(column, length, None if row_labels(response) is None else row_labels(new), "the held-out response")
    y = read_like(data.response, column)[slice(None) if rows.complete is None else rows.complete]
    if np.isinf(y).any():
        raise ValueError(f"the held-out response {name!r} has infinite values")
    if not (known := ~np.isnan(y) & (weights is None or weights > 0)).any():
        raise ValueError("held_out has no complete rows")
    return y[known], rows.take(known), None if weights is None else weights[known]


def _repeats_training(data: Dataset, y: np.ndarray, X: np.ndarray) -> bool:
    """Whether more held-out rows equal a training row than the training rows' own repeats can explain."""
    seen, new = (
        pd.util.hash_pandas_object(pd.DataFrame(matrix, copy=False).assign(y=response), index=False)
        for response, matrix in ((data.y, data.X), (y, X))
    )
    expected = len(new) * (seen.duplicated(keep=False).sum() + 1) / len(seen)
    return bool(new.isin(seen).sum() > expected + 4 * np.sqrt(expected))
