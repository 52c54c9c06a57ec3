"""Draws as plain tables. One draw is also the whole state of a chain's model."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

SCALARS = (
    *("dim", "size", "parts", "terms"),  # how many rows the draw has in each of the ragged tables
    *("noise", "log_evidence", "log_risk", "group_sd", "curve_low", "curve_high"),
)
RAGGED = ("indices", "entries", "parts", "coefficients")


@dataclass(frozen=True)
class Draws:
    """All float64 and two-dimensional."""

    scalars: np.ndarray  # a row for each draw: SCALARS
    family: np.ndarray  # a row for each draw: the family's parameters
    indices: np.ndarray  # size, is_transformed, inverse_sd, low, high
    entries: np.ndarray  # column, weight
    parts: np.ndarray  # order, step, three members, three shapes
    coefficients: np.ndarray  # a column for each output
    background: np.ndarray  # a row for each draw: the coefficients of its functions, output after output
    groups: np.ndarray  # the same: each grouping's settings and effects, as `model.factor` holds them

    def __len__(self) -> int:
        return len(self.scalars)

    def scalar(self, name: str) -> np.ndarray:
        return self.scalars[:, SCALARS.index(name)]

    @cached_property
    def starts(self) -> np.ndarray:
        """(draws + 1, 4): where each draw begins in the ragged tables."""
        counts = self.scalars[:, : len(RAGGED)].astype(np.int64)
        return np.vstack([np.zeros(len(RAGGED), np.int64), counts.cumsum(axis=0)])

    def take(self, chosen: np.ndarray | Sequence[int]) -> Self:
        chosen = np.arange(len(self))[chosen]
        ragged = []
        for name, starts in zip(RAGGED, self.starts.T, strict=True):
            counts = starts[chosen + 1] - starts[chosen]
            rows = np.repeat(starts[chosen] - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
            ragged.append(getattr(self, name)[rows])
        return type(self)(
            self.scalars[chosen],
            self.family[chosen],
            **dict(zip(RAGGED, ragged, strict=True)),
            background=self.background[chosen],
            groups=self.groups[chosen],
        )

    def tables(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def join(cls, pieces: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(piece, field.name) for piece in pieces]) for field in fields(cls)))
