"""Variables with the encoder that makes columns of them, and the groupings whose slopes are such columns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._contract.inputs import Grouping
from .encoder import Encoder


@dataclass
class Covariates:
    """The predictors of the indices, the linear covariates, a grouping's slopes, or an offset."""

    encoder: Encoder
    values: np.ndarray  # (n, variables)
    given: np.ndarray | None = None  # the matrix, where another language has computed it for new rows

    @cached_property
    def matrix(self) -> np.ndarray:
        return self.encoder.encode(self.values) if self.given is None else self.given

    @cached_property
    def range(self) -> tuple[np.ndarray, np.ndarray]:
        """Of each column of the matrix; NaN where it has one."""
        return self.matrix.min(axis=0), self.matrix.max(axis=0)

    def observed(self, name: str) -> np.ndarray:
        return self.values[:, self.encoder.position[name]]

    def take(self, rows: np.ndarray) -> "Covariates":
        return Covariates(self.encoder, self.values[rows], None if self.given is None else self.given[rows])

    def at(self, rows: np.ndarray, settings: Mapping[str, Any]) -> np.ndarray:
        """The matrix of some rows, with the variables in `settings` at those (coded) values."""
        encoder = self.encoder
        if not (own := [name for name in settings if name in encoder.position]):
            return self.matrix[rows]
        values = self.values[rows]
        for name in own:
            values[:, encoder.position[name]] = settings[name]
        return encoder.encode(values)

    def to_payload(self) -> dict[str, Any]:
        return {"encoder": self.encoder.to_payload(), "values": self.values}

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> Self:
        return cls(Encoder.from_payload(payload["encoder"]), payload["values"])


@dataclass
class Groups:
    """One of lme4's terms."""

    name: str
    labels: tuple[Any, ...]
    codes: np.ndarray  # into the labels; in new rows, -1 without a label, and -2, -3, ... for unseen labels
    slopes: Covariates
    has_intercept: bool = True
    factors: tuple[str, ...] = ()  # the columns whose labels, joined by ":", name a group; by default `name`

    @classmethod
    def intercepts(cls, name: str, labels: tuple[Any, ...], codes: np.ndarray) -> Self:
        return cls(name, labels, codes, Covariates(Encoder(), np.empty((len(codes), 0))))

    @property
    def term_names(self) -> tuple[str, ...]:
        return ("Intercept",) * self.has_intercept + tuple(self.slopes.encoder.columns)

    @property
    def terms(self) -> np.ndarray:
        """What each row's effects multiply."""
        return self.at(np.arange(len(self.codes)), {}).terms

    def at(self, rows: np.ndarray, settings: Mapping[str, Any]) -> Grouping:
        ones = np.ones((len(rows), int(self.has_intercept)))
        return Grouping(self.codes[rows], np.hstack([ones, self.slopes.at(rows, settings)]))

    def take(self, rows: np.ndarray) -> "Groups":
        """Under the same labels."""
        return replace(self, codes=self.codes[rows], slopes=self.slopes.take(rows))

    def without_unused(self) -> "Groups":
        used, codes = np.unique(self.codes, return_inverse=True)
        return replace(self, labels=tuple(self.labels[code] for code in used), codes=codes)

    def to_payload(self) -> dict[str, Any]:
        return vars(self) | {"slopes": self.slopes.to_payload()}

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> Self:
        slopes: Any = Covariates.from_payload(payload["slopes"])
        return cls(**payload | {"slopes": slopes})
