"""What a fit says of rows before it sees their response: all that the scores and the calibration need."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from scipy.special import logsumexp

from ..._base.messages import Message, Term
from ..._contract.family import Family
from ..._data import Dataset
from ..._data.read.held_out import HeldOut, training_rows
from ..checks import loo
from ..fit import Fit
from ..predictions.prediction import DRAWS, Prediction, mean_response
from ..scale import Scale, read_scale


@dataclass(frozen=True)
class Forecast:
    """The arrays have a row for each that is judged."""

    family: Family
    keys: tuple[dict[str, Any], ...]  # the outcome or time of each column of `mean`
    are_frequencies: bool
    y: np.ndarray
    mean: np.ndarray  # for censored times, the risks
    counts: np.ndarray  # frequency or sampling weights
    trials: np.ndarray
    units: np.ndarray | None = None  # of dependent rows; -1 for a row that is alone
    entry: np.ndarray | None = None
    log_density: np.ndarray | None = None
    is_inside: np.ndarray | None = None  # the 90% interval for an observation
    log_hazard: np.ndarray | None = None  # by causes
    order: np.ndarray | None = None  # the same; with competing risks, a high hazard need not mean a high risk

    @classmethod
    def join(cls, parts: list[Self], order: np.ndarray) -> Self:
        names = [each.name for each in fields(cls) if isinstance(getattr(parts[0], each.name), np.ndarray)]
        arrays: dict[str, Any] = {name: np.concatenate([getattr(own, name) for own in parts])[order] for name in names}
        return replace(parts[0], **arrays)


def horizons(data: Dataset, family: Any, times: Any) -> tuple[float, ...]:
    """The times at which risks are judged; by default the median of the training rows' events."""
    if not data.is_censored:
        if times is not None:
            raise ValueError(Message(Term("times"), " needs a survival model, as in Surv(time, event) ~ x"))
        return ()
    if times is None:
        weights = (data.y[:, 1] > 0) * data.observations().importance
        times = np.quantile(data.y[:, 0], 0.5, weights=weights, method="inverted_cdf")
    return tuple(sorted(read_scale(data, family, "risk", times, "typical").times))


def forecast(fit: Fit, held: HeldOut, times: tuple[float, ...], re_form: str, is_whole: bool = True) -> Forecast:
    """Unless `is_whole`, of the means alone."""
    family, rows, scale = fit.family, held.rows, _scale(times, re_form)
    found = _of(fit, held, scale, mean_response(fit, rows, scale))
    if not is_whole or is_about_classes(found):
        return found
    if family.is_censored:
        latest = found.mean[:, len(times) - 1 :: len(times)]
        if fit.data.design.strata is None:
            linear = mean_response(fit, rows, Scale("linear", (), re_form)).reshape(latest.shape)
        else:  # the predictor leaves out the strata's baselines
            linear = np.log(-np.log1p(-np.clip(latest, 1e-300, 1 - 1e-15)))
        return replace(found, log_hazard=linear, order=linear if latest.shape[1] == 1 else latest)
    if not family.has_noise_model:
        return found
    draws, densities = fit.draws(2 * DRAWS), np.empty(len(held.y))
    with np.errstate(divide="ignore", invalid="ignore"):
        for block in fit.blocks(rows, draws, re_form):
            densities[block.where] = logsumexp(fit._log_density(held.y[block.where], block, draws), 0, 1 / len(draws))
    lower, upper = np.moveaxis(Prediction(fit, rows, tuple(scale))._observation_interval(0.1), -1, 0)
    y = held.y.reshape(lower.shape)
    return replace(found, log_density=densities, is_inside=(lower <= y) & (y <= upper))


def left_out(fit: Fit, times: tuple[float, ...]) -> Forecast:
    """Of the training rows' means, each from the other rows."""
    scale = _scale(times, "typical")
    return _of(fit, training_rows(fit.data), scale, loo.left_out_means(fit, scale))


def is_about_classes(found: Forecast) -> bool:
    """Or about yes and no."""
    return found.family.is_categorical or (found.family.weights_are_trials and getattr(found.family, "is_whole", True))


def _scale(times: tuple[float, ...], re_form: str) -> Scale:
    return Scale("risk" if times else "mean", times, re_form)


def _of(fit: Fit, held: HeldOut, scale: Scale, mean: np.ndarray) -> Forecast:
    ones, axis = np.ones(len(held.y)), fit.axis(scale)
    keys: Any = tuple(axis.keys.to_frame().to_dict("records")) if axis else ({},)
    trials = held.rows.weights if fit.family.weights_are_trials else None
    return Forecast(
        fit.family,
        keys,
        held.are_frequencies or held.counts is None,
        held.y,
        mean.reshape(len(ones), -1),
        ones if held.counts is None else held.counts,
        ones if trials is None else trials,
        held.outermost() if held.partitions else None,
        None if held.rows.design.entry is None else held.rows.design.entry.values,
    )
