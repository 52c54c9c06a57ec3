"""The unshrunk terms: lines and bends in the named variables, and the other terms that predict those.

Shrinkage leaves part of each confounder unfitted, and the named variables would pick that up. So whatever predicts
them is freed too (Belloni, Chernozhukov and Hansen, 2014).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement, product
from typing import Self

import numpy as np

from ..._data import Dataset
from ..fit import Fit
from ..structure.inclusion import inclusion_probs
from .bends import Bends, lag_bends

_MOST_MODIFIED = 300  # products of a named column with a modifier
_MOST_BENT, _MOST_CROSSED = 300, 12  # other columns whose squares, and whose products, may be confounders
_MOST_CONFOUNDERS, _ROWS_PER_CONFOUNDER = 60, 3
_ROWS = 3000  # on which confounders are chosen


@dataclass(frozen=True)
class Terms:
    """Each is the constant, a column, or the product of two bounded ones. X's columns are followed by the linear,
    and then by sums of a block's."""

    members: tuple[tuple[int, ...], ...]
    centre: np.ndarray
    unit: np.ndarray  # a column's standard deviation or, if it has two values, their distance
    sums: np.ndarray  # X's columns by those sums
    variables: int  # that are named, of which a summed block counts once
    bends: tuple[Bends, ...] = ()  # whose columns follow the sums

    @classmethod
    def of(cls, fit: Fit, names: Sequence[str], modifiers: Sequence[str]) -> Self | None:
        """`modifiers` may change the effects of the named variables. None if the model cannot read those."""
        data, rows = fit.data, fit.some_rows(_ROWS)
        sample = np.hstack([data.X[rows], data.linear.matrix[rows]])
        low, high = np.hstack([data.exog.range, data.linear.range])
        is_binary = ((sample == low) | (sample == high)).all(axis=0)
        is_open = (high > low) & np.append(_open_columns(fit), np.ones(data.linear.matrix.shape[1], bool))
        p, width, wanted = data.X.shape[1], sample.shape[1], _columns(data, names)
        sums, is_named = _block_sums(fit, wanted, sample[:, :p])
        is_open[:p] &= ~sums.any(axis=1)
        named = [j for j in wanted if is_open[j]] + [width + int(k) for k in np.flatnonzero(is_named)]
        if not named:
            return None
        # An effect may vary along a variable as the groups' do, and the rows would then say far less of its average.
        sloped = [name for groups in data.groupings if groups.slopes for name in groups.slopes.encoder.position]
        modifying = [j for j in _columns(data, [*modifiers, *sloped]) if is_open[j] and j not in named]
        rest = [width + int(k) for k in np.flatnonzero(~is_named)]
        bends = lag_bends(fit, sums)
        sample = np.hstack([sample, sample[:, :p] @ sums, *(each.at(sample[:, :p]) for each in bends)])
        rest += range(width + len(is_named), sample.shape[1])
        is_binary, spread = (np.pad(each, (0, sample.shape[1] - width)) for each in (is_binary, high - low))
        variables = sum(not sums[data.exog.encoder.columns_of_variable.get(name, [])].any() for name in names)
        # A `linear` covariate is declared to have no bend and no interaction.
        products = [(j, j) for j in named if not p <= j < width and not is_binary[j]]
        # Lags have their bends. A square of their sum would be all but the same in the rows, and far off elsewhere.
        bent = {width + k for k, own in enumerate(sums.T) if any(own[each.columns].any() for each in bends)}
        products = [pair for pair in products if pair[0] not in bent]
        if len(named) * len(modifying) <= _MOST_MODIFIED and fit.specification.interactions > 1:
            products += [pair for pair in product(named, modifying) if not any(p <= j < width for j in pair)]
        unit = np.where(is_binary, spread, sample.std(axis=0))
        members = ((), *((j,) for j in named + modifying + rest), *products)
        own = cls(members, sample.mean(axis=0), unit + (unit == 0), sums, variables + int(is_named.sum()), bends)
        is_open[[j for j in named + modifying if j < width]] = False
        candidates = replace(own, members=_candidates(fit, is_open, is_binary))
        values, others = (each.at(sample[:, :p], sample[:, p:width]) for each in (own, candidates))
        chosen = _predictors(values[:, 1 : 1 + len(named)], others)
        return replace(own, members=own.members + tuple(candidates.members[k] for k in chosen))

    def at(self, X: np.ndarray, linear: np.ndarray) -> np.ndarray:
        """Rows by terms."""
        values, p = np.ones((len(self.members), len(X))), X.shape[1]
        linear = np.hstack([linear, X @ self.sums, *(each.at(X) for each in self.bends)]) if self.sums.size else linear
        for row, members in zip(values, self.members, strict=True):
            for j in members:
                score = ((X[:, j] if j < p else linear[:, j - p]) - self.centre[j]) / self.unit[j]
                row *= score if len(members) == 1 else score / np.hypot(1, score / 2)
        return values.T


def _columns(data: Dataset, names: Sequence[str]) -> list[int]:
    sides = (0, data.exog.encoder), (data.X.shape[1], data.linear.encoder)
    return sorted(
        {first + j for first, side in sides for name in names for j in side.columns_of_variable.get(name, ())}
    )


def _block_sums(fit: Fit, named: list[int], X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of standardised columns: a block's that are named, and its others; and whether each sum is of named ones.

    To free each column would undo what the user has declared, that their weights are positive or smooth.
    """
    sums, is_named, every = [], [], np.arange(X.shape[1])
    inverse_sd = 1 / np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
    for block in fit.specification.blocks:
        if block.weights != "free" and not set(block.columns).isdisjoint(named):
            for side in (True, False):
                if (own := inverse_sd * np.isin(every, block.columns) * (np.isin(every, named) == side)).any():
                    sums.append(own)
                    is_named.append(side)
    return np.reshape(sums, (len(sums), len(every))).T, np.array(is_named, bool)


def _open_columns(fit: Fit) -> np.ndarray:
    """Those of X that the model's options allow to act. Pooled levels stay shrunk."""
    specification, columns = fit.specification, np.arange(fit.data.X.shape[1])
    if specification.indices is None and specification.dim != 0:
        return ~fit.is_pooled
    return ~fit.is_pooled & np.isin(
        columns, [j for own in (*(specification.indices or ()), *specification.keep) for j in own]
    )


def _candidates(fit: Fit, is_open: np.ndarray, is_binary: np.ndarray) -> tuple[tuple[int, ...], ...]:
    likely = [int(j) for j in np.argsort(-inclusion_probs(fit).to_numpy(), kind="stable") if is_open[j]]
    pairs = {*combinations_with_replacement(likely[:_MOST_CROSSED], 2), *((j, j) for j in likely[:_MOST_BENT])}
    products = sorted((j, k) for j, k in pairs if j != k or not is_binary[j])
    return (*((int(j),) for j in np.flatnonzero(is_open)), *products)


def _predictors(targets: np.ndarray, candidates: np.ndarray) -> list[int]:
    """Forward selection, while some target's likelihood ratio passes the risk inflation criterion."""
    targets, candidates = targets - targets.mean(axis=0), candidates - candidates.mean(axis=0)
    (n, count), chosen = candidates.shape, list[int]()
    floors = [1e-10 * (each**2).sum(axis=0) + 1e-300 for each in (targets, candidates)]
    while len(chosen) < min(count, _MOST_CONFOUNDERS, n // _ROWS_PER_CONFOUNDER):
        left, sizes = ((each**2).sum(axis=0) + floor for each, floor in zip((targets, candidates), floors, strict=True))
        shares = ((candidates.T @ targets) ** 2 / left).max(axis=1) / sizes
        best = int(shares.argmax())
        if (n - len(chosen)) * shares[best] <= 2 * np.log(count * targets.shape[1]):
            break
        chosen.append(best)
        axis = candidates[:, best] / np.sqrt(sizes[best])
        targets, candidates = (each - np.outer(axis, axis @ each) for each in (targets, candidates))
    return chosen
