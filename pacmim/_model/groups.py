"""Between the user's groupings and the core's, whose slopes are centred and of variance 1."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._contract.inputs import Grouping
from .._contract.posterior import GroupDraws
from .._core.model.factor import covariances


@dataclass(frozen=True)
class GroupScaling:
    levels: int
    mixing: np.ndarray  # (k, k): the core's terms are the user's @ mixing
    is_drawn: bool = True

    @classmethod
    def of(cls, grouping: Grouping) -> Self:
        terms, mixing = grouping.terms, np.eye(grouping.terms.shape[1])
        if (terms[:, 0] == 1).all():
            mixing[0, 1:] = -terms[:, 1:].mean(axis=0)
        return cls(int(grouping.codes.max()) + 1, mixing / np.sqrt(np.mean((terms @ mixing) ** 2, axis=0)))


def read_groups(scalings: list[GroupScaling], table: np.ndarray, outputs: int, as_users: bool) -> list[GroupDraws]:
    """From `Draws.groups`, with a last axis for the outputs. They are of the user's terms, or else the core's."""
    table, found = table.reshape(len(table), outputs, table.shape[1] // outputs), []
    for own in scalings:
        k, mixing = len(own.mixing), own.mixing if as_users else np.eye(len(own.mixing))
        settings, effects, table = np.split(table, np.cumsum([k * (k + 1) // 2, k * own.levels]), axis=2)
        covariance = covariances(settings.reshape(-1, settings.shape[2]), k).reshape(-1, outputs, k, k)
        effects = effects.reshape(-1, outputs, own.levels, k) @ mixing.T
        found.append(
            GroupDraws(np.moveaxis(effects, 1, -1), np.moveaxis(mixing @ covariance @ mixing.T, 1, -1), own.is_drawn)
        )
    return found
