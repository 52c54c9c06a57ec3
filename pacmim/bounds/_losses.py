"""The bounded losses that a certificate may be about."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from .._base.arguments import one_of
from .._base.messages import Message, Term
from .._data import Dataset
from ._bound import require_positive


class Loss(NamedTuple):
    kind: str  # "squared", "brier" or "error"
    most: float
    time: float | None = None  # by which an event is predicted

    @property
    def title(self) -> str:
        name = {"squared": "clipped risk", "brier": "Brier score", "error": "error rate"}[self.kind]
        return name if self.time is None else f"{name} at time {self.time:g}"

    def __call__(self, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """`predicted` is rows by outcomes. For a time, y is the cause of an event by then, or 0."""
        if self.kind == "squared":
            return np.fmin(((y.reshape(len(y), -1) - predicted) ** 2).sum(axis=1), self.most)
        if predicted.shape[1] == 1:  # y may be a share of trials
            chance = predicted[:, 0] if self.kind == "brier" else predicted[:, 0] > 0.5
            return y * (1 - chance) ** 2 + (1 - y) * chance**2
        has_none = self.time is not None
        if self.kind == "error":
            chances = np.column_stack([1 - predicted.sum(axis=1), predicted]) if has_none else predicted
            return (chances.argmax(axis=1) != y).astype(float)
        return (((y[:, None] == has_none + np.arange(predicted.shape[1])) - predicted) ** 2).sum(axis=1)


def read_loss(data: Dataset, are_classes: bool, loss: Any, clip: Any, time: float | None) -> Loss:
    """`are_classes` holds for yes or no too, and for events."""
    if loss is None:
        loss = "brier" if are_classes and (clip is None or data.outcomes or data.is_censored) else "squared"
    if one_of(loss, "loss", ("squared", "brier", "error")) == "squared":
        if are_classes and (data.outcomes or data.is_censored):
            raise ValueError(Message(Term("loss='squared'"), " needs a response of numbers; use 'brier' or 'error'"))
        if clip is None:
            raise ValueError("clip is needed: the most that one squared error counts")
        require_positive(clip=clip)
        return Loss(loss, clip)
    if not are_classes:
        raise ValueError(Message(Term(f"loss={loss!r}"), " needs yes or no, classes, or censored times"))
    if clip is not None:
        raise ValueError("clip is for the squared error of a number; a Brier score or an error rate is bounded already")
    return Loss(loss, 2 if loss == "brier" and len(data.outcomes) > 1 else 1, time)


def inverse_follow_up(y: np.ndarray, time: float, counts: np.ndarray, delta: float | None) -> tuple[np.ndarray, float]:
    """1 / P(not yet censored), at each row's end or else at `time`, and at `time`; events come before censorings.

    It is Kaplan and Meier's estimate or, with `delta`, a bound that holds at all times with probability 1 - delta. For
    that, let H be the cumulative hazard of censoring, with ties broken at random, and Y the rows at risk. While Y > c,
    exp(c H) times the product over censorings of 1 - c / Y is a martingale, so it stays below 1 / delta (Ville).
    """
    order = np.lexsort((y[:, 1] == 0, y[:, 0]))
    (ends, events), counts = y[order].T, counts[order]
    before = counts[::-1].cumsum()[::-1]
    after, is_lost = before - counts, (events == 0) & (ends < time)
    if delta is None:
        steps, start = np.log(before / np.maximum(after, 1e-300)), 0.0
    elif (stake := 1.5 * np.sqrt(before[0])) < counts[ends >= time].sum():
        ratios = [gammaln(left + 1) - gammaln(np.maximum(left - stake, 0) + 1) for left in (before, after)]
        steps, start = (ratios[0] - ratios[1]) / stake, -np.log(delta) / stake
    else:
        return np.full(len(y), np.inf), np.inf
    found = np.empty(len(y))
    found[order] = np.exp(start + np.cumsum(steps * is_lost))
    return found, float(found.max())
