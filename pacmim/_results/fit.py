"""A model's data with its draws, and the ways to walk through both in bounded memory."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array

from .._base.arguments import between
from .._base.storage import find_class
from .._contract.inputs import Specification
from .._contract.posterior import Posterior
from .._data import Dataset, Rows
from . import mixing

MAX_DRAWS = 4_000_000  # in all chains together
_BLOCK_CELLS = 500_000


@dataclass
class Fit:
    data: Dataset
    specification: Specification
    posterior: Posterior

    @cached_property
    def point(self) -> "Fit":
        """What point estimates average over: the best model after a search, and otherwise every draw."""
        return self if self.posterior.mode is None else replace(self, posterior=self.posterior.mode)

    @property
    def is_sampled(self) -> bool:
        return self.posterior.mode is None

    @property
    def has_noise_law(self) -> bool:
        """A quantile's loss is no model of the response, so such a fit cannot simulate one."""
        return self.specification.family != "quantile"

    @property
    def size(self) -> int:
        """The number of draws."""
        return len(self.posterior.first_index) - 1

    def draws(self, most: int) -> np.ndarray:
        """Evenly spaced draws, equally many from each chain."""
        chains = self.posterior.chains
        length = self.size // chains
        return (length * np.arange(chains)[:, None] + evenly(length, max(most // chains, 1))).ravel()

    def some_rows(self, most: int) -> np.ndarray:
        """A fixed random choice of training rows, smaller where rows are very wide."""
        n, p = self.data.X.shape
        count = min(most, max(100, 2_000_000 // p))
        return np.arange(n) if n <= count else np.sort(np.random.default_rng(0).choice(n, count, replace=False))

    def blocks(self, rows: Rows, draws: np.ndarray) -> Iterator[tuple[slice, Rows, np.ndarray]]:
        """A few rows at a time: where they are, the rows, and each draw's predictor there with the offset added."""
        for where in row_blocks(len(rows.X), max(len(draws), rows.X.shape[1] // 4)):
            block = rows.take(where)
            predictor = self.posterior.predictor(block.X, block.linear, draws)
            yield where, block, predictor if block.offset is None else predictor + block.offset

    def responses(self, rows: Rows, draws: np.ndarray) -> np.ndarray:
        """Draws by rows, so for few rows."""
        return np.hstack([self.posterior.response(predictor, draws) for _, _, predictor in self.blocks(rows, draws)])

    @cached_property
    def included(self) -> csc_array:
        """Draws by columns: 1 where the column acts, in some index or in the background."""
        weights, first = self.posterior.weights, self.posterior.first_index
        entries = ((weights.data != 0).astype(np.float32), weights.indices, weights.indptr[first])
        acts = csr_array(entries, shape=(self.size, weights.shape[1]), copy=True)
        if self.posterior.in_background is not None:
            acts += csr_array(np.tile(self.posterior.in_background, (self.size, 1)))
        return (acts.tocsc() > 0).astype(np.int32)

    def includes(self, columns: list[int]) -> np.ndarray:
        """For each draw, how many of the columns act."""
        starts, draws = self.included.indptr, self.included.indices
        found = [np.empty(0, dtype=int), *(draws[starts[j] : starts[j + 1]] for j in columns)]
        return np.bincount(np.concatenate(found), minlength=self.size)

    def estimate(self, compute: Callable[["Fit"], np.ndarray], alpha: float) -> dict[str, np.ndarray]:
        """The estimate, standard error, interval and Monte Carlo error of quantities that `compute` gives by draw."""
        values = compute(self)
        estimate = (values if self.is_sampled else compute(self.point)).mean(axis=0)
        lower, upper = equal_tails(values, alpha)
        return {
            "estimate": estimate,
            "se": values.std(axis=0),
            "lower": lower,
            "upper": upper,
            "mcse": self.mcse(values),
        }

    def mcse(self, values: np.ndarray) -> np.ndarray:
        """Of the mean of each column, whose rows are some of `draws`. A search has no Monte Carlo error."""
        if not self.is_sampled or len(values) == 1:
            return np.zeros(values.shape[1:])
        chains = self.posterior.chains
        return mixing.mcse(
            np.moveaxis(values.reshape(chains, len(values) // chains, *values.shape[1:]), (0, 1), (-2, -1))
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """So that predictions and effects, which hold their fit, can pass between processes."""
        return Fit.from_payload, (self.to_payload(),)

    def to_payload(self) -> dict[str, Any]:
        return {
            "data": self.data.to_payload(),
            "specification": asdict(self.specification),
            "prior_kind": type(self.specification.prior).__name__,
            "posterior": self.posterior.to_payload(),
            "posterior_kind": type(self.posterior).__name__,
        }

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> "Fit":
        specification = payload["specification"]
        prior = find_class(payload["prior_kind"])(**specification["prior"])
        return cls(
            Dataset.from_payload(payload["data"]),
            Specification(**specification | {"prior": prior}),
            find_class(payload["posterior_kind"]).from_payload(payload["posterior"]),
        )


def evenly(length: int, most: int) -> np.ndarray:
    """At most `most` evenly spaced positions below `length`."""
    return np.linspace(0, length - 1, min(length, most)).round().astype(np.intp)


def row_blocks(rows: int, width: int) -> Iterator[slice]:
    """Slices of rows, such that a block of this width stays small."""
    step = max(_BLOCK_CELLS // max(width, 1), 1)
    return (slice(start, start + step) for start in range(0, rows, step))


def equal_tails(values: np.ndarray, alpha: float) -> np.ndarray:
    """The lower and upper ends of the 1 - alpha interval of each column."""
    tail = between(alpha, "alpha") / 2
    return np.quantile(values, [tail, 1 - tail], axis=0)
