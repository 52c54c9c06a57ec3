"""A best model that was found on some rows, brought to all of them by one Newton step.

The background's functions would not fit in memory on so many rows. So the rows pass once, in batches, and leave only
the information and the score of the link's coefficients, the background's and the weights. One step from an estimate
on thousands of rows is as efficient as the mode itself (Le Cam, 1956). The link's form and the noise stay.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag, cho_solve, cholesky, null_space, solve_triangular

from ..._core.draws import SCALARS, Draws
from ..._core.model.problem import Columns
from ..._core.search.span import span
from ..job import Job
from ..search.laplace import share_of_information, with_own_ranges
from ..search.stages import Found, Search

_BATCH = 8192


def on_all_rows(search: Search, job: Job, draws: int) -> Found:
    """`search` has a background and one output; `job` has all rows, without it."""
    assert search.job.background is not None
    background = replace(search.job.background, outliers=None)
    model, turns = _standardised(search.draft.draw(), job.problem.columns)
    deviations = span(search.space, job.problem.columns.take(slice(1)), 0).deviations
    start = np.concatenate([model.coefficients[:, 0] / deviations, model.background[0], np.zeros(turns.shape[1])])
    information, score, log_likelihood = np.eye(len(start)), -start, 0.0
    share = 0.0
    for first in range(0, job.rows, _BATCH):
        search.draft.check_for_stop()
        batch = job.take(slice(first, first + _BATCH)).beside(background)
        space = search.workspace_at(batch, model)
        [rows], columns = space.rows, batch.problem.columns
        terms, _, slopes, _ = span(search.space, columns, 0)
        tangents = turns.T @ (np.repeat(slopes, _sizes(model), axis=0) * _entry_values(model, columns))
        root = np.sqrt(rows.precision_array / rows.variance)
        features = np.vstack([terms, columns.background, tangents]) * root
        information += features @ features.T
        score += features @ ((rows.target_array - rows.fitted_array) * root)
        share += share_of_information(batch, space) * batch.rows / job.rows
        log_likelihood += space.family.total_log_likelihood()
        search.progress.advance("Reading all rows", 1, (job.rows - first - 1) // _BATCH)
    factor = cholesky(information)
    mode = start + cho_solve((factor, False), score)
    held = len(start) - turns.shape[1]
    model.scalars[0, SCALARS.index("log_evidence")] = (
        log_likelihood + (score @ (mode - start) - start @ start) / 2 - np.log(factor.diagonal()[:held]).sum()
    )
    steps = solve_triangular(factor, search.generator.standard_normal((len(mode), draws))).T
    around = mode + steps / np.sqrt(share)
    best, others = (_as_draws(model, each, deviations, turns) for each in (mode[None], around))
    return Found(best, np.zeros(0), np.zeros(0), with_own_ranges(others, best, job))


def _sizes(model: Draws) -> np.ndarray:
    return model.indices[:, 0].astype(int)


def _entry_values(model: Draws, columns: Columns) -> np.ndarray:
    """By rows: the column that each weight multiplies, times its index's scale."""
    _, is_transformed, scale, *_ = np.repeat(model.indices, _sizes(model), axis=0).T
    own = model.entries[:, 0].astype(int)
    values = columns.values[np.where(is_transformed, columns.transformed_form[own], own)]
    values *= scale[:, None]
    return values


def _standardised(model: Draws, columns: Columns) -> tuple[Draws, np.ndarray]:
    """With each index's scale and range from these rows. Also the changes of weights that keep those scales."""
    values, indices, turns = _entry_values(model, columns), model.indices.copy(), [np.empty((0, 0))]
    for index, size, end in zip(indices, _sizes(model), _sizes(model).cumsum(), strict=True):
        z = model.entries[end - size : end, 1] @ values[end - size : end]
        index[2:] = np.array([index[2], z.min(), z.max()]) / z.std()
        turns.append(null_space((values[end - size : end] @ z)[None]) / np.sqrt(size))  # in prior standard deviations
    return replace(model, indices=indices), block_diag(*turns)


def _as_draws(model: Draws, points: np.ndarray, deviations: np.ndarray, turns: np.ndarray) -> Draws:
    coefficients, smooth, steps = np.split(points, [len(deviations), points.shape[1] - turns.shape[1]], axis=1)
    draws = model.take(np.zeros(len(points), dtype=int))
    weights, owner = (
        (model.entries[:, 1] + steps @ turns.T).ravel(),
        np.repeat(np.arange(len(draws.indices)), _sizes(draws)),
    )
    lengths = np.sqrt(np.bincount(owner, weights**2))
    draws.entries[:, 1] = weights / lengths[owner]
    draws.indices[:, 2] *= lengths
    return replace(draws, coefficients=(coefficients * deviations).reshape(-1, 1), background=smooth.copy())
