"""How often a search on part of the rows chooses each column."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .._contract.inputs import Specification
from .._data import Dataset
from .._results.fit import Fit
from .._results.structure.inclusion import inclusion_probs
from .._storage.pickles import public
from .estimators import estimator


@public("pacmim.results")
@dataclass(frozen=True)
class Stability:
    """What searches on subsamples found, from `MultiIndexResults.stability`.

    Attributes
    ----------
    selection : Series
        The share of the subsamples whose best model has each column.
    dim : Series
        The share with each number of indices.
    """

    selection: pd.Series
    dim: pd.Series


def stability(fit: Fit, subsamples: int, fraction: float, seed: np.random.SeedSequence, n_jobs: int) -> Stability:
    from joblib import delayed

    from .._base.workers import one_blas_thread, pool

    # Each search sets and restores the same process-wide limit, and threads would restore it out of turn.
    with one_blas_thread():
        refits = pool(n_jobs)(
            delayed(_refit)(fit.data, fit.specification, fraction, child) for child in seed.spawn(subsamples)
        )
    selected, dims = zip(*refits, strict=True)
    dim = pd.Series(np.bincount(dims) / subsamples, name="share").rename_axis("dim")
    return Stability(pd.Series(np.mean(selected, axis=0), fit.data.columns, name="share"), dim)


def subsample(data: Dataset, fraction: float, rng: np.random.Generator) -> np.ndarray:
    """Rows drawn without replacement; whole groups, where there are groups."""
    units = np.arange(len(data.y)) if data.groups is None else data.groups
    count = units.max() + 1
    least = min(count, 5 if data.groups is None else 2)
    return np.flatnonzero(np.isin(units, rng.choice(count, max(round(fraction * count), least), replace=False)))


def _refit(
    data: Dataset, specification: Specification, fraction: float, seed: np.random.SeedSequence
) -> tuple[np.ndarray, int]:
    part = data.take(subsample(data, fraction, np.random.default_rng(seed)))
    if np.ptp(part.y) == 0 or (data.is_censored and not part.y[:, 1].any()):
        return np.zeros(len(data.columns)), 0
    if specification.lam is not None:  # lam = n / (2 variance), so the same noise has a smaller lam on fewer rows
        specification = replace(specification, lam=specification.lam * len(part.y) / len(data.y))
    observations = replace(part.observations(), linear=_independent(part.linear.matrix))
    best = Fit(part, specification, estimator(specification).find_mode(observations, specification, seed.spawn(1)[0]))
    return inclusion_probs(best).to_numpy() > 0.5, int(best.point.posterior.trace["dim"][0])


def _independent(linear: np.ndarray) -> np.ndarray:
    """A subsample may lack a rare level, and so lose rank."""
    if not linear.shape[1]:
        return linear
    linear = linear[:, np.ptp(linear, axis=0) > 0]
    basis, spread, _ = np.linalg.svd((linear - linear.mean(axis=0)) / linear.std(axis=0), full_matrices=False)
    independent = spread > 1e-7 * np.sqrt(len(linear))
    return linear if independent.all() else basis[:, independent]
