"""The strong indices as the first search found them. The background is built around their sum."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._core import predict
from .._core.bases.shapes import catalogue
from .._core.draws import SCALARS, Draws
from .._core.model.problem import Columns
from .._core.trace import Trace

_UNBOUNDED = 1e30
_KNOTS = 9


@dataclass(frozen=True)
class PlugIn:
    parts: Draws  # a draw for each part of the link, with all other coefficients 0
    knots: np.ndarray  # rising values of their sum; only one, and so no level, if there are several outputs
    ranks: np.ndarray  # of those among the training rows, from -1 to 1

    @classmethod
    def of(cls, model: Draws, columns: Columns) -> Self:
        shapes = model.parts[:, 5:].astype(int)
        sizes = [np.prod([catalogue()[shape].basis.terms for shape in row if shape >= 0]) for row in shapes]
        owner = np.repeat(np.arange(-1, len(sizes)), [len(columns.fixed), *sizes])
        parts = replace(model, groups=model.groups[:, :0]).take(np.zeros(len(sizes), dtype=int))
        parts.coefficients[:] *= (owner == np.arange(len(sizes))[:, None]).reshape(-1, 1)
        parts.scalars[:, [SCALARS.index("curve_low"), SCALARS.index("curve_high")]] = -_UNBOUNDED, _UNBOUNDED
        total = np.sort(_values(parts, columns).sum(axis=0))
        knots = np.unique(np.quantile(total, np.linspace(0, 1, _KNOTS if model.coefficients.shape[1] == 1 else 1)))
        ranks = (np.searchsorted(total, knots) + np.searchsorted(total, knots, "right")) / len(total) - 1
        return cls(parts, knots, ranks)

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> Self:
        return cls(Draws(**payload["parts"]), payload["knots"], payload["ranks"])

    def on(self, kept: np.ndarray, sample: Columns) -> Self:
        """With the other columns of each index replaced by their regression on these."""
        parts, entries = self.parts, [np.empty((0, 2))]
        indices, scalars = parts.indices.copy(), parts.scalars.copy()
        for index, own in zip(indices, np.split(parts.entries, indices[:, 0].astype(int).cumsum()), strict=False):
            values, weights = sample.on_scale(index[1] > 0), np.zeros(len(sample.transformed_form))
            weights[own[:, 0].astype(int)] = own[:, 1]
            others = np.where(np.isin(np.arange(len(weights)), kept), 0, weights)
            weights -= others
            weights[kept] += np.linalg.lstsq(values[kept].T, others @ values, rcond=1e-4)[0]
            used = np.flatnonzero(weights) if weights.any() else [0]
            entries.append(np.column_stack([used, weights[used]]))
            index[0] = len(used)
        scalars[:, SCALARS.index("size")] = indices[:, 0].reshape(len(parts), self.dim).sum(axis=1)
        return replace(self, parts=replace(parts, scalars=scalars, indices=indices, entries=np.vstack(entries)))

    @property
    def dim(self) -> int:
        return int(self.parts.scalar("dim").max(initial=0))

    def values(self, columns: Columns) -> np.ndarray:
        """By rows: each output of each part."""
        return _values(self.parts, columns)

    def level(self, values: np.ndarray) -> np.ndarray:
        """The rank of their sum, and its square: Legendre's polynomials, with about mean 0 and variance 1."""
        rank = np.interp(values.sum(axis=0), self.knots, self.ranks)
        return np.array([3**0.5 * rank, 5**0.5 * (1.5 * rank**2 - 0.5)]) * (len(self.knots) > 1)


def _values(parts: Draws, columns: Columns) -> np.ndarray:
    return predict.predictor(Trace.of(parts), columns, np.arange(len(parts))).reshape(
        len(parts) * parts.coefficients.shape[1], columns.fixed.shape[1]
    )
