"""The core's draws, seen in the user's units."""

from dataclasses import asdict
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from ..._contract.family import Family
from ..._contract.inputs import Specification
from ..._contract.posterior import GroupDraws, LinkPart, Posterior
from ..._core import predict
from ..._core.bases.shapes import catalogue
from ..._core.draws import Draws
from ..._core.model.problem import Columns
from ..._core.tape import Tape
from .background import NEED_LOG_ODDS, Background
from .laws import default_laws, prior_inclusion
from .scaling import Scaling


class IndexPosterior(Posterior):
    def __init__(
        self,
        draws: Draws,
        scaling: Scaling,
        noise: Family,
        *,
        chains: int,
        max_dim: int,
        rows: int,
        effects: np.ndarray,
        background: Background | None = None,
        continuation: dict[str, Any] | None = None,
        mode: "IndexPosterior | None" = None,
    ) -> None:
        """`effects` are the groups' mean intercepts in the core's units; `continuation` is what `extend` needs."""
        self.draws, self.scaling, self.family, self.continuation = draws, scaling, noise, continuation
        self.chains, self.max_dim, self.mode, self._rows, self.effects = chains, max_dim, mode, rows, effects
        self.background = background
        self._tape = Tape.of(draws)
        self.first_index, self.straightened = draws.starts[:, 0], draws.indices[:, 1] > 0
        self.skewed, self.column_sd = np.isin(np.arange(len(scaling.sd)), scaling.skewed), scaling.sd
        if len(effects):
            means = np.broadcast_to(effects[:, None] * noise.scale, (len(draws), len(effects), 1))
            self.groups = (GroupDraws(means, (draws.scalar("group_sd")[:, None, None] * noise.scale) ** 2, False),)
        self.trace = self._trace()
        sizes = draws.indices[:, 0].astype(int)
        values = draws.entries[:, 1] * np.repeat(draws.indices[:, 2], sizes)
        entries = values, draws.entries[:, 0].astype(int), np.append(0, sizes.cumsum())
        self.weights = csr_array(csr_array(entries, (len(sizes), scaling.mixing.shape[1])) @ scaling.mixing.T)
        self.weights.sort_indices()
        positions = draws.starts[:-1, 3:] + 1 + np.arange(len(scaling.linear_centre))
        self.linear_coef = noise.scale * draws.coefficients[positions, 0] @ scaling.linear_mixing.T
        probs = self.family.variance_probs(draws.family, scaling.mixing.shape[1])
        self.variance_probs = np.minimum((scaling.mixing != 0) @ probs, 1)
        if background is not None:
            made_of = scaling.mixing != 0
            self.in_background = made_of @ np.isin(np.arange(made_of.shape[1]), background.kernel.columns)
            self.always_acts = self.in_background
            self.need = scaling.by_user_column(background.need)

    def _trace(self) -> dict[str, np.ndarray]:
        scalar, scale = self.draws.scalar, self.family.scale
        trace = {
            "dim": scalar("dim").astype(int),
            "size": scalar("size").astype(int),
            "noise": scalar("noise") * scale * np.sqrt(self.family.weight_scale),
            "log_evidence": scalar("log_evidence") - self._rows * np.log(scale),
            "log_risk": scalar("log_risk") + 2 * np.log(scale),
        }
        if self.groups:
            trace["group_sd"] = scalar("group_sd") * scale
        return trace | self.family.traces(self.draws.family)

    def prior_inclusion(self, specification: Specification) -> np.ndarray:
        by_block = prior_inclusion(default_laws(specification, self.scaling))
        if self.background is not None:
            by_block[:] = expit(NEED_LOG_ODDS)
        return self.scaling.by_user_column(np.repeat(by_block, np.diff(self.scaling.block_start)))

    def features(self, X: np.ndarray, straightened: bool = False) -> np.ndarray:
        return self.scaling.features(X, straightened)

    def link(self, draw: int, Z: np.ndarray) -> np.ndarray:
        fixed = np.empty((1 + len(self.scaling.linear_centre), 0))  # only counted
        indices = Columns(Z.T, np.arange(Z.shape[1]), fixed, np.empty((0, len(Z))))
        return self.family.centre + self.family.scale * predict.link(self._tape, draw, indices)

    def parts(self, draw: int) -> list[LinkPart]:
        parts = []
        for order, _, *rest in self.draws.parts[slice(*self.draws.starts[draw : draw + 2, 2])].astype(int).tolist():
            shapes = [catalogue()[shape] for shape in rest[3 : 3 + order]]
            terms = int(np.prod([shape.basis.terms for shape in shapes]))
            parts.append(LinkPart(tuple(rest[:order]), tuple(shape.kind for shape in shapes), terms))
        return parts

    def predictor(self, X: np.ndarray, linear: np.ndarray, draws: np.ndarray) -> np.ndarray:
        columns = self.scaling.columns(X, linear)
        values = predict.predictor(self._tape, columns, draws)
        if self.background is not None:
            values += self.background.combined(columns, self.draws.background[draws])
        values *= self.family.scale
        values += self.family.centre
        return values

    def background_values(self, X: np.ndarray, draws: np.ndarray) -> np.ndarray:
        if self.background is None:
            return super().background_values(X, draws)
        return self.family.scale * self.background.combined(self._columns(X), self.draws.background[draws])

    def _columns(self, X: np.ndarray) -> Columns:
        return self.scaling.columns(X, np.zeros((len(X), len(self.scaling.linear_centre))))

    def _parameters(self, draws: np.ndarray) -> np.ndarray:
        return self.draws.family[draws]

    def _noise_features(self, X: np.ndarray) -> np.ndarray:
        columns, anchor = self._columns(X), self.background and self.background.anchor
        return np.vstack(
            [columns.straightened, anchor.level(anchor.values(columns)) if anchor else np.zeros((2, len(X)))]
        )

    def to_payload(self) -> dict[str, Any]:
        return {
            "draws": self.draws.tables(),
            "scaling": asdict(self.scaling),
            "noise": self.family.to_payload(),
            "chains": self.chains,
            "max_dim": self.max_dim,
            "rows": self._rows,
            "effects": self.effects,
            "background": self.background and self.background.to_payload(),
            "continuation": self.continuation,
            "mode": None if self.mode is None else self.mode.to_payload(),
        }

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> Self:
        parts: dict[str, Any] = {
            "draws": Draws(**payload["draws"]),
            "scaling": Scaling(**payload["scaling"]),
            "noise": Family.from_payload(payload["noise"]),
            "background": payload["background"] and Background.from_payload(payload["background"]),
            "mode": payload["mode"] and cls.from_payload(payload["mode"]),
        }
        return cls(**payload | parts)
