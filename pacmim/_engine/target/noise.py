"""The response in the core's units, and which of the core's families models it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logit

from ..._contract.inputs import Observations, Specification
from ..._core.families.binomial import Binomial
from ..._core.families.family import Family
from ..._core.families.gaussian import Gaussian
from ..._core.families.learned import Learned
from ..._core.families.negbinomial import NegativeBinomial
from ..._core.families.quantile import Quantile
from ..._core.families.student import Student
from ..._core.model.problem import Response

FAMILIES = {
    "auto": Learned,
    "gaussian": Gaussian,
    "student": Student,
    "quantile": Quantile,
    "binomial": Binomial,
    "negbinomial": NegativeBinomial,
}
_LIGHT_TAILS = 3
_MOST_TIES = 0.2  # a value with more of the rows than this would draw a mixture's narrow component on to itself


@dataclass(frozen=True)
class Noise:
    """The user's predictor is centre + scale * the core's."""

    name: str
    arguments: tuple[float, ...]
    centre: float
    scale: float = 1
    weight_scale: float = 1

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Self:
        name, n = specification.family, len(data.y)
        offset = np.zeros(1) if data.offset is None else data.offset
        if name == "binomial":
            return cls(name, (), float(logit(np.average(data.y, weights=data.weights)) - offset.mean()))
        if name == "negbinomial":
            return cls(name, (), float(np.log(data.y.mean() / np.exp(offset - offset.max()).mean()) - offset.max()))
        y, weight_scale = data.y - offset, 1.0 if data.weights is None else float(data.weights.mean())
        low, high = np.quantile(y, [0.05, 0.95])
        tame = np.clip(y, 2 * low - high, 2 * high - low) if high > low else y
        centre, scale = float(tame.mean()), float(tame.std() or data.y.std())
        arguments: tuple[float, ...] = (specification.quantile,) if name == "quantile" else ()
        if specification.lam is not None:
            name, arguments = "gaussian", (np.sqrt(n / (2 * specification.lam * weight_scale)) / scale,)
        elif name == "auto" and np.unique(y, return_counts=True)[1].max() > max(_MOST_TIES * n, 1):
            name = "gaussian"
        elif name == "auto":
            arguments = (float(np.abs(y - centre).max() / scale), columns)
        return cls(name, arguments, centre, scale, weight_scale)

    @property
    def is_continuous(self) -> bool:
        return self.name not in ("binomial", "negbinomial")

    def family(self) -> Family:
        return FAMILIES[self.name](*self.arguments)

    def beside_background(self) -> Self:
        """A background can follow single rows, which a narrow component or a variance of their own would then trap."""
        return replace(self, arguments=(self.arguments[0], 0, _LIGHT_TAILS)) if self.name == "auto" else self

    def weights(self, weights: np.ndarray | None, n: int) -> np.ndarray:
        return np.ones(n) if weights is None else weights / self.weight_scale

    def response(self, data: Observations, order: np.ndarray | None) -> Response:
        n, rows = len(data.y), slice(None) if order is None else order
        known = np.full(n, self.centre) + (0 if data.offset is None else data.offset)
        y, offset = ((data.y - known) / self.scale, np.zeros(n)) if self.is_continuous else (data.y, known)
        group = None if data.groups is None else data.groups[rows]
        return Response(y[rows], self.weights(data.weights, n)[rows], offset[rows], group)
