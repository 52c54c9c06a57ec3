"""Leave-one-out predictions by Pareto-smoothed importance sampling (Vehtari, Gelman and Gabry, 2017)."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from ..fit import Fit
from . import psis

DRAWS = 1000
RELIABLE_K = 0.7


@dataclass(frozen=True)
class LeaveOneOut:
    """The expected log predictive density with its standard error, the effective number of parameters, and R^2.

    `pointwise` has each row's `elpd`, `pareto_k` (above 0.7 the row's figures are unreliable) and `predicted` mean.
    """

    elpd: float
    se: float
    p_loo: float
    r2: float
    pointwise: pd.DataFrame = field(repr=False)


def log_likelihood(fit: Fit, draws: np.ndarray) -> np.ndarray:
    return np.hstack([densities for densities, _ in _densities(fit, slice(None), draws)])


def leave_one_out(fit: Fit, rows: slice | np.ndarray = slice(None)) -> LeaveOneOut:
    draws, parts = fit.draws(DRAWS), []
    if len(draws) < 25:
        raise ValueError(f"leave-one-out needs at least 25 draws, and the fit has {len(draws)}")
    for densities, predictor in _densities(fit, rows, draws):
        log_weights, k = psis.smooth(-densities.T)
        predicted = (np.exp(log_weights.T) * fit.posterior.response(predictor, draws)).sum(axis=0)
        in_sample = logsumexp(densities, axis=0) - np.log(len(draws))
        parts.append(np.column_stack([logsumexp(densities + log_weights.T, axis=0), k, predicted, in_sample]))
    elpd, k, predicted, in_sample = np.vstack(parts).T
    labels = None if fit.data.labels is None else fit.data.labels[rows]
    return LeaveOneOut(
        elpd=float(elpd.sum()),
        se=float(elpd.std() * np.sqrt(len(elpd))),
        p_loo=float((in_sample - elpd).sum()),
        r2=_r2(fit.data.y[rows], fit.data.y[rows] - predicted),
        pointwise=pd.DataFrame({"elpd": elpd, "pareto_k": k, "predicted": predicted}, labels),
    )


def linear_r2(fit: Fit, rows: np.ndarray) -> float:
    """The exact leave-one-out R^2 of ridge regression on the same columns, at its best penalty."""
    chosen, y = fit.data.rows().take(rows), fit.data.y[rows]
    design = np.column_stack([chosen.X, chosen.linear, *([] if chosen.offset is None else [chosen.offset])])
    design = design[:, np.ptp(design, axis=0) > 0]
    design = (design - design.mean(axis=0)) / design.std(axis=0)
    if design.shape[1] < len(design):
        basis, spread, _ = np.linalg.svd(design, full_matrices=False)
        spectrum = spread**2
    else:
        spectrum, basis = np.linalg.eigh(design @ design.T)
    shrinkage = spectrum[:, None] / (spectrum[:, None] + len(y) * np.logspace(-7, 3, 21))
    residuals = (y - y.mean())[:, None] - basis @ (shrinkage * (basis.T @ (y - y.mean()))[:, None])
    leverage = 1 / len(y) + basis**2 @ shrinkage
    return max(_r2(y, column) for column in (residuals / (1 - leverage)).T)


def _r2(y: np.ndarray, errors: np.ndarray) -> float:
    return float(1 - np.mean(errors**2) / y.var()) if np.ptp(y) else np.nan


def _densities(fit: Fit, rows: slice | np.ndarray, draws: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    y = fit.data.y[rows]
    for where, block, predictor in fit.blocks(fit.data.rows().take(rows), draws):
        yield (
            fit.posterior.log_likelihood(
                y[where],
                predictor,
                block.X,
                block.weights,
                draws,
                [None if fit.data.groups is None else np.ones((len(block.X), 1))],
            ),
            predictor,
        )
