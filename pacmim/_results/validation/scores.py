"""How well forecasts predict. Each metric is a function of the rows' weights, as samples by rows."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import expit, kl_div, logit, ndtri

from ..._base.messages import Message, Term
from .censored import FollowUp
from .forecast import Forecast, is_about_classes
from .resampling import Statistic, with_errors

_NEWTON_STEPS = 25
_LEAST_CHANCE = 1e-15
_SHARE, _POSITIVE, _ANY = (0, 1), (0, np.inf), (-np.inf, np.inf)


class Metric(NamedTuple):
    name: str
    statistic: Statistic
    limits: tuple[float, float]
    keys: dict[str, Any] | None = None


def scores(found: Forecast, alpha: float) -> pd.DataFrame:
    if found.family.is_censored:
        metrics = list(_of_times(found))
    elif is_about_classes(found):
        metrics = list(_of_classes(found) if found.family.is_categorical else _of_yes_or_no(found))
    else:
        metrics = list(_of_numbers(found))
    names = list(dict.fromkeys(metric.name for metric in metrics))
    metrics.sort(key=lambda metric: names.index(metric.name))
    estimate, se = with_errors(found, lambda weights: np.column_stack([each.statistic(weights) for each in metrics]))
    limits = np.transpose([metric.limits for metric in metrics])
    lower, upper = np.clip(estimate + np.outer([-1, 1], ndtri(1 - alpha / 2) * se), *limits)
    numbers = pd.DataFrame({"estimate": estimate, "se": se, "lower": lower, "upper": upper})
    table = with_keys([metric.keys or {} for metric in metrics], numbers)
    return table.set_axis(pd.Index([metric.name for metric in metrics], name="metric"))


def with_keys(keys: list[dict[str, Any]], table: pd.DataFrame) -> pd.DataFrame:
    """The outcome and the time come first. A single time is the name of the columns, where it is printed."""
    first, title = pd.DataFrame(keys, table.index), None
    if "time" in first and first["time"].nunique() == 1:
        title = f"time {first.pop('time').max():.10g}"
    return table.assign(**first)[[*first, *table]].rename_axis(columns=title)


def require_follow_up(found: Forecast) -> None:
    if (horizon := max(key["time"] for key in found.keys)) > (last := found.y[:, 0].max()):
        cause = f"no row that is judged was followed to time {horizon:g}; choose "
        raise ValueError(Message(cause, Term("times"), f" up to {last:g}"))


def causes(found: Forecast) -> list[int]:
    """The code of the event that each column of the risks is of."""
    labels = list(dict.fromkeys(key.get("outcome") for key in found.keys))
    return [1 + labels.index(key.get("outcome")) for key in found.keys]


def _mean(values: np.ndarray, trials: np.ndarray | None = None) -> Statistic:
    own = np.ones(len(values)) if trials is None else trials
    return lambda weights: weights @ (own * values) / (weights @ own)


def _of_numbers(found: Forecast) -> Iterator[Metric]:
    family, mean = found.family, partial(_mean, trials=found.trials)
    columns = list(zip(found.keys, found.y.reshape(found.mean.shape).T, found.mean.T, strict=True))
    for key, y, predicted in columns:
        if family.is_continuous and not family.has_noise_model:
            yield Metric("pinball", mean((y - predicted) * (family.arguments[0] - (y < predicted))), _POSITIVE)
            yield Metric("share_below", mean(y < predicted), _SHARE)
            return
        squares, centred = mean((y - predicted) ** 2), y - y.mean()
        yield Metric("rmse", partial(_root, squares), _POSITIVE, key)
        yield Metric("mae", mean(np.abs(y - predicted)), _POSITIVE, key)
        yield Metric("r2", partial(_explained, squares, mean(centred), mean(centred**2)), (-np.inf, 1), key)
    if found.log_density is not None and found.is_inside is not None:
        yield Metric("log_score", mean(found.log_density), _ANY)
        for key, is_inside in zip(found.keys, found.is_inside.T, strict=True):
            yield Metric("coverage90", mean(is_inside), _SHARE, key)
    if family.is_discrete and not family.is_probability:
        yield Metric("deviance", mean(2 * kl_div(found.y, found.mean[:, 0])), _POSITIVE)


def _root(squares: Statistic, weights: np.ndarray) -> np.ndarray:
    return np.sqrt(squares(weights))


def _explained(squares: Statistic, first: Statistic, second: Statistic, weights: np.ndarray) -> np.ndarray:
    variance = second(weights) - first(weights) ** 2
    return np.where(variance > 1e-12 * second(weights), 1 - squares(weights) / variance, np.nan)


def _of_yes_or_no(found: Forecast) -> Iterator[Metric]:
    """Of single trials."""
    y, trials, chance = found.y, found.trials, np.clip(found.mean[:, 0], _LEAST_CHANCE, 1 - _LEAST_CHANCE)
    yield Metric("log_loss", _mean(-y * np.log(chance) - (1 - y) * np.log1p(-chance), trials), _POSITIVE)
    yield Metric("brier", _mean(y * (1 - 2 * chance) + chance**2, trials), _SHARE)
    yield Metric("auc", lambda weights: _auc(weights * trials, y, chance), _SHARE)
    yield Metric("calibration_slope", lambda weights: _logistic_slope(weights * trials, y, logit(chance)), _ANY)


def _auc(weights: np.ndarray, y: np.ndarray, chance: np.ndarray) -> np.ndarray:
    by_value = csr_array((np.ones(len(y)), (np.arange(len(y)), np.unique(chance, return_inverse=True)[1])))
    yes, no = (weights * y) @ by_value, (weights * (1 - y)) @ by_value
    return (yes * (no.cumsum(axis=1) - no / 2)).sum(axis=1) / (yes.sum(axis=1) * no.sum(axis=1))


def _logistic_slope(weights: np.ndarray, y: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """NaN where the classes are separated."""
    if not np.ptp(log_odds) > 1e-9:
        return np.full(len(weights), np.nan)
    x, (level, slope) = (log_odds - log_odds.mean()) / log_odds.std(), np.zeros((2, len(weights)))
    for _ in range(_NEWTON_STEPS):
        fitted = expit(level[:, None] + slope[:, None] * x)
        scores, information = weights * (y - fitted), weights * fitted * (1 - fitted)
        total, first, second = (information @ x**power for power in range(3))
        step = (scores @ x - first / total * scores.sum(axis=1)) / (second - first**2 / total)
        level, slope = level + (scores.sum(axis=1) - first * step) / total, slope + step
        if not (is_moving := np.abs(step) > 1e-4).any():
            break
    return np.where(is_moving, np.nan, slope / log_odds.std())


def _of_classes(found: Forecast) -> Iterator[Metric]:
    is_own = found.y[:, None] == np.arange(found.mean.shape[1])
    yield Metric("log_loss", _mean(-np.log(np.maximum(found.mean[is_own], _LEAST_CHANCE))), _POSITIVE)
    yield Metric("brier", _mean(((is_own - found.mean) ** 2).sum(axis=1)), (0, 2))
    yield Metric("accuracy", _mean(found.mean.argmax(axis=1) == found.y), _SHARE)


def _of_times(found: Forecast) -> Iterator[Metric]:
    assert found.log_hazard is not None and found.order is not None
    require_follow_up(found)
    follow_up, seen = FollowUp(found.y, found.entry), set()

    def brier(horizon: float, cause: int, risk: np.ndarray, weights: np.ndarray) -> np.ndarray:
        failed, alive = follow_up.shares(weights, horizon)
        return failed @ ((follow_up.cause == cause) - risk) ** 2 + alive @ risk**2

    def ratio(horizon: float, cause: int, risk: np.ndarray, weights: np.ndarray) -> np.ndarray:
        failed, alive = follow_up.shares(weights, horizon)
        # Late entrants are no sample of the cohort, and a subject may have several rows.
        expected = _mean(risk)(weights) if found.entry is None else (failed + alive) @ risk
        return failed @ (follow_up.cause == cause) / expected

    for key, cause, risk in zip(found.keys, causes(found), found.mean.T, strict=True):
        hazard, outcome = found.log_hazard[:, cause - 1], {name: key[name] for name in key if name != "time"}
        if cause not in seen:
            order = found.order[:, cause - 1]
            yield Metric("concordance", partial(follow_up.concordance, risk=order, cause=cause), _SHARE, outcome)
        yield Metric("brier", partial(brier, key["time"], cause, risk), _SHARE, key)
        yield Metric("observed_over_expected", partial(ratio, key["time"], cause, risk), _POSITIVE, key)
        if cause not in seen:
            yield Metric("calibration_slope", partial(follow_up.slope, log_hazard=hazard, cause=cause), _ANY, outcome)
        seen.add(cause)
