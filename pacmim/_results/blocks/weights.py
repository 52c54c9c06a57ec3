"""The weights of a block's indices, in the draws that have them.

Several smooth indices can be mixed with each other, and the link mixed back. So each draw's are first turned into
uncorrelated ones, in order of how much the link changes along them.
"""

from typing import Any

import numpy as np
import pandas as pd

from ..._base.messages import Message, Term, listing
from ..._contract.inputs import DeclaredBlock
from ..effects.question import read_names
from ..estimates import EST, equal_tails, with_design
from ..fit import Fit, evenly
from ..structure.indices import index_values

COLUMNS = ["block", "index", "variable", *EST, "inclusion"]
_DRAWS, _TURNED_DRAWS, _ROWS, _SLOPE_ROWS = 4000, 500, 2000, 300
_FITTED_DRAWS, _STEP = 20, 1e-3
_ALIKE = 0.5  # the correlation at which an index takes its sign from something else


def chosen_blocks(fit: Fit, names: Any, what: str) -> list[DeclaredBlock]:
    """By default, all."""
    known = {each.name: each for each in fit.specification.blocks}
    if not known:
        raise ValueError(Message("the model has no blocks; declare one in its formula with ", Term("index()")))
    names = read_names(names, what)
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"{what} names {unknown[0]!r}, which is not a block of the model; it has {listing(known)}")
    return [known[name] for name in names or known]


def index_weights(fit: Fit, blocks: list[DeclaredBlock], alpha: float) -> pd.DataFrame:
    tables = [table for block in blocks for table in _tables(fit, block, alpha)]
    return pd.concat(tables, ignore_index=True)[COLUMNS]


def index_counts(fit: Fit, block: DeclaredBlock) -> np.ndarray:
    """By draw."""
    return np.diff(np.append(0, _is_own(fit, block).cumsum())[fit.posterior.first_index])


def _is_own(fit: Fit, block: DeclaredBlock) -> np.ndarray:
    """For each row of the posterior's `weights`."""
    return np.diff(fit.posterior.weights[:, list(block.columns)].indptr) > 0


def _tables(fit: Fit, block: DeclaredBlock, alpha: float) -> list[pd.DataFrame]:
    """One for each index, up to their likeliest number."""
    columns, counts = list(block.columns), index_counts(fit, block)
    keys = pd.DataFrame({"block": block.name, "variable": [fit.data.columns[j] for j in columns]})
    if fit.data.past is not None and block.name in fit.data.past.lags:
        keys["variable"] = range(len(columns))
    if not counts.any():
        return [keys.assign(index=1, **dict.fromkeys(EST, np.nan), inclusion=0.0)]
    covariance = _covariance(fit, columns)
    draws = np.flatnonzero(counts)
    draws = draws[evenly(len(draws), _DRAWS if counts.max() == 1 else _TURNED_DRAWS)]
    drawn, best = (
        _by_draw(fit, block, draws),
        None if fit.is_sampled else _by_draw(fit.point, block, np.zeros(1, int))[0],
    )
    tables, shares = [], np.diff(fit.point.included.indptr)[columns] / fit.point.size
    for k in range(int(np.bincount(counts[counts > 0]).argmax())):
        values, point = np.array([own[k] for own in drawn if len(own) > k]), None if best is None else best[k]
        if block.weights == "positive":
            values, point = values / values.sum(axis=1, keepdims=True), None if point is None else point / point.sum()
        else:
            values, point = _with_one_sign(values, point, covariance)
        values = with_design(fit, values, draws[counts[draws] > k])
        found = _summarised(np.clip(values, 0, 1) if block.weights == "positive" else values, alpha, point)
        tables.append(keys.assign(index=k + 1, **found, inclusion=shares * np.mean(counts > k) / np.mean(counts > 0)))
    return tables


def _covariance(fit: Fit, columns: list[int]) -> np.ndarray:
    """Of the block's columns and, last, the first column of the fitted predictor."""
    rows = fit.typical_rows(_ROWS)
    X, linear = fit.data.X[rows], fit.data.linear.matrix[rows]
    fitted = fit.predictor(X, linear, fit.draws(_FITTED_DRAWS)).mean(axis=0).reshape(len(X), -1)[:, 0]
    return np.cov(fit.posterior.features(X)[:, columns].T, fitted, ddof=0)


def _summarised(values: np.ndarray, alpha: float, point: np.ndarray | None) -> dict[str, np.ndarray]:
    """The draws are not equally many from each chain, so they have no Monte Carlo error."""
    lower, upper = equal_tails(values, alpha)
    centre = values.mean(axis=0) if point is None else point
    return {"estimate": centre, "se": values.std(axis=0), "lower": lower, "upper": upper}


def _by_draw(fit: Fit, block: DeclaredBlock, draws: np.ndarray) -> list[np.ndarray]:
    """Each draw's indices by the block's columns."""
    posterior, is_own, found = fit.posterior, _is_own(fit, block), []
    weights, X = posterior.weights[:, list(block.columns)], fit.data.X[fit.typical_rows(_SLOPE_ROWS)]
    if (counts := index_counts(fit, block)).max() == 1:
        return list(weights[np.flatnonzero(is_own)[counts.cumsum()[draws] - 1]].toarray()[:, None])
    for draw in draws:
        rows = np.arange(*posterior.first_index[draw : draw + 2])
        own = np.flatnonzero(is_own[rows])
        Z = index_values(posterior, X, posterior.weights[rows], posterior.transformed[rows])
        shifted = np.vstack([Z, *(Z + _STEP * step for step in np.eye(len(rows))[own])])
        links = (posterior.link(int(draw), shifted) / fit.family.scale).reshape(1 + len(own), -1)
        slopes = links[1:] - links[0]
        root = np.linalg.cholesky(np.atleast_2d(np.cov(Z[:, own].T, ddof=0)) + 1e-12 * np.eye(len(own)))
        axes = np.linalg.eigh(root.T @ slopes @ slopes.T @ root)[1][:, ::-1]
        found.append(axes.T @ np.linalg.solve(root, weights[rows[own]].toarray()))
    return found


def _with_one_sign(
    values: np.ndarray, point: np.ndarray | None, joint: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    """The index rises with its columns' sum, or else the fit. If it follows neither, large weights are positive."""
    covariance = joint[:-1, :-1]
    leading = np.linalg.eig(values.T @ values @ covariance)
    reference = leading.eigenvectors[:, leading.eigenvalues.real.argmax()].real if point is None else point
    products = np.array([(reference @ covariance).sum(), reference @ joint[-1, :-1]])
    along = products / np.sqrt(
        reference @ covariance @ reference * np.array([covariance.sum(), joint[-1, -1]]) + 1e-300
    )
    reference = reference * np.copysign(1, [*along[np.abs(along) > _ALIKE], (reference**3).sum()][0])
    return values * np.copysign(1, values @ covariance @ reference)[:, None], None if point is None else reference
