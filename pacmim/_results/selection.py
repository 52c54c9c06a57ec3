"""Which columns matter: joint inclusion, importance, and how often a refit chooses each."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._data import Dataset
from .._engine.inputs import Specification
from .._estimators import estimator
from . import mixing
from .fit import Fit

_CLUSTERED_COLUMNS = 1000


def inclusion_probs(fit: Fit) -> pd.Series:
    return pd.Series(np.diff(fit.point.included.indptr) / fit.point.size, fit.data.columns, name="inclusion")


def joint_inclusion(fit: Fit, sets: Mapping[Any, Any] | None, threshold: float) -> pd.DataFrame:
    names = fit.data.columns
    if sets is None:
        members = {f"cluster{k}": columns for k, columns in enumerate(_clusters(fit, threshold), 1)}
    elif isinstance(sets, Mapping):
        members = {key: fit.data.exog.encoder.find_columns(given, "sets") for key, given in sets.items()}
    else:
        raise TypeError("sets must map labels to lists of names, as in {'metals': ['lead', 'zinc']}")
    rows = []
    for columns in members.values():
        counts = fit.point.includes(columns).reshape(fit.point.posterior.chains, -1)
        some, every = (counts > 0).astype(float), (counts == len(columns)).astype(float)
        rows.append(([names[j] for j in columns], some.mean(), mixing.mcse(some), every.mean(), mixing.mcse(every)))
    return pd.DataFrame(rows, list(members), ["columns", "any", "any_mcse", "all", "all_mcse"])


def _clusters(fit: Fit, threshold: float) -> list[list[int]]:
    """Sets of columns in which every pair has at least this absolute correlation, most probable first."""
    from scipy.cluster.hierarchy import fcluster, linkage

    probs = inclusion_probs(fit).to_numpy()
    columns = np.sort(np.argsort(-probs, kind="stable")[:_CLUSTERED_COLUMNS])
    sample = fit.data.X[np.ix_(fit.some_rows(2000), columns)]
    varies = np.ptp(sample, axis=0) > 0
    columns, sample = columns[varies], sample[:, varies]
    if len(columns) < 2:
        return []
    distance = 1 - np.abs(np.corrcoef(sample.T))[np.triu_indices(len(columns), 1)]
    labels = fcluster(linkage(np.maximum(distance, 0), "complete"), 1 - threshold, "distance")
    clusters = [columns[labels == label].tolist() for label in np.flatnonzero(np.bincount(labels) > 1)]
    return sorted(clusters, key=lambda cluster: -np.mean(fit.point.includes(cluster) > 0))


def importance(fit: Fit, by: str, alpha: float) -> pd.DataFrame:
    parts: dict[str, dict[str, list[int]]] = {}
    for side, encoder in (("X", fit.data.exog.encoder), ("linear", fit.data.linear.encoder)):
        members = encoder.columns_of_term if by == "term" else {name: [j] for j, name in enumerate(encoder.columns)}
        for name, columns in members.items():
            parts.setdefault(name, {})[side] = columns
    found = fit.estimate(partial(_shuffled_shares, parts=list(parts.values())), alpha)
    inclusion = [1.0 if "linear" in part else np.mean(fit.point.includes(part["X"]) > 0) for part in parts.values()]
    table = {"importance": found["estimate"], "lower": found["lower"], "upper": found["upper"], "inclusion": inclusion}
    return pd.DataFrame(table, list(parts)).sort_values("importance", ascending=False, kind="stable")


def _shuffled_shares(fit: Fit, parts: list[dict[str, list[int]]]) -> np.ndarray:
    """Jansen's total-effect index: half the mean squared change when a part is shuffled, over the variance."""
    draws, rows = fit.draws(200), fit.data.rows_at(fit.some_rows(1000), {})
    partner = np.random.default_rng(0).permutation(len(rows.X))
    base = fit.posterior.predictor(rows.X, rows.linear, draws)
    variance = ((base - base[:, partner]) ** 2).mean(axis=1) / 2
    shares = np.zeros((len(draws), len(parts)))
    for k, part in enumerate(parts):
        moved = (variance > 0) & ("linear" in part or fit.includes(part["X"])[draws] > 0)
        if not moved.any():
            continue
        kept = {side: getattr(rows, side)[:, columns] for side, columns in part.items()}
        for side, columns in part.items():
            getattr(rows, side)[:, columns] = kept[side][partner]
        change = fit.posterior.predictor(rows.X, rows.linear, draws[moved]) - base[moved]
        shares[moved, k] = (change**2).mean(axis=1) / 2 / variance[moved]
        for side, columns in part.items():
            getattr(rows, side)[:, columns] = kept[side]
    return shares


@dataclass(frozen=True)
class Stability:
    """Shares of the subsamples whose best model has each column (`selection`) and each number of indices (`dim`)."""

    selection: pd.Series
    dim: pd.Series


def stability(fit: Fit, subsamples: int, fraction: float, seed: np.random.SeedSequence, n_jobs: int) -> Stability:
    from joblib import Parallel, delayed

    refits = Parallel(n_jobs, prefer="threads")(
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
    if np.ptp(part.y) == 0:
        return np.zeros(len(data.columns)), 0
    if specification.lam is not None:  # lam = n / (2 variance), so the same noise has a smaller lam on fewer rows
        specification = replace(specification, lam=specification.lam * len(part.y) / len(data.y))
    observations = replace(part.observations(), linear=_independent(part.linear.matrix))
    best = Fit(part, specification, estimator(specification).find_mode(observations, specification, seed.spawn(1)[0]))
    return inclusion_probs(best).to_numpy(), int(best.point.posterior.trace["dim"][0])


def _independent(linear: np.ndarray) -> np.ndarray:
    """A subsample may lack a rare level, and so lose rank."""
    if not linear.shape[1]:
        return linear
    linear = linear[:, np.ptp(linear, axis=0) > 0]
    basis, spread, _ = np.linalg.svd((linear - linear.mean(axis=0)) / linear.std(axis=0), full_matrices=False)
    independent = spread > 1e-7 * np.sqrt(len(linear))
    return linear if independent.all() else basis[:, independent]
