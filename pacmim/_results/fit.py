"""A model's data with its draws, and the ways to walk through both in bounded memory."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array

from .._base.messages import Message, Term
from .._contract.clock import time_order
from .._contract.family import Family
from .._contract.inputs import Specification
from .._contract.posterior import Posterior
from .._data import Dataset, Rows
from .._storage.archive import FORMAT_VERSION, find_class, up_to_date
from .scale import MOMENTS, POPULATION, Axis, Scale

MAX_DRAWS = 4_000_000  # in all chains together
MEAN, LINEAR, FITTED = Scale(), Scale("linear"), Scale(re_form="conditional")
NEW_EFFECTS = 32  # of a new level, over which one model's prediction is averaged
_BLOCK_CELLS = 500_000
_BACKGROUND_COST = 1000
_WAYS = 16  # of filling a row's gaps, over which its likelihood is averaged


class Block(NamedTuple):
    """A few rows, and each draw's predictor there with the offset added."""

    where: slice
    rows: Rows
    predictor: np.ndarray
    unseen: tuple[np.ndarray | None, ...]  # as `Posterior` takes it


@dataclass
class Fit:
    data: Dataset
    specification: Specification
    posterior: Posterior

    includes_design: ClassVar[bool] = False  # its draws vary as the sampling of weighted rows would make them

    @cached_property
    def point(self) -> "Fit":
        """What point estimates average over: the best model after a search, and otherwise every draw."""
        return self if self.posterior.mode is None else replace(self, posterior=self.posterior.mode)

    @cached_property
    def grouped(self) -> "Fit":
        """The same model, with its pooled factors out of the predictor and among the groupings."""
        if self.posterior.through_levels is None:
            return self
        return Fit(self.data.with_levels_as_groups(), self.specification, self.posterior.with_levels_as_groups())

    @property
    def is_pooled(self) -> np.ndarray:
        """By column: whether it holds a factor's codes, which are no numbers."""
        return np.isin(np.arange(self.data.X.shape[1]), list(self.data.exog.encoder.pooled.values()))

    @cached_property
    def memory(self) -> dict[Any, Any]:
        """For what other modules compute once for each fit."""
        return {}

    @property
    def family(self) -> Family:
        return self.posterior.family

    @property
    def is_sampled(self) -> bool:
        return self.posterior.mode is None

    @property
    def size(self) -> int:
        """The number of draws."""
        return len(self.posterior.first_index) - 1

    @property
    def nobs(self) -> int:
        return self.data.units

    @cached_property
    def row_weights(self) -> np.ndarray | None:
        """How much of the population each training row stands for. A precision is no such weight."""
        trials = self.data.weights if self.family.weights_are_trials else None
        return product(trials, self.data.freq_weights, self.data.sample_weights)

    @property
    def row_cost(self) -> int:
        """Of preparing a row, in draws that could be evaluated there in the same time. A background's is a kernel."""
        return 10 + self.data.X.shape[1] // 2 + _BACKGROUND_COST * (self.posterior.in_background is not None)

    def axis(self, scale: Scale = MEAN) -> Axis | None:
        return scale.axis(self.data, self.family)

    def width(self, scale: Scale = MEAN) -> int:
        """The number of values that a row has."""
        return len(axis.labels) if (axis := self.axis(scale)) else 1

    def require_group_draws(self, what: Term) -> None:
        if not all(groups.is_drawn for groups in self.posterior.groups):
            lack = " needs draws of the group effects, which the release that stored this fit did not keep: refit it"
            raise ValueError(Message(what, lack))

    def draws(self, most: int) -> np.ndarray:
        """Evenly spaced draws, equally many from each chain."""
        chains = self.posterior.chains
        length = self.size // chains
        return (length * np.arange(chains)[:, None] + evenly(length, max(most // chains, 1))).ravel()

    def turns(self, rows: Rows) -> int:
        """The fewest draws that reach every way to fill these rows' gaps, and the spread of any new level."""
        has_new_levels = (rows.X[:, self.is_pooled] < 0).any()
        return max(1 if rows.completions is None else len(rows.completions.X), NEW_EFFECTS * int(has_new_levels))

    def some_rows(self, most: int) -> np.ndarray:
        """A fixed random choice of training rows, smaller where rows are very wide."""
        n, p = self.data.X.shape
        count = min(most, max(100, 2_000_000 // max(p, 1)))
        rows = np.arange(n) if n <= count else np.sort(np.random.default_rng(0).choice(n, count, replace=False))
        return rows if self.data.design.time is None else np.sort(time_order(self.data.design)[rows])

    def typical_rows(self, most: int) -> np.ndarray:
        """`some_rows`; with weights, rows in proportion to those, so that some repeat."""
        if self.row_weights is None:
            return self.some_rows(most)
        count = min(most, max(100, 2_000_000 // max(self.data.X.shape[1], 1)))
        order = np.random.default_rng(0).permutation(len(self.row_weights))
        reached = np.cumsum(self.row_weights[order])
        return np.sort(order[np.searchsorted(reached, (np.arange(count) + 0.5) / count * reached[-1])])

    def blocks(self, rows: Rows, draws: np.ndarray, re_form: str = "typical", repeats: int = 1) -> Iterator[Block]:
        """A few rows at a time: fewer, for a caller who makes `repeats` numbers of each draw and row."""
        width = len(draws) * max(repeats, self.width())
        effects = self.group_effects(draws) if re_form in ("conditional", POPULATION) else []
        if re_form == POPULATION:
            effects = [own - own.mean(axis=1, keepdims=True) for own in effects]
        for where in row_blocks(len(rows.X), max(width, rows.X.shape[1] // 4)):
            block = rows.take(where)
            predictor = self._fixed_part(block, draws)
            if block.offset is not None:
                predictor += block.offset.reshape(-1, *[1] * (predictor.ndim - 2)) * self.family.offset_shares
            for (codes, terms), own in zip(block.groupings, effects, strict=False):  # an unknown level adds nothing
                predictor += np.einsum("snk...,nk->sn...", own[:, codes], terms * (codes >= 0)[:, None])
            unseen = tuple(each.terms for each in block.groupings) if re_form == "marginal" else ()
            yield Block(where, block, predictor, unseen)

    def predictor(self, X: np.ndarray, linear: np.ndarray, draws: np.ndarray) -> np.ndarray:
        return self.posterior.predictor(X, linear, draws)

    def group_effects(self, draws: np.ndarray) -> list[np.ndarray]:
        """Of each grouping, shaped as `GroupDraws.effects`."""
        return [own.effects[draws] for own in self.posterior.groups]

    def _fixed_part(self, rows: Rows, draws: np.ndarray) -> np.ndarray:
        """The draws take turns among the ways to fill the rows' gaps."""
        predictor, gaps = self.predictor(rows.X, rows.linear, draws), rows.completions
        if gaps is not None and len(gaps.rows):
            ways = len(gaps.X)
            for way in range(min(ways, len(draws))):
                predictor[way::ways, gaps.rows] = self.predictor(gaps.X[way], gaps.linear[way], draws[way::ways])
        return predictor

    def on_scale(self, block: Block, draws: np.ndarray, scale: Scale = MEAN) -> np.ndarray:
        """Draws by rows by outcomes or times, of which there may be just one."""
        values = block.predictor
        if scale.which in MOMENTS:
            values = self.posterior.moment(scale.which, values, block.rows.X, block.rows.weights, draws, block.unseen)
        elif scale.which != "linear":
            times = np.array(scale.times, float) if scale.times else None
            values = self.posterior.response(values, draws, scale.which, times, block.unseen, block.rows, scale.given)
        return np.atleast_3d(values)

    def walk(self, rows: Rows, draws: np.ndarray, scale: Scale = MEAN) -> Iterator[tuple[slice, np.ndarray]]:
        """`on_scale`, a block at a time."""
        for block in self.blocks(rows, draws, scale.re_form, len(scale.times)):
            yield block.where, self.on_scale(block, draws, scale)

    def values(self, rows: Rows, draws: np.ndarray, scale: Scale = MEAN) -> np.ndarray:
        """`on_scale` at once, so for few rows."""
        values = np.empty((len(draws), len(rows.X), self.width(scale)))
        for where, block in self.walk(rows, draws, scale):
            values[:, where] = block
        return values

    def log_densities(self, rows: slice | np.ndarray, draws: np.ndarray, re_form: str) -> Iterator[tuple[Block, Any]]:
        """Blocks of training rows, with the log density of one copy of each, as draws by rows."""
        y = self.data.y[rows]
        for block in self.blocks(self.data.rows().take(rows), draws, re_form):
            densities = self._log_density(y[block.where], block, draws)
            if (gaps := block.rows.completions) is not None:  # the likelihood is its mean over the ways to fill them
                incomplete, total = block.rows.take(gaps.rows)._replace(completions=None), -np.inf
                for X, linear in zip(gaps.X[:_WAYS], gaps.linear[:_WAYS], strict=True):
                    parts = self.blocks(incomplete._replace(X=X, linear=linear), draws, re_form)
                    found = [self._log_density(y[block.where][gaps.rows][part.where], part, draws) for part in parts]
                    total = np.logaddexp(total, np.hstack(found))
                densities[:, gaps.rows] = total - np.log(min(len(gaps.X), _WAYS))
            yield block, densities

    def _log_density(self, y: np.ndarray, block: Block, draws: np.ndarray) -> np.ndarray:
        rows = block.rows
        return self.posterior.log_likelihood(y, block.predictor, rows.X, rows.weights, draws, block.unseen, rows)

    @cached_property
    def included(self) -> csc_array:
        """Draws by columns: 1 where the column acts, in some index or outside them."""
        acts = self.posterior.in_indices()
        if self.posterior.always_acts is not None:
            acts += csr_array(np.tile(self.posterior.always_acts, (self.size, 1)))
        if self.posterior.own_acts is not None:
            acts += self.posterior.own_acts
        if (changing := self.posterior.changing()) is not None:
            draws, columns = np.nonzero(changing[1] & (changing[0] < acts.shape[1]))
            acts += csr_array((np.ones(len(draws), np.float32), (draws, changing[0][columns])), acts.shape)
        return (acts.tocsc() > 0).astype(np.int32)

    def includes(self, columns: list[int]) -> np.ndarray:
        """For each draw, how many of the columns act."""
        starts, draws = self.included.indptr, self.included.indices
        found = [np.empty(0, dtype=int), *(draws[starts[j] : starts[j + 1]] for j in columns)]
        return np.bincount(np.concatenate(found), minlength=self.size)

    def to_payload(self) -> dict[str, Any]:
        return {
            "format": FORMAT_VERSION,
            "data": self.data.to_payload(),
            "specification": asdict(self.specification),
            "prior_kind": type(self.specification.prior).__name__,
            "posterior": self.posterior.to_payload(),
            "posterior_kind": type(self.posterior).__name__,
        }

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> "Fit":
        payload = up_to_date(payload, "MultiIndexResults")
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


def product(*factors: np.ndarray | None) -> np.ndarray | None:
    """Of those that are not None."""
    present = [factor for factor in factors if factor is not None]
    return np.prod(present, axis=0, dtype=float) if present else None
