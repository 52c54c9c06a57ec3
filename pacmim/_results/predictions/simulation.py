"""Draws of the mean and of new responses, as arrays."""

from collections.abc import Iterator

import numpy as np

from ..._base.messages import Message, Term, warn
from ..._contract.inputs import Grouping
from ..._data import Rows
from ..fit import Fit
from ..scale import Scale

SIMULATIONS = 2000  # behind an interval or a residual
MOST_VALUES = 500_000_000
_DRAWS_AT_A_TIME = 2000


def require_room(draws: int, rows: int, width: int = 1) -> None:
    if (count := draws * rows * width) > MOST_VALUES:
        raise ValueError(f"draws={draws:,} at {rows:,} rows makes {count:,} numbers; the limit is {MOST_VALUES:,}")


def require_noise_model(fit: Fit) -> None:
    if not fit.family.has_noise_model:
        raise ValueError(
            Message("a quantile fit has no model of the noise to simulate from; use ", Term("family='auto'"))
        )


def choose_draws(fit: Fit, count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.choice(fit.size, count, replace=count > fit.size)


def mean_draws(fit: Fit, rows: Rows, draws: np.ndarray, scale: Scale) -> np.ndarray:
    """Draws by all the rows that were given, and by outcomes or times if there are any."""
    values = np.empty((len(rows.X), len(draws), fit.width(scale)))
    for some in _batches(draws):
        for where, block in fit.walk(rows, draws[some], scale):
            values[where, some] = block.swapaxes(0, 1)
    return rows.spread(values if fit.axis(scale) else values[..., 0]).swapaxes(0, 1)


def simulate(fit: Fit, rows: Rows, draws: np.ndarray, rng: np.random.Generator, own_groups: bool = False) -> np.ndarray:
    """Unless `own_groups`, each draw has new effects for the groups, which the rows of a group share."""
    require_noise_model(fit)
    rows, has_several = with_weights(fit, rows), fit.data.y.ndim > 1 and not fit.family.is_censored
    simulated = np.empty((len(rows.X), len(draws), *fit.data.y.shape[1:][:has_several]))
    groupings = [] if own_groups else [_numbered(grouping) for grouping in rows.groupings]
    levels = max((grouping.codes.max(initial=0) + 1 for grouping in groupings), default=1)
    for some in _batches(draws, max(min(_DRAWS_AT_A_TIME, 2_000_000 // levels), 1)):
        chosen = draws[some]
        effects = [_new_effects(fit, k, grouping, chosen, rng) for k, grouping in enumerate(groupings)]
        for where, block, predictor, _ in fit.blocks(rows, chosen, "conditional" if own_groups else "typical"):
            for (codes, terms), own in zip(groupings, effects, strict=True):
                predictor += np.einsum("snk...,nk->sn...", own[:, codes[where]], terms[where])
            simulated[where, some] = fit.posterior.simulate(
                predictor, block.X, block.weights, chosen, rng, rows=block
            ).swapaxes(0, 1)
    return rows.spread(simulated).swapaxes(0, 1)


def _batches(draws: np.ndarray, most: int = _DRAWS_AT_A_TIME) -> Iterator[slice]:
    return (slice(start, start + most) for start in range(0, len(draws), most))


def _numbered(grouping: Grouping) -> Grouping:
    """With codes from 0. A row without a label is a group of its own."""
    codes = grouping.codes
    codes = np.where(codes == -1, codes.max(initial=0) + 1 + np.arange(len(codes)), codes)
    return Grouping(np.unique(codes, return_inverse=True)[1], grouping.terms)


def _new_effects(fit: Fit, k: int, grouping: Grouping, draws: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shaped as `GroupDraws.effects`."""
    variances, axes = np.linalg.eigh(np.moveaxis(fit.posterior.groups[k].covariance[draws], (1, 2), (-2, -1)))
    scores = rng.standard_normal((grouping.codes.max(initial=0) + 1, *variances.shape))
    return np.einsum("s...kj,gs...j->sgk...", axes, scores * np.sqrt(np.maximum(variances, 0)))


def with_weights(fit: Fit, rows: Rows) -> Rows:
    """A new observation's spread depends on its weight. One that all training rows share goes without saying."""
    known = fit.data.weights
    if rows.weights is not None or known is None:
        return rows
    if not np.ptp(known):
        return rows._replace(weights=np.full(len(rows.X), known[0]))
    assumed = (
        "is taken to be one trial" if fit.family.weights_are_trials else "gets the training rows' typical precision"
    )
    column = f", or a column {fit.data.named['weights']!r}" if "weights" in fit.data.named else ""
    warn(Message(f"the new rows have no weights, so each observation {assumed}: give ", Term("weights="), column))
    return rows
