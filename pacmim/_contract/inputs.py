"""What the engine is given. Everything here has been checked by the caller and is in the user's units."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._core import sizes
from .._storage.pickles import public
from .design import NO_DESIGN, Design

MAX_DIM, MAX_ORDER, MAX_GROUP_TERMS = sizes.MAX_DIM, sizes.MAX_ORDER, sizes.MAX_GROUP_TERMS
MAX_LINEAR = 256
MAX_BLOCK = 256  # columns that enter an index together
MAX_SMOOTH = 4  # indices of one smooth block
MAX_GROUPINGS = 6
MAX_OUTCOMES = sizes.MAX_OUTPUTS  # unordered classes, or responses


@public()
@dataclass(frozen=True)
class Prior:
    """Settings of the default prior.

    Parameters
    ----------
    base : float
        Each further index is `base` times less likely; above 1.
    sparsity : float
        An index has more than s columns with probability (s + 1) ** -sparsity; above 0. Beside a background, a
        larger value makes each variable less likely to be in.
    straighten : bool
        Whether an index may use skewed columns on a shifted logarithmic scale.
    """

    base: float = 2.0
    sparsity: float = 1.0
    straighten: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.base, int | float | np.number) or not 1 < self.base < np.inf:
            raise ValueError(f"base must be a number above 1, not {self.base!r}")
        if not isinstance(self.sparsity, int | float | np.number) or not 0 < self.sparsity < np.inf:
            raise ValueError(f"sparsity must be a number above 0, not {self.sparsity!r}")


class Grouping(NamedTuple):
    """One of lme4's terms, at some rows."""

    codes: np.ndarray  # (n,) integers 0, 1, ...; in new rows, -1 for a level that is not known
    terms: np.ndarray  # (n, k), k <= MAX_GROUP_TERMS: what a level's effects multiply; ones for the intercept, first


class Completions(NamedTuple):
    """Several ways to fill the gaps of the incomplete rows, drawn from a model of the covariates."""

    rows: np.ndarray  # (m,) their positions, ascending
    X: np.ndarray  # (ways, m, p)
    linear: np.ndarray  # (ways, m, q)
    log_weight: np.ndarray  # (ways, m): of the density given the row's other covariates, over that which drew it


@dataclass(frozen=True)
class Observations:
    """Finite rows. The engine never writes to these arrays, and any memory order will do."""

    y: np.ndarray  # (n,), not constant, with classes as codes; (n, 2) times and events; or (n, r) responses
    X: np.ndarray  # (n, p) float64; constant columns are allowed and never selected
    blocks: np.ndarray  # (p,) integers; columns with one value (a factor's dummies) enter an index together
    linear: np.ndarray  # (n, q), q >= 0, without an intercept and of full rank beside one
    weights: np.ndarray | None = None  # (n,) positive precisions; trials for a binomial proportion
    offset: np.ndarray | None = None  # (n,)
    groupings: tuple[Grouping, ...] = ()
    freq_weights: np.ndarray | None = None  # (n,) whole numbers from 1
    sample_weights: np.ndarray | None = None  # (n,) positive, on any scale
    completions: Completions | None = None  # X and linear hold one of them, drawn given the response too
    design: Design = NO_DESIGN
    pooled: tuple[int, ...] = ()  # columns of X that hold a factor's codes, whose levels have Gaussian effects

    @property
    def copies(self) -> np.ndarray | None:
        """The power of each row's likelihood. Sampling weights sum to Kish's effective number of rows."""
        if self.sample_weights is None:
            return self.freq_weights
        share = self.sample_weights / self.sample_weights.max()
        return share * share.sum() / (share @ share)

    @property
    def importance(self) -> np.ndarray:
        """Of each row, in a mean of the response: its weight times its copies."""
        return np.prod([np.ones(len(self.y)), *(w for w in (self.weights, self.copies) if w is not None)], axis=0)

    @property
    def mean_weight(self) -> float:
        return 1.0 if self.weights is None else float(np.average(self.weights, weights=self.copies))


class DeclaredBlock(NamedTuple):
    """Columns that act through indices of their own."""

    name: str
    columns: tuple[int, ...]  # of X, in the user's order
    weights: str  # "free", "positive" or "smooth"
    is_kept: bool = False


@dataclass(frozen=True)
class Specification:
    """The model, apart from the data."""

    family: str = "auto"  # a key of `family.FAMILIES`
    quantile: float = 0.5
    dim: int | None = None
    max_dim: int | None = None
    basis: str = "auto"  # or "hermite", "fourier", "wavelet"
    interactions: int = MAX_ORDER
    prior: Prior = field(default_factory=Prior)
    lam: float | None = None  # fixes Gaussian noise of variance n / (2 lam); for "auto" and "gaussian" only
    indices: tuple[tuple[int, ...], ...] | None = None  # the columns of X open to each index; fixes dim
    background: bool = False  # whether the fit may have one
    keep: tuple[tuple[int, ...], ...] = ()  # for each kept variable, the columns of X that are made of it alone
    is_family_guessed: bool = False  # "auto" was asked for, and the response is numbers that look discrete
    proportional: bool = False  # no effect on a hazard may change with time
    link: str | None = None  # if not the family's usual one
    blocks: tuple[DeclaredBlock, ...] = ()

    def __post_init__(self) -> None:
        """Storage gives the blocks back as plain sequences."""
        blocks = tuple(DeclaredBlock(*each)._replace(columns=tuple(each[1])) for each in self.blocks)
        object.__setattr__(self, "blocks", blocks)


@dataclass(frozen=True)
class Schedule:
    """How long, and where, the chains run."""

    chains: int = 4
    draws: int | None = None
    warmup: int | None = None
    n_jobs: int = -1
    progress: bool = False
    checkpoint: Path | None = None  # written as the fit goes; a fit that finds its own there resumes from it
    is_seeded: bool = True  # if not, a checkpoint made from any seed will do
