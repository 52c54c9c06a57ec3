"""The core's draws, seen in the user's units."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from .._contract.inputs import Specification
from .._contract.posterior import BackgroundTerms, GroupDraws, LinkPart, Posterior, SerialDraws
from .._contract.unseen import spread_of
from .._core import predict
from .._core.bases.shapes import catalogue
from .._core.draws import Draws
from .._core.model.problem import Columns
from .._core.trace import Trace
from . import pooled
from .frame import Frame
from .groups import read_groups
from .priors import default_priors, prior_inclusion
from .serial import read_serial


class IndexPosterior(Posterior):
    def __init__(
        self,
        draws: Draws,
        frame: Frame,
        *,
        chains: int,
        max_dim: int,
        rows: int,
        continuation: dict[str, Any] | None = None,
        mode: "IndexPosterior | None" = None,
    ) -> None:
        """`continuation` is what `extend` needs."""
        self.draws, self.frame, self.family, self.continuation = draws, frame, frame.family, continuation
        self.chains, self.max_dim, self.mode, self._rows = chains, max_dim, mode, rows
        self._core_trace, self._outputs = Trace.of(draws), draws.coefficients.shape[1]
        self._earlier = (self._outputs - 1) * self.family.is_continuous  # responses among the core's fixed columns
        self._read_indices()
        self._read_other_columns()
        self._read_fixed_terms()
        self._own = self.family.parameters(draws.family, self._mixing)
        self.residual_covariance = self.family.residual_covariance(self._own)
        self._read_groups()
        self.trace = self._trace()
        if frame.is_serial:
            self._read_serial()

    def _read_fixed_terms(self) -> None:
        scaling, kept = self.frame.scaling, self.frame.kept
        count = len(scaling.linear_centre)
        fixed = self.draws.coefficients[self.draws.starts[:-1, 3:] + 1 + np.arange(count + self._earlier)]
        self._mixing = self.family.mixing(fixed[:, count:].mT)
        own = count - (0 if kept is None else kept.is_used.sum())
        self.linear_coef = self._in_user_units((scaling.linear_mixing[:own] @ fixed[:, :count]).mT, slice(None))
        if self.frame.known is not None:
            self.linear_coef += scaling.linear_mixing[:own] @ self.frame.known
        if kept is not None:
            acts = self.in_indices() if self.own_acts is None else self.in_indices() + self.own_acts
            self.through_propensity = kept.through_propensity(fixed[:, own:count], acts)

    def _read_indices(self) -> None:
        draws, scaling = self.draws, self.frame.scaling
        self.first_index, self.transformed = draws.starts[:, 0], draws.indices[:, 1] > 0
        self.skewed, self.column_sd = np.isin(np.arange(len(scaling.sd)), scaling.clearly_skewed), scaling.sd
        sizes = draws.indices[:, 0].astype(int)
        values = draws.entries[:, 1] * np.repeat(draws.indices[:, 2], sizes)
        entries = values, draws.entries[:, 0].astype(int), np.append(0, sizes.cumsum())
        self.weights = csr_array(csr_array(entries, (len(sizes), scaling.mixing.shape[1])) @ scaling.mixing.T)
        self.weights.sort_indices()

    def _read_other_columns(self) -> None:
        """Those that act outside the indices."""
        scaling, background, kept = self.frame.scaling, self.frame.background, self.frame.kept
        made_of, (p, columns) = scaling.mixing != 0, scaling.mixing.shape
        self.variance_probs = np.minimum(made_of @ self.family.variance_probs(self.draws.family, columns), 1)
        if background is not None:
            self.always_acts = self.in_background = made_of @ np.isin(np.arange(columns), background.kernel.columns)
            self.holds_dim = background.index_cost is None
            self.need = scaling.by_user_column(background.need)
            self.needed = None if background.needed is None else (made_of @ background.needed.T).T
            if background.steps:
                self.in_steps = made_of @ background.steps.is_read
            if background.own is not None:
                coefficients = self.draws.background.reshape(len(self.draws), self._outputs, -1)
                self.own_acts = csr_array(background.own.acting(coefficients, scaling.block_start)) @ made_of.T
                self.need[~self.in_background] = np.nan
        if kept is not None:
            self.always_acts = np.isin(np.arange(p), kept.columns) | (self.always_acts is not None and self.always_acts)

    def _read_groups(self) -> None:
        frame = self.frame
        every, count = read_groups(frame.groupings, self.draws.groups, self._outputs, True), len(frame.pooled)
        self._group_outputs = every[: len(every) - count]
        self._pooled = list(zip(frame.pooled, every[len(every) - count :], strict=True))
        self.groups = tuple(map(self._groups_in_user_units, self._group_outputs))
        if count:
            self.through_levels = np.zeros(len(frame.scaling.sd))
            for factor, drawn in self._pooled:
                self.through_levels[factor.column] = pooled.inclusion(drawn)

    def with_levels_as_groups(self) -> Self:
        other, added = copy(self), [drawn for _, drawn in self._pooled]
        other._pooled, other.through_levels, other._group_outputs = [], None, self._group_outputs + added
        other.groups = (*self.groups, *map(self._groups_in_user_units, added))
        other.mode = self.mode and self.mode.with_levels_as_groups()
        return other

    def _read_serial(self) -> None:
        """The trace's "noise" then includes the path, and the "autocorrelation" of continuous noise is of both."""
        self._path_sd, time_scale = read_serial(self.frame.groupings, self.draws)
        correlation = np.exp(-1 / time_scale[:, 0])
        if self._mixing is None:
            sd = self._path_sd[:, 0] * self.family.scale
        else:
            sd = np.sqrt(np.einsum("sc,sjc->sj", self._path_sd**2, self._mixing**2))
        if self.family.is_continuous:
            self.trace["noise"] = np.hypot(self.trace["noise"], sd)
            correlation *= (sd / self.trace["noise"]) ** 2
        self.serial = SerialDraws(sd, time_scale)
        self.trace |= {"serial_sd": sd.reshape(len(sd), -1)[:, 0], "autocorrelation": correlation}

    def _in_user_units(self, values: np.ndarray, draws: np.ndarray | slice) -> np.ndarray:
        """From draws by outputs by anything, without the centre."""
        if self._mixing is None:
            return values[:, 0] * self.family.scale
        return np.einsum("sc...,sjc->s...j", values, self._mixing[draws], optimize=True)

    def _groups_in_user_units(self, own: GroupDraws) -> GroupDraws:
        effects = self._in_user_units(np.moveaxis(own.effects, -1, 1), slice(None))
        if self._mixing is None:
            return GroupDraws(effects, own.covariance[..., 0] * self.family.scale**2, own.is_drawn)
        return GroupDraws(effects, np.einsum("sabc,sjc->sabj", own.covariance, self._mixing**2), own.is_drawn)

    def _trace(self) -> dict[str, np.ndarray]:
        """With several responses, of the first."""
        scalar, scale = self.draws.scalar, np.ravel(self.family.scale)[0]
        trace = {
            "dim": scalar("dim").astype(int),
            "size": scalar("size").astype(int),
            "noise": scalar("noise") * scale * np.sqrt(self.family.weight_scale if self.family.is_continuous else 1),
            "log_evidence": scalar("log_evidence") - self._rows * np.log(self.family.scale).sum(),
            "log_risk": scalar("log_risk") + 2 * np.log(scale),
        }
        if self.groups:
            trace["group_sd"] = np.sqrt(self.groups[0].covariance.reshape(len(self.draws), -1)[:, 0])
        return trace | self.family.traces(self._own)

    def prior_inclusion(self, specification: Specification) -> np.ndarray:
        scaling = self.frame.scaling
        by_block = prior_inclusion(default_priors(specification, scaling))
        if (background := self.frame.background) is not None:
            by_block[:] = background.prior_need
            if background.own is not None:
                by_block[background.own.prior.block] = background.own.prior_inclusion
        by_column = scaling.by_user_column(np.repeat(by_block, np.diff(scaling.block_start)))
        by_column[[factor.column for factor in self.frame.pooled]] = pooled.PRIOR_INCLUSION
        return by_column

    def features(self, X: np.ndarray, transformed: bool = False) -> np.ndarray:
        return self.frame.scaling.features(X, transformed)

    def link(self, draw: int, Z: np.ndarray) -> np.ndarray:
        fixed = np.empty((1 + len(self.frame.scaling.linear_centre) + self._earlier, 0))  # only counted
        values = predict.link(self._core_trace, draw, Columns(Z.T, np.arange(Z.shape[1]), fixed, np.empty((0, len(Z)))))
        centre = self.family.centre + (0 if self.shift is None else self.shift[draw])
        return centre + self._in_user_units(values[None], np.array([draw]))[0]

    def parts(self, draw: int) -> list[LinkPart]:
        parts = []
        for order, _, *rest in self.draws.parts[slice(*self.draws.starts[draw : draw + 2, 2])].astype(int).tolist():
            shapes = [catalogue()[shape] for shape in rest[3 : 3 + order]]
            terms = int(np.prod([shape.basis.terms for shape in shapes]))
            parts.append(LinkPart(tuple(rest[:order]), tuple(shape.kind for shape in shapes), terms))
        return parts

    def predictor(self, X: np.ndarray, linear: np.ndarray, draws: np.ndarray) -> np.ndarray:
        columns = self.frame.columns(X, linear, np.zeros((self._earlier, len(X))))
        values = predict.predictor(self._core_trace, columns, draws)
        if self.frame.background is not None:
            values += self._background(columns, draws)
        for factor, drawn in self._pooled:
            values += factor.effects(drawn, X, draws)
        values = self._in_user_units(values, draws)
        values += self.family.centre + (0 if self.frame.known is None else self.frame.known @ columns.fixed[1:])
        if self.shift is not None:
            values += self.shift[draws, None]
        return values

    def background_values(self, X: np.ndarray, draws: np.ndarray) -> np.ndarray:
        return self._in_user_units(self._background(self._without_linear(X), draws), draws)

    def background_terms(self, X: np.ndarray, draws: np.ndarray) -> BackgroundTerms:
        assert self.frame.background is not None
        seen, coefficients = self.frame.background.seen, self.draws.background[draws]
        functions, waves = np.split(
            self.frame.background.functions(self._without_linear(X)) * self.family.scale, [seen]
        )
        return BackgroundTerms(
            functions, coefficients[:, :seen], coefficients[:, seen:] @ waves, (waves**2).sum(axis=0)
        )

    def _background(self, columns: Columns, draws: np.ndarray) -> np.ndarray:
        shape = len(draws), self._outputs, columns.fixed.shape[1]
        if self.frame.background is None:
            return np.zeros(shape)
        coefficients = self.draws.background[draws].reshape(len(draws) * self._outputs, -1)
        return self.frame.background.combined(columns, coefficients).reshape(shape)

    def _without_linear(self, X: np.ndarray) -> Columns:
        scaling = self.frame.scaling
        columns = scaling.columns(X, np.zeros((len(X), len(scaling.linear_centre))))
        return replace(columns, fixed=np.pad(columns.fixed, [(0, self._earlier), (0, 0)]))

    def _parameters(self, draws: np.ndarray) -> np.ndarray:
        return self._own[draws]

    def _noise_features(self, X: np.ndarray) -> np.ndarray:
        columns, plug_in = self._without_linear(X), self.frame.background and self.frame.background.plug_in
        return np.vstack(
            [columns.transformed, plug_in.level(plug_in.values(columns)) if plug_in else np.zeros((2, len(X)))]
        )

    def _spread(self, unseen: Sequence[np.ndarray | None], draws: np.ndarray) -> np.ndarray | None:
        if self._mixing is None:
            return _joined(super()._spread(unseen, draws), self.serial and self.serial.sd[draws, None])
        by_output = spread_of([own.covariance[draws] for own in self._group_outputs], unseen)
        by_output = _joined(by_output, self.serial and self._path_sd[draws, None])
        return None if by_output is None else self._mixing[draws, None] * by_output[:, :, None]

    def to_payload(self) -> dict[str, Any]:
        return self.frame.to_payload() | {
            "draws": self.draws.tables(),
            "chains": self.chains,
            "max_dim": self.max_dim,
            "rows": self._rows,
            "continuation": self.continuation,
            "shift": self.shift,
            "residuals": self.residuals,
            "mode": None if self.mode is None else self.mode.to_payload(),
        }

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> Self:
        posterior = cls(
            Draws(**payload["draws"]),
            Frame.from_payload(payload, cls.from_payload),
            **{name: payload[name] for name in ("chains", "max_dim", "rows", "continuation")},
            mode=payload["mode"] and cls.from_payload(payload["mode"]),
        )
        posterior.shift, posterior.residuals = payload.get("shift"), payload.get("residuals")
        return posterior


def _joined(one: np.ndarray | None, other: np.ndarray | None) -> np.ndarray | None:
    """The spread of two independent effects."""
    return other if one is None else one if other is None else np.hypot(one, other)
