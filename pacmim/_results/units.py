"""The units that were sampled independently: clusters, or else rows, within any strata."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri, stdtrit

from .._base.messages import Message, Term, listing
from .._data import Dataset

_MOST_POOLS, _FEWEST_POOLS = 1000, 2  # in all, and in a stratum


@dataclass(frozen=True)
class Units:
    """Very many units are pooled at random within their strata, which costs a variance little and biases it not."""

    pool: np.ndarray  # by row
    sizes: np.ndarray  # by pool: its units
    stratum: np.ndarray  # by pool
    freedom: float  # the degrees of freedom of a variance between units

    @classmethod
    def of(cls, data: Dataset, weights: np.ndarray | None) -> Self | None:
        """None if the rows are independent and in no strata. `weights` say how much each row stands for."""
        if not has_units(data):
            return None
        unit, stratum = numbered_units(data)
        counts = np.bincount(stratum)
        pools = np.clip(counts * _MOST_POOLS // len(stratum), np.minimum(counts, _FEWEST_POOLS), counts)
        order = np.lexsort((np.random.default_rng(0).random(len(stratum)), stratum)).argsort()
        pool = (pools.cumsum() - pools)[stratum] + order % pools[stratum]
        totals = np.bincount(unit, weights)
        evenness = totals.mean() ** 2 / np.mean(totals**2)  # a few large units are worth fewer
        freedom = max(evenness * (len(stratum) - len(counts)), 1)
        return cls(pool[unit], np.bincount(pool), np.repeat(np.arange(len(counts)), pools), float(freedom))

    def __len__(self) -> int:
        return len(self.sizes)

    def totals(self, values: np.ndarray, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        """By pool, of values that have a first axis over these rows."""
        return _sums(self.pool[rows], len(self), values)

    def centred(self, totals: np.ndarray) -> np.ndarray:
        """Deviations from their strata's means, whose squares add up to an unbiased variance of the grand total."""
        share, scale = self._centring()
        return scale * (totals - share * _sums(self.stratum, self.stratum[-1] + 1, totals)[self.stratum])

    def multipliers(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Pools by so many draws. A sum of totals times these has the variance that `centred` gives."""
        share, scale = self._centring()
        normal = scale * rng.standard_normal((len(self), count))
        return normal - _sums(self.stratum, self.stratum[-1] + 1, share * normal)[self.stratum]

    def _centring(self) -> tuple[np.ndarray, np.ndarray]:
        """A stratum that a subset has left with one unit is not centred, which errs on the wide side."""
        share = self.sizes / np.bincount(self.stratum, self.sizes)[self.stratum] % 1
        return share[:, None], (1 - np.bincount(self.stratum, share**2)[self.stratum, None]) ** -0.5

    def holding(self, codes: np.ndarray) -> np.ndarray:
        """For each level of a grouping, the pool that holds all its rows, or else -1."""
        pools = np.empty(codes.max() + 1, int)
        pools[codes] = self.pool
        return np.where(np.bincount(codes, pools[codes] != self.pool) > 0, -1, pools)

    def as_student(self, deviations: np.ndarray) -> np.ndarray:
        """Draws about 0, along the first axis, stretched by rank as normal quantiles are to Student's."""
        places = (np.arange(len(deviations)) + 0.5) / len(deviations) + 1e-7  # never exactly a half
        stretched = deviations * (stdtrit(self.freedom, places) / ndtri(places))[deviations.argsort(0).argsort(0)]
        return np.asarray(stretched - stretched.mean(axis=0))


def _sums(codes: np.ndarray, count: int, values: np.ndarray) -> np.ndarray:
    return np.asarray(csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))), (count, len(codes))) @ values)


def has_units(data: Dataset) -> bool:
    return data.design.cluster is not None or data.design.sample_strata is not None


def numbered_units(data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Each row's unit, and each unit's stratum. A cluster's label holds only within its stratum."""
    n, cluster, strata = len(data.y), data.design.cluster, data.design.sample_strata
    within = np.arange(n) if cluster is None else cluster.values.astype(int)
    stratum = np.zeros(n, int) if strata is None else strata.values.astype(int)
    _, first, unit = np.unique(stratum * n + within, return_index=True, return_inverse=True)
    return unit, stratum[first]


def check_units(data: Dataset) -> None:
    cluster, strata = data.design.cluster, data.design.sample_strata
    if not has_units(data):
        return
    if cluster is None and data.freq_weights is not None:
        raise ValueError(
            Message(Term("sample_strata"), " takes each row to be sampled once, so it cannot go with freq_weights")
        )
    if not len(lonely := np.flatnonzero(np.bincount(numbered_units(data)[1]) < 2)):
        return
    if strata is None:
        raise ValueError(f"the column {cluster and cluster.name!r} has just one cluster; intervals need at least two")
    unit = "row" if cluster is None else f"cluster of {cluster.name!r}"
    raise ValueError(
        f"the column {strata.name!r} has strata with just one {unit}: {listing([strata.levels[k] for k in lonely])}. "
        "A variance needs two: merge each with a like stratum or, for a subgroup, fit all rows and use by"
    )
