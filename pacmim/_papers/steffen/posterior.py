"""Draws of (W, M, beta) as a Posterior that results can read."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from ..._contract.family import FAMILIES
from ..._contract.posterior import LinkPart, Posterior
from ..._core.published.links import Links
from .chains import Chain, Draw
from .prior import SteffenPrior
from .problem import Problem, Units
from .tables import make_links


@dataclass
class SteffenPosterior(Posterior):
    prior: SteffenPrior
    units: Units
    W: csr_array  # (sum of dim, p); these five are in the paper's units
    coefficients: np.ndarray  # draw after draw
    risk: np.ndarray  # (S,): R_n
    index_mean: np.ndarray  # (sum of dim,)
    index_sd: np.ndarray
    column_mean: np.ndarray
    column_sd: np.ndarray
    trace: dict[str, np.ndarray]  # with "level", "terms" and "lam"; "noise" is the draw's own residual SD
    max_dim: int
    generators: list[dict[str, Any]]  # the state of each chain's, after its last draw

    def __post_init__(self) -> None:
        self.chains, p = len(self.generators), len(self.column_sd)
        self.family = FAMILIES["gaussian"]()  # its loss is the square
        self.first_index = np.append(0, np.cumsum(self.trace["dim"]))
        self._first_term = np.append(0, np.cumsum(self.trace["terms"]))
        per_sd = diags_array(self.column_sd / self.units.x_scale)
        self.weights = csr_array(diags_array(1 / self.index_sd) @ self.W @ per_sd)
        self.transformed, self.skewed = np.zeros(len(self.index_sd), bool), np.zeros(p, bool)
        self.linear_coef, self.variance_probs = np.empty((len(self.trace["dim"]), 0)), np.zeros(p)

    @classmethod
    def of(cls, problem: Problem, chains: list[Chain]) -> Self:
        draws, units = [draw for chain in chains for draw in chain.draws], problem.units
        W = csr_array(vstack([draw.W for draw in draws]))
        risk = np.maximum([draw.risk for draw in draws], np.finfo(float).tiny)
        trace = {
            "dim": np.array([draw.W.shape[0] for draw in draws]),
            "size": np.array([draw.W.nnz for draw in draws]),
            "level": np.array([draw.level for draw in draws]),
            "terms": np.array([len(draw.beta) for draw in draws]),
            "lam": np.full(len(draws), problem.lam / units.y_scale**2),
            "noise": units.y_scale * np.sqrt(risk),
            "log_evidence": np.array([draw.log_density(problem) for draw in draws]),
            "log_risk": np.log(risk) + 2 * np.log(units.y_scale),
        }
        mean, sd = problem.X.mean(axis=0), problem.X.std(axis=0)
        return cls(
            problem.prior,
            units,
            W,
            np.concatenate([draw.beta for draw in draws]),
            risk,
            np.concatenate([draw.index_mean for draw in draws]),
            np.concatenate([draw.index_sd for draw in draws]),
            units.x_shift + units.x_scale * mean,
            np.where(np.ptp(problem.X, axis=0) > 0, units.x_scale * sd, 1),
            trace,
            problem.dims[-1],
            [chain.generator for chain in chains],
        )

    def to_chains(self) -> list[Chain]:
        """The inverse of `of`."""
        draws = []
        for s, (level, risk) in enumerate(zip(self.trace["level"], self.risk, strict=True)):
            own = self._indices_of(s)
            draws.append(
                Draw(self.W[own], level, self._coefficients_of(s), risk, self.index_mean[own], self.index_sd[own])
            )
        length = len(draws) // self.chains
        return [Chain(draws[k * length : (k + 1) * length], state) for k, state in enumerate(self.generators)]

    def _indices_of(self, draw: int) -> slice:
        return slice(*self.first_index[draw : draw + 2])

    def _coefficients_of(self, draw: int) -> np.ndarray:
        return self.coefficients[slice(*self._first_term[draw : draw + 2])]

    @cached_property
    def _links(self) -> Links:
        return make_links(self.prior)

    def _evaluate(self, draw: int, Z: np.ndarray) -> np.ndarray:
        link = self._links.evaluate(np.ascontiguousarray(Z), self.trace["level"][draw], self._coefficients_of(draw))
        return self.units.y_shift + self.units.y_scale * link

    def features(self, X: np.ndarray, transformed: bool = False) -> np.ndarray:
        return (X - self.column_mean) / self.column_sd

    def link(self, draw: int, Z: np.ndarray) -> np.ndarray:
        own = self._indices_of(draw)
        return self._evaluate(draw, self.index_mean[own] + self.index_sd[own] * Z)

    def parts(self, draw: int) -> list[LinkPart]:
        dim, level, terms = (int(self.trace[name][draw]) for name in ("dim", "level", "terms"))
        if self.prior.link == "pursuit":
            return [LinkPart((k,), ("fourier",), level) for k in range(dim)]
        return [LinkPart(tuple(range(dim)), (self.prior.link,) * dim, terms)]

    def predictor(self, X: np.ndarray, linear: np.ndarray, draws: np.ndarray) -> np.ndarray:
        columns, values = np.ascontiguousarray(self.units.x(X).T), np.empty((len(draws), len(X)))
        for row, draw in enumerate(draws):
            values[row] = self._evaluate(draw, (self.W[self._indices_of(draw)] @ columns).T)
        return values

    def _parameters(self, draws: np.ndarray) -> np.ndarray:
        return self.trace["noise"][draws, None]

    def to_payload(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__} | {
            "prior": asdict(self.prior),
            "units": asdict(self.units),
            "W": [self.W.data, self.W.indices, self.W.indptr],
            "mode": None if self.mode is None else self.mode.to_payload(),
        }

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> Self:
        fields = {name: payload[name] for name in cls.__dataclass_fields__}
        fields["prior"], fields["units"] = SteffenPrior(**payload["prior"]), Units(**payload["units"])
        fields["W"] = csr_array(tuple(payload["W"]), shape=(len(payload["index_sd"]), len(payload["column_sd"])))
        posterior = cls(**fields)
        posterior.mode = None if payload["mode"] is None else cls.from_payload(payload["mode"])
        return posterior
