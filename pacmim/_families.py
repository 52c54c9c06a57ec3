"""The families that users can name, and the responses that each accepts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._base.arguments import between
from ._base.messages import listing
from ._data import Dataset

FAMILIES = ("auto", "gaussian", "student", "binomial", "negbinomial")


@dataclass(frozen=True)
class Quantile:
    """The family for regression on the `q`-th quantile of the response, with 0 < q < 1."""

    q: float = 0.5

    def __post_init__(self) -> None:
        between(self.q, "the quantile q")


def read_family(family: Any, data: Dataset) -> tuple[str, float]:
    """The engine's name for the family, and its quantile, once the response is known to suit it."""
    if not isinstance(family, Quantile) and not (isinstance(family, str) and family in FAMILIES):
        raise ValueError(f"family must be one of {listing(FAMILIES)} or a pacmim.Quantile, not {family!r}")
    response = f"the response {data.response.name!r}"
    if family == "binomial":
        trials = np.ones_like(data.y) if data.weights is None else data.weights
        if data.y.min() < 0 or data.y.max() > 1 or not _are_whole(trials) or not _are_whole(data.y * trials, 0.02):
            raise ValueError(
                f"for family='binomial', {response} must be 0 or 1, or a proportion with its trials as weights"
            )
    elif data.response.levels:
        raise ValueError(f"{response} has the classes {listing(data.response.levels)}; use family='binomial'")
    elif family == "negbinomial" and (data.y.min() < 0 or not _are_whole(data.y)):
        raise ValueError(f"for family='negbinomial', {response} must hold counts: whole numbers from 0")
    return ("quantile", float(family.q)) if isinstance(family, Quantile) else (family, 0.5)


def _are_whole(values: np.ndarray, tolerance: float = 1e-8) -> bool:
    return bool(np.abs(values - np.round(values)).max() <= tolerance)
