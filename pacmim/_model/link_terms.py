"""One draw's link as a regression: on its terms, and to first order on changes of its weights."""

from dataclasses import replace
from functools import reduce

import numpy as np

from .._core import predict
from .._core.bases.shapes import catalogue
from .._core.draws import SCALARS, Draws
from .._core.model.problem import Columns, Priors
from .._core.trace import Trace

_NUDGE = 1e-4


def link_terms(draw: Draws, columns: Columns) -> np.ndarray:
    """Terms by rows, the fixed ones first."""
    size = len(draw.coefficients)
    return _unbounded(replace(draw.take([0] * size), coefficients=np.eye(size).reshape(-1, 1)), columns)[:, 0]


def weight_slopes(draw: Draws, columns: Columns, changes: np.ndarray) -> np.ndarray:
    """The predictor's derivatives along these changes of the weights, by outputs by rows. The indices' scales stay."""
    nudged = draw.take([0] * (1 + len(changes)))
    nudged.entries[len(draw.entries) :, 1] += _NUDGE * changes.ravel()
    values = _unbounded(nudged, columns)
    return (values[1:] - values[0]) / _NUDGE


def _unbounded(draws: Draws, columns: Columns) -> np.ndarray:
    draws.scalars[:, [SCALARS.index("curve_low"), SCALARS.index("curve_high")]] = -1e30, 1e30
    return np.asarray(predict.predictor(Trace.of(draws), columns, np.arange(len(draws))))


def prior_deviations(draw: Draws, priors: Priors) -> np.ndarray:
    """Of its coefficients."""
    variances = [np.empty(0)]
    for order, step, *rest in draw.parts.astype(int):
        shapes = [catalogue()[shape].basis.variances for shape in rest[3 : 3 + order]]
        variances.append(priors.scales[step] * reduce(np.kron, shapes[::-1]))
    own = np.concatenate(variances)
    return np.sqrt(np.append(np.full(len(draw.coefficients) - len(own), priors.fixed_variance), own))
