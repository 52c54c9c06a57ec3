"""Certificates of a fit's risk under a bounded loss, and the one that uses held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp, rel_entr

from .._base.messages import Message, Term
from .._data import Dataset, Rows
from .._data.read.held_out import HeldOut, is_within, read_held_out, training_rows
from .._storage.pickles import public
from ._bound import Bound, require_fraction
from ._losses import Loss, inverse_follow_up

INDEPENDENT = "Assumes independent rows from one population, and a loss fixed before they were seen."
_STAKES = 0.95 * 0.5 ** np.arange(10)


@public("pacmim.bounds")
@dataclass(frozen=True)
class Certificate(Bound):
    """An upper bound on a predictor's risk, noise included. It does not rely on the model or on mixing.

    It is vacuous from the risk of a constant. It has the attributes of a `Bound`, and one more.

    Attributes
    ----------
    predictor : RandomizedPredictor, MultiIndexResults or None
        What a certificate from the training rows is about. A held-out one is about `predict`, and has None.
    """

    predictor: Any = None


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


def check_request(data: Dataset, delta: float) -> None:
    require_fraction(delta=delta)
    if data.design.time is not None:
        raise ValueError(Message("a certificate needs independent rows, and those under ", Term("time="), " are not"))
    if data.design.entry is not None:
        raise ValueError("a certificate needs rows that are followed from the start, so it cannot allow for late entry")


def constant_risk(y: np.ndarray, training: np.ndarray, clip: float, weights: np.ndarray | None = None) -> float:
    """The clipped risk on y of the best of the training mean and deciles."""
    constants = [training.mean(axis=0), *np.quantile(training, np.linspace(0.1, 0.9, 9), axis=0)]
    loss = Loss("squared", clip)
    return float(min(np.average(loss(y, np.reshape(each, (1, -1))), weights=weights) for each in constants))


def certify_held_out(
    data: Dataset,
    predict: Callable[[Rows], np.ndarray],
    held_out: Any,
    loss: Loss,
    delta: float,
    linear: Any = None,
    offset: Any = None,
    wts: Any = None,
) -> Certificate:
    check_request(data, delta)
    held = read_held_out(data, held_out, "held_out", linear=linear, offset=offset, wts=wts)
    assumptions = {"the held-out rows are not training rows": not _repeats_training(data, held.y, held.rows.X)}
    if data.freq_weights is not None or data.sample_weights is not None:
        has_weights = held.counts is not None
        assumptions["the held-out rows have weights, as the training rows do: a column, or wts"] = has_weights
    if partitions := held.partitions:
        if any((codes == -1).any() for codes in partitions):
            raise ValueError("a certificate needs independent rows or groups, so every held-out row must name its own")
        assumptions["the held-out groups are not training groups"] = bool((held.outermost() < 0).all())
    return replace(certify_rows(data, held, predict(held.rows), loss, delta), assumptions=assumptions)


def certify_rows(data: Dataset, held: HeldOut, predicted: np.ndarray, loss: Loss, delta: float) -> Certificate:
    """`data` is what made the predictions."""
    y, units, predicted = held.y, held.units, predicted.reshape(len(held.y), -1)
    if units is not None and not all(is_within(codes, units) for codes in held.partitions):
        raise ValueError("a certificate needs independent rows or groups, and crossed groups are not")
    counts = np.ones(len(y)) if held.counts is None else held.counts
    if loss.kind != "squared" and held.rows.weights is not None and (held.rows.weights != 1).any():
        counts, held = counts * held.rows.weights, held._replace(are_frequencies=False)  # a row's trials may be alike
    notes = [INDEPENDENT, "If these rows choose among J fits or clips, use delta / J."]
    if units is not None:
        notes[0] = "Assumes independent groups from one population. The risk is that of rows in new groups."
    sizes = counts if units is None else np.bincount(np.unique(units, return_inverse=True)[1], counts)
    is_simple = units is None and (held.are_frequencies or not np.ptp(counts))
    count = round(counts.sum()) if is_simple and held.are_frequencies else len(sizes)
    most = max(each.max() / each.mean() for each in (sizes, _sizes(data)) if each is not None)
    if not is_simple and most > 1 + 1e-9:
        what = "sampling weight is" if units is None else "group weighs"
        notes.append(f"Assumes that no {what} over {most:.3g} times the mean, the most that was seen.")

    def bound(losses: np.ndarray, largest: float, delta: float) -> float:
        """Hoeffding's in its sharp form: kl(empirical risk, risk) <= log(1 / delta) / m, for losses in [0, 1]."""
        if is_simple or most <= 1 + 1e-9:
            return largest * invert_kl(np.average(losses, weights=counts) / largest, -np.log(delta) / count)
        if units is not None:
            losses = np.bincount(np.unique(units, return_inverse=True)[1], counts * losses) / sizes
        return largest * weighted_bound(losses / largest, sizes / sizes.mean() / most, delta)

    weights, terms = counts, {"rows" if units is None else "groups": float(count)}
    if loss.time is not None:
        is_known, y = (y[:, 0] >= loss.time) | (y[:, 1] > 0), y[:, 1] * (y[:, 0] <= loss.time)
        if not (held.y[:, 0] >= loss.time).any():
            raise ValueError(f"no held-out row was followed to time {loss.time:g}")
        weights = counts * is_known * inverse_follow_up(held.y, loss.time, counts, None)[0]
    losses = loss(y, predicted)
    if loss.time is None:
        value = bound(losses, loss.most, delta)
    else:
        worst = np.max([loss(np.full(len(y), cause), predicted) for cause in range(predicted.shape[1] + 1)], axis=0)
        value = bound(np.where(is_known, losses, worst), loss.most, delta / 3 if is_simple else delta)
        terms["censored_share"] = float(np.average(~is_known, weights=counts))
        if is_simple:
            notes.append("Assumes that censoring is independent of the events and of the predictors.")
            factors, largest = inverse_follow_up(held.y, loss.time, counts, delta / 3)
            if largest < np.inf:
                value = min(value, bound(losses * is_known * factors, loss.most * largest, delta / 3))
        else:
            notes.append("A row that was censored earlier counts at its worst outcome.")
    terms["empirical_risk"] = float(np.average(losses, weights=weights))
    if loss.kind == "squared":
        terms = {"clip": loss.most} | terms | {"clipped_share": float(np.average(losses == loss.most, weights=counts))}
        baseline = constant_risk(y, data.y, loss.most, counts)
    else:
        constant = np.broadcast_to(np.average(predicted, axis=0, weights=counts), predicted.shape)
        baseline = float(np.average(loss(y, constant), weights=weights))
    return Certificate(
        "Held-out certificate",
        f"{loss.title} of predict() at most",
        value,
        1 - delta,
        vacuous=value >= baseline,
        terms=terms | {"constant_risk": baseline},
        notes=tuple(notes),
    )


def _sizes(data: Dataset) -> np.ndarray | None:
    """The weights of the independent units among the training rows."""
    if not data.groupings and data.design.cluster is None:
        return data.sample_weights
    training = training_rows(data)
    assert training.units is not None
    return np.bincount(training.units, training.counts)


def _repeats_training(data: Dataset, y: np.ndarray, X: np.ndarray) -> bool:
    """Whether more held-out rows equal a training row than the training rows' own repeats can explain."""
    seen, new = (
        pd.util.hash_pandas_object(pd.DataFrame(np.column_stack([matrix, response]), copy=False), index=False)
        for response, matrix in ((data.y, data.X), (y, X))
    )
    expected = len(new) * (seen.duplicated(keep=False).sum() + 1) / len(seen)
    return bool(new.isin(seen).sum() > expected + 4 * np.sqrt(expected))
