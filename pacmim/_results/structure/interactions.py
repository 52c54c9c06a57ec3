"""How much of the predictor is the interaction of two variables: Apley and Zhu's (2020) second-order effects."""

from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..effects.averages import is_defined, without_gaps
from ..effects.variables import chosen_variables, movable
from ..estimates import estimate
from ..fit import LINEAR, Fit
from .inclusion import draws_using, variable_inclusion

_USUAL_VARIABLES, _MOST_VARIABLES = 15, 100
_DRAWS, _ROWS, _BINS = (40, 200), (200, 2000), 12
_VALUES, _VALUES_PER_ROW = 6_000_000, 1000  # that all pairs together may evaluate, as for an average
_ROUNDING = 1e-20
_CORNERS = np.array([[0, 0, 1, 1], [0, 1, 0, 1]])[..., None]


class Bins(NamedTuple):
    """One variable's grid, and where on it the rows are."""

    edges: np.ndarray
    bin: np.ndarray
    fraction: np.ndarray  # of the way across its bin


def interaction_table(fit: Fit, variables: Any, alpha: float) -> pd.DataFrame:
    if variables is None:
        wanted = set(variable_inclusion(fit).index[:_USUAL_VARIABLES])
    elif not 2 <= len(wanted := set(chosen_variables(fit, variables))) <= _MOST_VARIABLES:
        raise ValueError(f"variables must name from 2 to {_MOST_VARIABLES} variables, whose pairs are compared")
    pairs = list(combinations([name for name in movable(fit) if name in wanted], 2))
    uses = {name: draws_using(fit, [name]) for name in wanted}
    work = 4 * sum(np.mean(uses[first] & uses[second]) for first, second in pairs) or 1
    each = max(_VALUES, _VALUES_PER_ROW * len(fit.data.y) * fit.is_sampled) / work
    rows = fit.typical_rows(int(np.clip(each / (100 + fit.row_cost / 4), *_ROWS)))
    found = estimate(fit, partial(_shares, pairs=pairs, rows=rows, most=int(np.clip(each / len(rows), *_DRAWS))), alpha)
    table = pd.DataFrame(pairs, columns=["first", "second"])
    importance = found["estimate"]
    table = table.assign(
        importance=importance,
        lower=np.clip(found["lower"], 0, importance),
        upper=np.maximum(found["upper"], importance),
    )
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def _shares(fit: Fit, pairs: list[tuple[str, str]], rows: np.ndarray, most: int) -> np.ndarray:
    """Draws by pairs. Where the predictor has several columns, the mean of their shares."""
    draws, population = fit.draws(most), fit.data.population()
    variance = fit.values(fit.data.rows_at(rows, {})._replace(offset=None), draws, LINEAR).var(axis=1)
    names, count = {name for pair in pairs for name in pair}, int(min(_BINS, max(np.sqrt(len(rows) / 4), 2)))
    bins = {name: _bins(population.observed(name)[rows], count, bool(movable(fit)[name].levels)) for name in names}
    # A pooled factor only adds.
    uses = {name: draws_using(fit, [name])[draws] & (not movable(fit)[name].is_pooled) for name in names}
    shares = np.zeros((len(draws), len(pairs)))
    for k, (first, second) in enumerate(pairs):
        moved, one, other = uses[first] & uses[second] & (variance > 0).all(axis=1), bins[first], bins[second]
        if not moved.any() or min(len(one.edges), len(other.edges)) < 2:
            continue
        corners = {
            first: one.edges[one.bin + _CORNERS[0]],
            second: other.edges[other.bin + _CORNERS[1]],
        }
        with np.errstate(all="ignore"):
            at = fit.data.rows_at(np.tile(rows, 4), {name: values.ravel() for name, values in corners.items()})
        at = at._replace(offset=None, completions=None)
        values = fit.values(without_gaps(at), draws[moved], LINEAR).reshape(moved.sum(), 4, len(rows), -1)
        local = np.einsum("scnk,c->nsk", values, [1, -1, -1, 1])
        effect = _accumulated(local, one, other, np.logical_and.reduce(is_defined(at).reshape(4, -1)))
        effect -= effect.mean(axis=0)
        # A draw's own variance would count its roughness as interaction, so it is taken to first order about the fit's.
        fitted = effect.sum(axis=1, keepdims=True) / len(draws)
        explained = np.zeros(variance.shape)
        explained[moved] = 2 * (effect * fitted).mean(axis=0)
        shares[:, k] = ((explained - (fitted**2).mean(axis=0)) / variance.mean(axis=0)).mean(axis=1)
    return np.where(np.abs(shares) < _ROUNDING, 0, shares)


def _bins(values: np.ndarray, count: int, is_factor: bool) -> Bins:
    edges = np.unique(values)
    if len(edges) > count + 1 and not is_factor:
        edges = np.unique(np.quantile(values, np.linspace(0, 1, count + 1), method="inverted_cdf"))
    own = np.maximum(np.searchsorted(edges, values), 1) - 1
    return Bins(edges, own, np.interp(values, edges, np.arange(len(edges))) - own)


def _accumulated(local: np.ndarray, one: Bins, other: Bins, is_known: np.ndarray) -> np.ndarray:
    """From each row's second difference across its cell to the effect at the row. Both are (rows, draws, columns)."""
    from scipy.ndimage import distance_transform_edt
    from scipy.sparse import csr_array

    shape = len(one.edges) - 1, len(other.edges) - 1
    cells, known = np.ravel_multi_index((one.bin, other.bin), shape), np.flatnonzero(is_known)
    if not len(known):
        return np.full(local.shape, np.nan)
    counts = np.bincount(cells[known], minlength=shape[0] * shape[1])
    averaging = csr_array((1 / counts[cells[known]], (cells[known], known)), (len(counts), len(local)))
    means = (averaging @ local.reshape(len(local), -1)).reshape(*shape, -1)
    nearest = distance_transform_edt(counts.reshape(shape) == 0, return_distances=False, return_indices=True)
    surface = np.pad(means[tuple(nearest)].cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0), (0, 0)))
    low_low, low_high, high_low, high_high = (surface[one.bin + j, other.bin + k] for j in (0, 1) for k in (0, 1))
    u, v = one.fraction[:, None], other.fraction[:, None]
    along_one = (1 - v) * (high_low - low_low) + v * (high_high - low_high)
    along_other = (1 - u) * (low_high - low_low) + u * (high_high - high_low)
    effect = low_low + v * (low_high - low_low) + u * along_one
    for bins, steps in ((one, along_one), (other, along_other)):  # less the surface's own first-order effects
        members = bins.bin == np.arange(len(bins.edges) - 1)[:, None]
        step = members @ steps / np.maximum(members.sum(axis=1, keepdims=True), 1)
        effect = effect - (step.cumsum(axis=0) - step)[bins.bin] - bins.fraction[:, None] * step[bins.bin]
    return effect.reshape(local.shape)
