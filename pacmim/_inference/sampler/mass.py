"""The Hamiltonian move beside a background, with the posterior's curvature about one draw as its mass."""

import numpy as np
from scipy.linalg import block_diag, cholesky

from ..._core.draws import Draws
from ..._core.model.problem import Columns
from ..._core.moves.hamiltonian import Hamiltonian, length_shape
from ..._model.link_terms import link_terms, prior_deviations, weight_slopes
from ..job import Job

_DISTANCES = 1.5, 4  # the second for classes, whose posterior is far wider than its curvature says
_MOST_DENSE, _MOST_ROWS = 700, 3000


def hamiltonian(job: Job, draw: Draws, advice: np.ndarray, stride: float) -> Hamiltonian:
    """`advice` has the family's tuned curvatures. Own terms stay out, as do the weights if supports change."""
    assert job.background is not None
    rows, outputs = slice(None, None, -(-job.rows // _MOST_ROWS)), job.cells // job.rows
    columns, curvatures = (
        job.problem.columns.take(rows),
        advice[1:].reshape(job.rows, outputs, outputs)[rows] * rows.step,
    )
    turns, seen = job.background.join_probs is None, range(job.background.own_count, job.background.seen)
    functions = np.vstack([link_terms(draw, columns), columns.background[seen]])
    precisions = np.append(prior_deviations(draw, job.problem.priors) ** -2, np.ones(len(seen)))
    count = min(max(_MOST_DENSE // outputs, len(draw.coefficients)), len(functions))
    mass = np.diag(precisions[:count].repeat(outputs))
    for a, b in np.ndindex(outputs, outputs):
        mass[a::outputs, b::outputs] += functions[:count] * curvatures[:, a, b] @ functions[:count].T
    if turns and len(draw.entries):
        slopes, prior = _weights(draw, columns)
        pulls = np.einsum("wan,nab->wbn", slopes, curvatures)
        cross = (pulls @ functions[:count].T).mT.reshape(len(prior), -1)
        mass = np.block([[prior + np.tensordot(pulls, slopes, ((1, 2), (1, 2))), cross], [cross.T, mass]])
    mass.flat[:: len(mass) + 1] *= 1 + 1e-10  # huge counts leave a prior below the rounding of collinear terms
    widths = (precisions[count:, None] + functions[count:] ** 2 @ curvatures.diagonal(axis1=1, axis2=2)) ** -0.5
    factor, distance = cholesky(mass, lower=True), _DISTANCES[job.has_classes]
    return Hamiltonian(factor, widths.ravel(), seen, turns, stride, distance, (outputs, job.rows))


def _weights(draw: Draws, columns: Columns) -> tuple[np.ndarray, np.ndarray]:
    """The predictor's slopes in them, where each index keeps variance 1, and the curvature of their prior."""
    changes, priors = [], []
    for (size, is_transformed, *_), own in zip(
        draw.indices, np.split(draw.entries, draw.indices[:, 0].astype(int).cumsum()), strict=False
    ):
        values, weights = columns.on_scale(is_transformed > 0)[own[:, 0].astype(int)], own[:, 1]
        normal = values @ (weights @ values)
        changes.append(np.eye(len(own)) - np.outer(normal, weights) / (normal @ weights))
        priors.append(size * np.eye(len(own)) + (4 * length_shape(len(own)) - size) * np.outer(weights, weights))
    return weight_slopes(draw, columns, block_diag(*changes)), block_diag(*priors)
