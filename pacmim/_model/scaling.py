"""Between the user's columns and the core's, which are centred, of variance 1, and free of any choice of baseline."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from .._contract.inputs import DeclaredBlock
from .._core.model.problem import Columns
from .shifted_log import find_origins, shifted_log
from .smooth import cosines

_CELLS = 1 << 18  # handled at a time
_SAMPLE = 5000
_NEARLY_STRAIGHT = 20  # standard deviations from a column to its logarithm's origin


@dataclass(frozen=True)
class Scaling:
    centre: np.ndarray  # (p,)
    sd: np.ndarray  # (p,), 1 for a constant column
    #: The core's columns are (standardised columns) @ mixing, given here by its non-zero entries. A factor's block is
    #: whitened, with variance 1 in all; a constant column has no entry. If none varies, the core has one of zeros.
    mixing_user: np.ndarray
    mixing_core: np.ndarray
    mixing_value: np.ndarray
    block_start: np.ndarray  # among the core's columns
    skewed: np.ndarray  # positions among the user's columns
    log_shifts: np.ndarray  # (4, skewed): origin, edge, and the mean and standard deviation that result
    linear_centre: np.ndarray  # (q,)
    linear_mixing: np.ndarray  # (q, q): makes the centred covariates uncorrelated, of variance 1
    rows: int = 0  # in training

    @classmethod
    def of(
        cls,
        X: np.ndarray,
        blocks: np.ndarray,
        linear: np.ndarray,
        may_transform: bool,
        declared: tuple[DeclaredBlock, ...] = (),
        pooled: tuple[int, ...] = (),
        y: np.ndarray | None = None,
    ) -> Self:
        """The `pooled` columns are left out, as constant ones are.

        Blocks are put in order of their correlation with `y`, so that the table's own order changes no result.
        """
        n, p = X.shape
        least, most = X.min(axis=0), X.max(axis=0)
        centre = sum(_chunk(X, where).sum(axis=0) for where in _chunks(n, p)) / n
        squares = sum(((_chunk(X, where) - centre) ** 2).sum(axis=0) for where in _chunks(n, p))
        varies = most - least > 1e-14 * np.maximum(np.abs(least), np.abs(most))
        varies[list(pooled)] = False
        sd = np.where(varies, np.sqrt(squares / n), 1)
        blocks, place, is_smooth = _regrouped(blocks, declared)
        order = np.flatnonzero(varies)[np.lexsort((place[varies], blocks[varies]))]
        found = []
        for columns in np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1) if len(order) else ():
            if len(columns) == 1:
                block = _ONE
            elif is_smooth[columns[0]]:
                block = cosines(np.ptp(place[columns]) + 1)[place[columns] - place[columns[0]], : len(columns)]
            else:
                block = _whitening((X[:, columns] - centre[columns]) / sd[columns])
            found.append((columns, block))
        if y is not None:
            slopes = sum((y[where] - y.mean()) @ (_chunk(X, where) - centre) for where in _chunks(n, p)) / sd
            slopes[[j for each in declared for j in each.columns]] = 0  # so those stay last, and in their order
            slopes /= n * y.std() or 1
            found.sort(key=lambda own: -round(np.sum((slopes[own[0]] @ own[1]) ** 2), 12))
        value: list[float] = []
        user, core, block_start, alone = [], [], [0], [columns[0] for columns, _ in found if len(columns) == 1]
        for columns, block in found:
            width = block.shape[1]
            user += columns.repeat(width).tolist()
            core += list(range(block_start[-1], block_start[-1] + width)) * len(columns)
            value += block.ravel().tolist()
            block_start.append(block_start[-1] + width)
        single = np.array(alone if may_transform else [], dtype=int)
        origins = find_origins(X[:: -(-n // _SAMPLE), single].T, least[single], most[single])
        skewed, origins = single[np.isfinite(origins)], origins[np.isfinite(origins)]
        edges = np.where(origins < least[skewed], least[skewed], most[skewed])
        logs = (shifted_log(X[:, j], origin, edge) for j, origin, edge in zip(skewed, origins, edges, strict=True))
        moments = np.reshape([(values.mean(), values.std()) for values in logs], (-1, 2))
        linear_centre = linear.mean(axis=0)
        linear_mixing = np.linalg.inv(np.linalg.qr((linear - linear_centre) / np.sqrt(n), mode="r"))
        mixing = np.array(user, int), np.array(core, int), np.array(value), np.array(block_start if user else [0, 1])
        log_shifts = np.vstack([origins, edges, *moments.T])
        return cls(centre, sd, *mixing, skewed, log_shifts, linear_centre, linear_mixing, n)

    @cached_property
    def mixing(self) -> csr_array:
        """The user's columns by the core's."""
        shape = len(self.centre), self.block_start[-1]
        return csr_array((self.mixing_value, (self.mixing_user, self.mixing_core)), shape=shape)

    @property
    def clearly_skewed(self) -> np.ndarray:
        """Those whose log scale differs enough from their own to be worth a mention."""
        origin, edge = self.log_shifts[:2]
        return self.skewed[np.abs(edge - origin) < _NEARLY_STRAIGHT * self.sd[self.skewed]]

    def features(self, X: np.ndarray, transformed: bool) -> np.ndarray:
        standard = (X - self.centre) / self.sd
        if transformed:
            standard[:, self.skewed] = self._transformed(X)
        return standard

    def _transformed(self, X: np.ndarray) -> np.ndarray:
        origin, edge, centre, sd = self.log_shifts
        return (shifted_log(X[:, self.skewed], origin, edge) - centre) / sd

    def columns(self, X: np.ndarray, linear: np.ndarray) -> Columns:
        """The core's form of these rows."""
        width = self.block_start[-1]
        values = np.empty((width + len(self.skewed), len(X)))
        for where in _chunks(*X.shape):
            chunk = _chunk(X, where)
            # Far beyond any basis's reach, and clear of overflow.
            values[:width, where] = self._transposed @ np.clip(self.features(chunk, False), -1e30, 1e30).T
            values[width:, where] = np.clip(self._transformed(chunk), -1e30, 1e30).T
        return Columns(
            values, self._transformed_form, np.vstack([np.ones(len(X)), self.fixed(linear)]), np.empty((0, len(X)))
        )

    def fixed(self, linear: np.ndarray) -> np.ndarray:
        """The core's form of the linear covariates, one to a row."""
        return ((linear - self.linear_centre) @ self.linear_mixing).T

    @cached_property
    def _transposed(self) -> csr_array:
        return csr_array(self.mixing.T)

    @cached_property
    def _transformed_form(self) -> np.ndarray:
        form = np.arange(self.block_start[-1], dtype=np.intc)
        form[self.mixing.indices[self.mixing.indptr[self.skewed]]] = len(form) + np.arange(len(self.skewed))
        return form

    def by_user_column(self, values: np.ndarray) -> np.ndarray:
        """The mean over the core's columns that each goes into; 0 for a constant one."""
        made_of = self.mixing != 0
        return made_of @ values / np.maximum(made_of.sum(axis=1), 1)

    def blocks_among(self, columns: tuple[int, ...]) -> np.ndarray:
        """Whether each of the core's blocks is made from these columns of the user's."""
        return np.isin(self.block_start[:-1], self.mixing_core[np.isin(self.mixing_user, columns)])


_ONE = np.ones((1, 1))


def _regrouped(blocks: np.ndarray, declared: tuple[DeclaredBlock, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each declared block is a run at the end. Also each column's place in its own, and whether that is smooth."""
    blocks, place, is_smooth = blocks.copy(), np.zeros(len(blocks), int), np.zeros(len(blocks), bool)
    for each in declared:
        columns = list(each.columns)
        place[columns], is_smooth[columns] = np.arange(len(columns)), each.weights == "smooth"
        blocks[columns] = blocks.max() + 1 + place[columns] * ~is_smooth[columns]
    return blocks, place, is_smooth


def _chunks(n: int, p: int) -> list[slice]:
    step = max(_CELLS // max(p, 1), 1)
    return [slice(start, start + step) for start in range(0, n, step)]


def _chunk(X: np.ndarray, where: slice) -> np.ndarray:
    return np.ascontiguousarray(X[where])  # so that sums do not depend on the memory order of X


def _whitening(block: np.ndarray) -> np.ndarray:
    """Maps a block to uncorrelated columns that depend on its span alone: a fixed probe settles their rotation."""
    variances, axes = np.linalg.eigh(block.T @ block / len(block))
    kept = variances > 1e-10 * variances[-1]
    white = axes[:, kept] / np.sqrt(variances[kept] * kept.sum())
    probe = np.random.default_rng(0).standard_normal((len(block), kept.sum()))
    rotation, triangle = np.linalg.qr(white.T @ (block.T @ probe))
    return white @ rotation * np.sign(np.diag(triangle))
