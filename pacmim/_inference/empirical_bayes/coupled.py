"""Outputs that a row informs together, as it does unordered classes.

A row's curvature then has rank one or two. The search's precision for each output counts that information several
times, which would make a kernel far too small.
"""

from dataclasses import replace

import numpy as np

from ..._core.search.span import span
from ..search.stages import Search
from .regression import Sample

_LEAST_CURVATURE, _LONGEST_STEP = 0.01, 10
_MOST, _MOST_COEFFICIENTS = 1000, 1200  # observations, and coefficients of the background in all outputs


def coupled(samples: list[Sample], search: Search, some: np.ndarray, noise_share: float) -> Sample:
    """From each output's sample of these rows: one, with an observation along each axis of a row's curvature."""
    outputs, first = search.space.rows, samples[0]
    steps = np.array([(rows.target_array - rows.fitted_array)[some] for rows in outputs])
    slopes = steps * [rows.precision_array[some] for rows in outputs]
    curvatures, axes = np.linalg.eigh(_curvatures(search)[some])
    pulls = np.einsum("nca,cn->na", axes, slopes)
    curvatures = np.maximum(curvatures, np.abs(pulls) / _LONGEST_STEP)
    order = np.random.default_rng(0).permutation(len(some))
    row, axis = (each[:_MOST] for each in np.nonzero(curvatures[order] > _LEAST_CURVATURE))
    row = order[row]
    loads, precision, shrinkage = axes[row, :, axis].T, curvatures[row, axis], noise_share**0.5
    fitted = np.array([sample.target for sample in samples]) - shrinkage * steps
    return replace(
        first,
        points=first.points[:, row],
        level=first.level[:, row],
        target=(loads * fitted[:, row]).sum(axis=0) + shrinkage * pulls[row, axis] / precision,
        variance=noise_share / precision,
        trust=np.ones(len(row)),
        known=np.einsum("ci,cj,cij->ij", loads, loads, [own.known[np.ix_(row, row)] for own in samples]),
        tangents=np.einsum("ci,cwi->wi", loads, [own.tangents[:, row] for own in samples]),
        link=np.vstack([load * own.link[:, row] for load, own in zip(loads, samples, strict=True)]),
        loads=loads,
        rows=row,
    )


def overcharge(search: Search, some: np.ndarray) -> float:
    """What Laplace's log evidence loses by the search's precisions, judged from these rows."""
    columns, outputs = search.job.problem.columns.take(some), range(len(search.space.rows))
    background, share = columns.background[: _MOST_COEFFICIENTS // len(outputs)], len(some) / search.job.rows
    terms = [np.vstack([span(search.space, columns, c)[0], background]) / np.sqrt(share) for c in outputs]
    curvatures = _curvatures(search)[some]
    together = np.block([[terms[a] * curvatures[:, a, b] @ terms[b].T for b in outputs] for a in outputs])
    apart = [own * rows.precision_array[some] @ own.T for own, rows in zip(terms, search.space.rows, strict=True)]
    first, *others = (np.linalg.slogdet(np.eye(len(each)) + each)[1] for each in (together, *apart))
    return float(sum(others) - first) / 2


def _curvatures(search: Search) -> np.ndarray:
    return search.family.advice()[1:].reshape(-1, *[len(search.space.rows)] * 2)
