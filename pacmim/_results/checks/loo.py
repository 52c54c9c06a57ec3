"""Leave-one-out predictions by Pareto-smoothed importance sampling (Vehtari, Gelman and Gabry, 2017)."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from ..._base.messages import warn
from ..._storage.pickles import public
from .. import mixing
from ..estimates import by_chain
from ..fit import MEAN, Fit, product
from ..predictions.simulation import require_room
from ..scale import Scale
from . import left_out_background, left_out_groups, psis
from .left_out_groups import LeftOut, powers
from .residuals import observed_response

DRAWS = 1000
_EVEN = 0.9  # of the draws: ratios with a larger effective size have no tail that matters


@public("pacmim.results")
@dataclass(frozen=True)
class LeaveOneOut:
    """Leave-one-out cross-validation, from `MultiIndexResults.loo`.

    Attributes
    ----------
    elpd : float
        The expected log predictive density. A frequency weight counts as copies, of which one is left out at a time.
    se : float
        Its standard error.
    p_loo : float
        The effective number of parameters.
    r2 : float
        The share of the response's weighted variance that is predicted: for classes that of their indicators, for
        several responses the mean share, and for censored times NaN.
    pointwise : DataFrame
        Each row's `elpd` (of one copy), `pareto_k` and `predicted` mean, or `predicted[outcome]` for each outcome. A
        row is unreliable if its k is above 0.7, or above 1 - 1 / log10(draws). It is 0 if the row's importance ratios
        are nearly equal, with an effective size above 90% of the draws.
    in_sample : ndarray
        Each row's log predictive density while it is in the fit. `p_loo` sums what leaving it out costs.
    """

    elpd: float
    se: float
    p_loo: float
    r2: float
    pointwise: pd.DataFrame = field(repr=False)
    in_sample: np.ndarray | None = field(default=None, repr=False)


def log_likelihood(fit: Fit, draws: np.ndarray, integrates_background: bool = False) -> np.ndarray:
    """Draws by rows, of one copy of each."""
    require_room(len(draws), len(fit.data.y))
    found = np.empty((len(draws), len(fit.data.y)))
    for part in _left_out(fit, np.arange(len(fit.data.y)), draws, integrates_background):
        found[:, part.rows] = part.densities
    return found


def copies(fit: Fit) -> np.ndarray:
    """The rows, each as often as its frequency says."""
    rows, counts = np.arange(len(fit.data.y)), fit.data.freq_weights
    return rows if counts is None else np.repeat(rows, counts.round().astype(int))


def weighted_log_likelihood(fit: Fit, draws: np.ndarray, integrates_background: bool = False) -> np.ndarray:
    """For other packages, which know no weights: draws by `copies`, times any sampling weights over their mean."""
    require_room(len(draws), fit.nobs)
    own = powers(fit)
    return (log_likelihood(fit, draws, integrates_background) * (own / own.mean()))[:, copies(fit)]


def leave_one_out(fit: Fit, rows: slice | np.ndarray = slice(None)) -> LeaveOneOut:
    """`rows` rise."""
    data, rows = fit.data, np.arange(len(fit.data.y))[rows]
    found = _pointwise(fit, rows, MEAN)
    (elpd, k, in_sample), predicted = found[:, :3].T, found[:, 3:]
    names = [f"predicted[{label}]" for label in axis.labels] if (axis := fit.axis()) else ["predicted"]
    labels = None if data.labels is None else data.labels[rows]
    return LeaveOneOut(
        *total(fit, rows, elpd),
        p_loo=total(fit, rows, in_sample - elpd)[0],
        r2=r2(fit, rows, predicted),
        pointwise=pd.DataFrame(np.column_stack([elpd, k, predicted]), labels, ["elpd", "pareto_k", *names]),
        in_sample=in_sample,
    )


def left_out_means(fit: Fit, scale: Scale) -> np.ndarray:
    """Rows by outcomes or times."""
    found = _pointwise(fit, np.arange(len(fit.data.y)), scale)
    if count := psis.doubts(found[:, 1], len(fit.draws(DRAWS))):
        warn(f"leave-one-out is unreliable in {count} influential rows, and may flatter the fit; use cross_validate")
    return found[:, 3:]


def total(fit: Fit, rows: slice | np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """Of one value for each copy of these rows, with its standard error."""
    own, frequencies = powers(fit)[rows], fit.data.freq_weights
    counts = own / own.mean() if frequencies is None else frequencies[rows]
    squares = counts**2 if frequencies is None else counts
    return float(counts @ values), float(np.sqrt(squares @ (values - np.average(values, weights=counts)) ** 2))


def _pointwise(fit: Fit, rows: np.ndarray, scale: Scale) -> np.ndarray:
    """By rows: the log density, Pareto's k, the log density in the sample, and then the predictions."""
    if len(draws := fit.draws(DRAWS)) < 25:
        raise ValueError(f"leave-one-out needs at least 25 draws, and the fit has {len(draws)}")
    found = np.empty((len(rows), 3 + fit.width(scale)))
    for some, block, in_sample, densities, log_ratios in _left_out(fit, rows, draws, True):
        efficiency = mixing.efficiency(by_chain(fit, np.exp(densities - densities.max(axis=0))))
        log_weights, k = psis.smooth(log_ratios.T, efficiency)
        # Pareto's k is free of scale, so a rare small step, as when a variable comes in, passes for a heavy tail.
        k[np.square(softmax(log_ratios, axis=0)).sum(axis=0) * len(draws) * _EVEN < 1] = 0
        predicted = np.einsum("ns,snk->nk", np.exp(log_weights), fit.on_scale(block, draws, scale))
        elpd, in_sample = logsumexp(densities + log_weights.T, axis=0), logsumexp(in_sample, axis=0, b=1 / len(draws))
        found[np.searchsorted(rows, some)] = np.column_stack([elpd, k, in_sample, predicted])
    return found


def _left_out(fit: Fit, rows: np.ndarray, draws: np.ndarray, integrates_background: bool) -> Iterator[LeftOut]:
    fit, own, y = fit.grouped, powers(fit)[rows], fit.data.y[rows]
    if integrates_background and left_out_background.applies(fit):
        blocks = fit.log_densities(rows, draws, "conditional")
        for block, in_sample, densities in left_out_background.integrated(fit, rows, draws, blocks):
            yield LeftOut(rows[block.where], block, in_sample, densities, -own[block.where] * densities)
    elif left_out_groups.applies(fit):
        yield from left_out_groups.integrated(fit, rows, draws)
    else:  # a stored fit may lack draws of its groups' effects, and a row can then only be taken as of a new group
        for block, densities in fit.log_densities(rows, draws, "marginal"):
            seen = left_out_background.seen_densities(fit, y[block.where], block, draws, densities)
            yield LeftOut(rows[block.where], block, densities, densities, -own[block.where] * seen)


def error_weights(fit: Fit, rows: slice | np.ndarray) -> np.ndarray:
    """How much each row's squared error counts: weights of every kind."""
    data = fit.data
    weights = product(data.weights, data.freq_weights, data.sample_weights)
    return (np.ones(len(data.y)) if weights is None else weights / weights.max())[rows]


def r2(fit: Fit, rows: slice | np.ndarray, predicted: np.ndarray) -> float:
    """Of predictions as rows by outcomes. Under a log link they are held to the largest response."""
    if fit.family.is_censored:
        return np.nan
    y, weights = observed_response(fit)[rows].reshape(predicted.shape), error_weights(fit, rows)
    if fit.family.link == "log":
        predicted = np.minimum(predicted, y.max())
    errors, spread = (weights @ (y - each) ** 2 for each in (predicted, np.average(y, axis=0, weights=weights)))
    if fit.family.is_categorical:
        errors, spread = errors.sum(), spread.sum()
    return float(1 - np.mean(errors / spread)) if np.all(spread > 0) and np.ptp(y) else np.nan


def concordance(fit: Fit, rows: np.ndarray, predicted: np.ndarray) -> float:
    """Harrell's C: of the pairs in which one row is known to fail first, the share with the shorter prediction.

    Where effects change with time, so does the order. The predictions are then of survival to about that first failure
    (Antolini, Boracchi and Biganzoli, 2005).
    """
    (time, event), weights = fit.data.y[rows].T, error_weights(fit, rows)
    fails = event > 0
    is_first = (time[fails, None] < time) | ((time[fails, None] == time) & ~fails)
    if (entry := fit.data.design.entry) is not None:
        is_first &= entry.values[rows] < time[fails, None]
    pairs = weights[fails] @ is_first @ weights
    signs = np.sign(predicted - predicted[fails, None])
    if fails.any() and (changing := fit.posterior.changing()) is not None and changing[1].any(axis=1).mean() > 0.5:
        times = np.unique(np.quantile(time[fails], np.arange(0.05, 1, 0.1)))
        nearest = np.searchsorted((times[1:] + times[:-1]) / 2, time[fails])
        survival = _pointwise(fit, rows, Scale("survival", tuple(times)))[:, 3:].T[nearest]
        signs = np.sign(survival - survival[np.arange(len(nearest)), np.flatnonzero(fails), None])
    return float(0.5 + weights[fails] @ (is_first * signs) @ weights / (2 * pairs)) if pairs else np.nan
