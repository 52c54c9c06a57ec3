"""All that lies between the user's table and the core's problem. A fit keeps it, to read its draws and to go on."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from .._contract.clock import noise_gaps
from .._contract.family import FAMILIES, Family
from .._contract.inputs import Grouping, Observations, Specification
from .._contract.posterior import Posterior
from .._core.model.problem import Columns, Priors, Problem, Response, Ways
from .background import Background
from .groups import GroupScaling
from .kept import Kept
from .pooled import Pooled
from .scaling import Scaling

_DWARFED = 0.01  # the share of the response's variance that the linear terms leave


@dataclass(frozen=True)
class Frame:
    scaling: Scaling
    family: Family
    groupings: list[GroupScaling]
    kept: Kept | None = None
    background: Background | None = None
    #: Where the linear terms dwarf all else: their least squares fit on the fixed columns, taken as known.
    known: np.ndarray | None = None
    is_serial: bool = False
    pooled: tuple[Pooled, ...] = ()  # they are the last of the groupings

    @classmethod
    def of(cls, data: Observations, specification: Specification, kept: Kept | None) -> Self:
        linear = data.linear if kept is None else kept.beside(data.X, data.linear)
        y, straightens = data.y.reshape(len(data.y), -1)[:, 0], specification.prior.straighten
        scaling = Scaling.of(data.X, data.blocks, linear, straightens, specification.blocks, data.pooled, y)
        kind, fixed = FAMILIES[specification.family], scaling.fixed(linear)
        known = _dwarfing_fit(data, fixed) if kind.is_continuous and data.completions is None else None
        family = kind.of(_with_known(data, fixed, known), specification, int(scaling.block_start[-1]))
        pooled = tuple(Pooled.of(data.X, column) for column in data.pooled)
        groupings = [GroupScaling.of(grouping) for grouping in _groupings(data, pooled)]
        return cls(scaling, family, groupings, kept, known=known, is_serial=data.design.time is not None, pooled=pooled)

    def beside(self, background: Background | None) -> Self:
        if background is None:
            return self
        return replace(self, family=self.family.beside_background(), background=background)

    def columns(self, X: np.ndarray, linear: np.ndarray, earlier: np.ndarray) -> Columns:
        """The core's form of some rows, where `earlier` has all responses but the last."""
        columns = self.scaling.columns(X, linear if self.kept is None else self.kept.beside(X, linear))
        return replace(columns, fixed=np.vstack([columns.fixed, earlier])) if len(earlier) else columns

    def problem(self, data: Observations, priors: Priors) -> Problem:
        """Without the background."""
        n, copies = len(data.y), self.family.powers(data)
        linear = data.linear if self.kept is None else self.kept.beside(data.X, data.linear)
        data = _with_known(data, self.scaling.fixed(linear), self.known)
        y, offset = self.family.in_core_units(data.y, np.zeros(n) if data.offset is None else data.offset)
        weight, earlier = (
            self.family.weights(data.weights, n) * (1 if copies is None else copies),
            np.atleast_2d(y)[:-1],
        )
        pairs = zip(_groupings(data, self.pooled), self.groupings, strict=True)
        response = Response(
            y, weight, offset, copies, tuple((codes, terms @ own.mixing) for (codes, terms), own in pairs)
        )
        if self.is_serial:
            response = replace(response, gaps=noise_gaps(data.design)[0])
        response = replace(response, carried=self.family.carried(data))
        return Problem(self.columns(data.X, data.linear, earlier), priors, response, self._ways(data, earlier))

    def _ways(self, data: Observations, earlier: np.ndarray) -> Ways | None:
        if data.completions is None:
            return None
        rows, X, linear, log_weight = data.completions
        first = (np.abs(X - data.X[rows]).sum(axis=2) + np.abs(linear - data.linear[rows]).sum(axis=2)).argmin(axis=0)
        flat = (table.reshape(log_weight.size, table.shape[2]) for table in (X, linear))
        return Ways(rows, self.columns(next(flat), next(flat), np.tile(earlier[:, rows], len(X))), log_weight, first)

    def to_payload(self) -> dict[str, Any]:
        return {
            "scaling": asdict(self.scaling),
            "noise": self.family.to_payload(),
            "known": self.known,
            "is_serial": self.is_serial,
            "groupings": [asdict(own) for own in self.groupings],
            "pooled": [asdict(own) for own in self.pooled],
            "kept": self.kept and self.kept.to_payload(),
            "background": self.background and self.background.to_payload(),
        }

    @classmethod
    def from_payload(cls, payload: dict[str, Any], read: Callable[[dict[str, Any]], Posterior]) -> Self:
        kept = payload["kept"]
        return cls(
            Scaling(**payload["scaling"]),
            Family.from_payload(payload["noise"]),
            [GroupScaling(**own) for own in payload["groupings"]],
            kept and Kept(kept["columns"], [read(own) for own in kept["propensities"]], kept["is_used"]),
            payload["background"] and Background.from_payload(payload["background"]),
            payload["known"],
            is_serial=payload.get("is_serial", False),
            pooled=tuple(Pooled(**own) for own in payload.get("pooled", ())),
        )


def _groupings(data: Observations, pooled: tuple[Pooled, ...]) -> list[Grouping]:
    return [*data.groupings, *(own.grouping(data.X) for own in pooled)]


def _dwarfing_fit(data: Observations, fixed: np.ndarray) -> np.ndarray | None:
    """Otherwise the prior's scales, and the floor under the noise, would follow what the indices never see."""
    if data.y.ndim > 1:
        return None
    y = data.y if data.offset is None else data.y - data.offset
    coefficients = fixed @ (y - y.mean()) / len(y)  # the fixed columns are orthonormal
    return coefficients if 1e-20 * y.var() < np.var(y - coefficients @ fixed) < _DWARFED * y.var() else None


def _with_known(data: Observations, fixed: np.ndarray, known: np.ndarray | None) -> Observations:
    return data if known is None else replace(data, offset=known @ fixed + (0 if data.offset is None else data.offset))
