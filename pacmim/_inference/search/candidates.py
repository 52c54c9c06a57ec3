"""New indices that the residuals suggest, from the cheap to the costly."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..._core.model.problem import Problem
from . import moments
from .dense import dense_directions
from .moments import largest, sparsify, standardise
from .phase import sparse_direction

_ROWS = 8192
_CELLS = 4_000_000
_SHORTLIST = 40
_MOST_FOR_PAIRS, _PHASE_ROWS = 1500, 600
_SURE = 0.6  # a dense direction's estimated squared overlap with the truth
_FEWEST_DENSE, _MOST_DENSE, _DENSE_LOOKS = 15, 600, 2  # columns; and times in one search


class Candidate(NamedTuple):
    """One index, or several that interact with each other."""

    directions: tuple[np.ndarray, ...]  # over all columns
    resolution: float  # that the link is expected to need
    partner: int | None = None  # a present index that it interacts with
    is_sure: bool = False  # it deserves refining whatever its first score, which charges each weight in full


class Proposer:
    """Looks at a sample of the rows, with skewed columns transformed and far values drawn in."""

    def __init__(self, problem: Problem, generator: np.random.Generator) -> None:
        self._columns, self._generator = problem.columns, generator
        self._p, n = len(problem.columns.transformed_form), problem.columns.values.shape[1]
        most = min(_ROWS, max(1000, _CELLS // self._p))
        self.rows = slice(None) if n <= most else np.sort(generator.choice(n, most, replace=False))
        self._values = problem.columns.values[:, self.rows].astype(np.float32)
        self._X = standardise(np.clip(self._values[problem.columns.transformed_form], -4, 4))
        self._squares = standardise(self._X**2)
        self._factors = [slice(*ends) for ends in pairwise(problem.priors.block_start) if ends[1] - ends[0] > 1]
        self._dense_looks = _DENSE_LOOKS
        self._root = np.float32(self._X.shape[1] ** 0.5)

    def index_values(self, indices: list[tuple[np.ndarray, np.ndarray, bool]]) -> np.ndarray:
        Z = np.empty((len(indices), self._X.shape[1]), np.float32)
        for z, (columns, weights, is_transformed) in zip(Z, indices, strict=True):
            z[:] = weights @ self._values[self._columns.transformed_form[columns] if is_transformed else columns]
        return np.clip(Z, -3, 3)

    def candidates(self, effort: int, r: np.ndarray, Z: np.ndarray, is_open: np.ndarray) -> Iterator[Candidate]:
        """For standardised residuals `r` and present indices `Z`, among the open columns."""
        columns = np.flatnonzero(is_open)
        X, squares = (self._X, self._squares) if is_open.all() else (self._X[columns], self._squares[columns])
        stages = (self._marginal, self._joint, self._hidden)
        for candidate in stages[effort](X, squares, r, Z):
            whole = np.zeros((len(candidate.directions), self._p))
            whole[:, columns] = candidate.directions
            if whole.any(axis=1).all():
                yield candidate._replace(directions=tuple(whole))
        if effort == 0 and self._factors:
            yield from self._whole_factors(r, is_open)

    def _whole_factors(self, r: np.ndarray, is_open: np.ndarray) -> Iterator[Candidate]:
        """A factor's effect is spread over its columns, so none of them need stand out."""
        scores = self._X @ r / self._root * is_open
        excess = np.array([(scores[block] ** 2 - 1).sum() for block in self._factors])
        for position in largest(excess, 2):
            direction = np.zeros(self._p)
            direction[self._factors[position]] = scores[self._factors[position]]
            if direction.any():
                yield Candidate((direction,), 1)

    def _marginal(self, X: np.ndarray, squares: np.ndarray, r: np.ndarray, Z: np.ndarray) -> Iterator[Candidate]:
        """Single columns, a linear trend, and what multiplies a function of a present index."""
        linear, quadratic = X @ r / self._root, squares @ r / self._root
        for column in largest(linear**2 + quadratic**2, 3 if len(X) > 10 else len(X)):
            yield Candidate((_unit(len(X), column),), 5)
        if np.count_nonzero(sparse := sparsify(linear, len(X))) > 1:
            yield Candidate((sparse,), 3)
        if len(Z):
            carriers = standardise(standardise(moments.hermite(Z)[:2]) * r).reshape(-1, len(r))
            scores = carriers @ X.T / self._root
            strongest = sparsify(scores, len(X))
            for row in largest((strongest**2).sum(axis=1), 2):
                yield Candidate((strongest[row],), 2, int(row % len(Z)))
            row, column = np.unravel_index(np.abs(carriers @ squares.T).argmax(), scores.shape)
            yield Candidate((_unit(len(X), column),), 3, int(row % len(Z)))

    def _shortlist(self, X: np.ndarray, squares: np.ndarray, r: np.ndarray, count: int) -> np.ndarray:
        """Columns on which the residuals' mean or their spread depends."""
        if len(X) <= count:
            return np.arange(len(X))
        spread = standardise(np.abs(r))
        return np.sort(largest((X @ r) ** 2 + (squares @ r) ** 2 + np.maximum(squares @ spread, 0) ** 2, count))

    def _joint(self, X: np.ndarray, squares: np.ndarray, r: np.ndarray, Z: np.ndarray) -> Iterator[Candidate]:
        """Second and third moments of a shortlist of columns, decorrelated."""
        short = self._shortlist(X, squares, r, _SHORTLIST)
        chosen = X[short]
        variances, axes = np.linalg.eigh(chosen @ chosen.T / len(r))
        white = axes / np.sqrt(np.maximum(variances, 0) + 0.01) @ axes.T
        chosen = white @ chosen
        curvature, bends = np.linalg.eigh((chosen * r) @ chosen.T)
        starts = self._generator.standard_normal((6, len(short)), dtype=np.float32)
        starts[:2] = chosen @ r, chosen @ (r * ((chosen * chosen).sum(axis=0) - len(short) - 2))
        cubic = moments.power_iterations(chosen, r, starts, 3, len(short), 6)
        directions = np.vstack([chosen @ r, bends.T[largest(np.abs(curvature), 2)], cubic[:1]]) @ white
        found = np.zeros((len(directions), len(X)))
        found[:, short] = directions
        for direction in found:
            yield Candidate((direction,), 4)
            sparse = np.where(np.abs(direction) > 0.45 * np.abs(direction).max(), direction, 0)
            if np.count_nonzero(sparse) < len(short):
                yield Candidate((sparse,), 4)
        if len(X) > 1:
            first, second = short[moments.strongest_pairs(X[short], r, 1)[0]]
            yield Candidate((_unit(len(X), first), _unit(len(X), second)), 1)
        if len(X) > len(short):
            yield Candidate((_ridge(X, r),), 1)

    def _dense(self, X: np.ndarray, r: np.ndarray) -> Iterator[Candidate]:
        """Only where there are too many columns, or too few rows, for `_joint` to see such indices."""
        p, n = X.shape
        if self._dense_looks and _FEWEST_DENSE <= p <= min(_MOST_DENSE, n / 1.2) and (p > _SHORTLIST or n < 25 * p):
            self._dense_looks -= 1
            for directions, overlap in dense_directions(X, r):
                yield Candidate(tuple(directions), 4 / len(directions), is_sure=overlap > _SURE)

    def _hidden(self, X: np.ndarray, squares: np.ndarray, r: np.ndarray, Z: np.ndarray) -> Iterator[Candidate]:
        """Dense indices, pairs among many columns, triples, and oscillations."""
        yield from self._dense(X, r)
        if len(X) > _SHORTLIST:
            short = self._shortlist(X, squares, r, _MOST_FOR_PAIRS)
            pairs = short[moments.strongest_pairs(X[short], r, 24)]
            yield Candidate((_unit(len(X), pairs[0, 0]), _unit(len(X), pairs[0, 1])), 1)
            yield Candidate((sparse_direction(X[:, :_PHASE_ROWS], r[:_PHASE_ROWS]),), 2)
            singles = largest(np.abs(squares @ r), 24)
            starts = np.array([_unit(len(X), column) for column in (*pairs[:, 0], *singles)], np.float32)
            for kept in (3, 6, 10):
                starts = moments.power_iterations(X, r, starts, 2, kept, 4)
                yield Candidate((starts[0],), 2)
        if len(X) > 2:
            short = self._shortlist(X, squares, r, 50)
            yield Candidate(tuple(_unit(len(X), short[j]) for j in moments.strongest_triple(X[short], r)), 1)
        short = self._shortlist(X, squares, r, 20)
        for peak in moments.periodogram_peaks(X[short, :1000], r[:1000]):
            direction = np.zeros(len(X))
            direction[short] = peak
            yield Candidate((direction,), 4.5 * float(np.linalg.norm(peak)) + 1)


def _unit(size: int, position: int | np.integer) -> np.ndarray:
    unit = np.zeros(size)
    unit[position] = 1
    return unit


def _ridge(X: np.ndarray, r: np.ndarray) -> np.ndarray:
    """Three conjugate gradient steps on least squares, which shrink much as a ridge does."""
    basis = [X @ r]
    for _ in range(2):
        basis.append(X @ (basis[-1] @ X) / X.size)
    return np.linalg.lstsq((basis @ X).T, r, rcond=1e-4)[0] @ basis
