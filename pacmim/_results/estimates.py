"""The one place where draws become estimates, standard errors and intervals."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from .._base.arguments import between, switch
from . import mixing
from .fit import Fit, evenly
from .sampling import design_variance, needs_design, units_of

EST = ["estimate", "se", "lower", "upper"]
Table = TypeVar("Table", pd.DataFrame, pd.Series)


def estimate(fit: Fit, compute: Callable[[Fit], np.ndarray], alpha: float) -> dict[str, np.ndarray]:
    """`summarise` quantities that `compute` gives for each of some `Fit.draws`."""
    values = compute(fit)
    return summarise(fit, with_design(fit, values), alpha, None if fit.is_sampled else compute(fit.point).mean(axis=0))


def summarise(fit: Fit, values: np.ndarray, alpha: float, point: np.ndarray | None = None) -> dict[str, np.ndarray]:
    """EST and `mcse`, over the first axis. `point` is the value at a search's best model."""
    lower, upper = equal_tails(values, alpha)
    centre = values.mean(axis=0) if point is None else point
    return {"estimate": centre, "se": values.std(axis=0), "lower": lower, "upper": upper, "mcse": mcse(fit, values)}


def with_design(fit: Fit, values: np.ndarray, draws: np.ndarray | None = None, own: Any = 0.0) -> np.ndarray:
    """The draws stretched about their mean to vary as a survey's design, or a quasi family's residuals, say.

    `values` has a row for each of `draws`, by default `Fit.draws`. `own` is as for `design_variance`.
    """
    if not needs_design(fit) or len(values) == 1:
        return values
    draws = fit.draws(len(values)) if draws is None else draws
    chosen = evenly(len(draws), 1000)
    flat = values[chosen].reshape(len(chosen), -1)
    with np.errstate(divide="ignore", invalid="ignore"):
        factor = np.sqrt(design_variance(fit, flat, draws[chosen], own) / flat.var(axis=0))
    centre = values.mean(axis=0)
    is_moved = np.isfinite(factor) & (np.ptp(flat, axis=0) > 0)
    away = values - centre if (units := units_of(fit)) is None else units.as_student(values - centre)
    return np.where(is_moved.reshape(centre.shape), centre + factor.reshape(centre.shape) * away, values)


def mcse(fit: Fit, values: np.ndarray) -> np.ndarray:
    """Of the mean over the first axis, which runs over some `Fit.draws`. A search has no Monte Carlo error."""
    if not fit.is_sampled or len(values) == 1:
        return np.zeros(values.shape[1:])
    return mixing.mcse(by_chain(fit, values))


def by_chain(fit: Fit, values: np.ndarray) -> np.ndarray:
    """From (draws, ...) to (..., chains, draws of each)."""
    chains = fit.posterior.chains
    return np.moveaxis(values.reshape(chains, len(values) // chains, *values.shape[1:]), (0, 1), (-2, -1))


def equal_tails(values: np.ndarray, alpha: float) -> np.ndarray:
    """The lower and upper ends of the 1 - alpha interval of each column."""
    tail = between(alpha, "alpha") / 2
    return np.quantile(values, [tail, 1 - tail], axis=0)


def with_mcse(table: Table, is_wanted: Any) -> Table:
    """Tables are made with a Monte Carlo error, which users see only if they ask."""
    return table if switch(is_wanted, "mcse") else table.drop("mcse", axis=table.ndim - 1)
