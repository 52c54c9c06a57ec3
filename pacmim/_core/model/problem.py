"""All that the core is told: standardised arrays, and the prior as tables."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Columns:
    """Stored one to a row. In training, each has mean 0."""

    values: np.ndarray  # (p + skewed, n): the p columns, then the log forms of the skewed ones
    transformed_form: np.ndarray  # (p,): the row of `values` that a transformed index reads for each column
    fixed: np.ndarray  # (1 + q, n): ones, then the linear covariates
    background: np.ndarray  # (m, n): functions whose coefficients are N(0, 1)
    level: np.ndarray | None = None  # (2, n): a first fit's ranks and their square, with which noise may grow

    @property
    def transformed(self) -> np.ndarray:
        return self.values[self.transformed_form]

    def on_scale(self, is_transformed: bool) -> np.ndarray:
        return self.transformed if is_transformed else self.values[: len(self.transformed_form)]

    def take(self, rows: np.ndarray | slice) -> "Columns":
        level = None if self.level is None else self.level[:, rows]
        return Columns(
            self.values[:, rows], self.transformed_form, self.fixed[:, rows], self.background[:, rows], level
        )


@dataclass(frozen=True)
class Declared:
    """The prior of the indices of one of the user's blocks, whose columns are open to no other index."""

    weights: str  # a key of `weight_priors.KINDS`
    start: int  # it is this run of the core's blocks: single columns, or one block if the weights are smooth
    stop: int
    log_count: np.ndarray  # by the number of its indices
    log_support: np.ndarray  # (stop - start + 1,)
    scale_probs: np.ndarray  # (STEPS,): for the part that one of its indices has alone
    precisions: np.ndarray | None = None  # (levels of roughness, columns)


@dataclass(frozen=True)
class Priors:
    """The prior. A block is a run of columns that enter an index together; a role is a set of blocks open to it."""

    block_start: np.ndarray  # (blocks + 1,)
    allowed: np.ndarray  # (roles, blocks): one role for all indices, or one for each
    log_support: np.ndarray  # (roles, blocks + 1): of one set of that many blocks
    min_dim: int
    max_dim: int
    log_dim: np.ndarray  # (max_dim + 1,)
    bars_twins: bool  # two indices that are the same single column
    max_order: int
    can_transform: bool
    shape_probs: np.ndarray  # (2, shapes): for a part of one index, and for a member of an interaction
    scales: np.ndarray  # (STEPS,): the grid
    scale_probs: np.ndarray  # (STEPS,)
    fixed_variance: float  # of the intercept and of each linear coefficient
    #: With any, `allowed`, `log_support` and `log_dim` are of the other indices, and `max_dim` counts all.
    declared: tuple[Declared, ...] = ()
    base: float = 2  # these two are behind `log_dim` and `log_support`, and a background's prior needs them too
    sparsity: float = 1
    #: By block, in place of `log_support`: the chance that each index has it, if its variable is in the model.
    join_probs: np.ndarray | None = None
    #: (any, functions): the prior of a background's coefficients b has the factor exp(-|restraints b|^2 / 2).
    restraints: np.ndarray | None = None


LINE, CURVE, INTERACTION = range(3)  # the kinds of own term


@dataclass(frozen=True)
class SpikeAndSlab:
    """The prior of the background's first functions, which are some variables' own terms.

    Each variable is in with the same chance. If so, each of its terms has a size: the deviation of its coefficients.
    The first is its line, whose size is never 0. A curve may follow, and then products, each of which is absent while
    its partner is out.
    """

    first_term: np.ndarray  # (variables + 1,)
    first_function: np.ndarray  # (terms + 1,)
    kind: np.ndarray  # (terms,)
    block: np.ndarray  # (variables,)
    partner: np.ndarray  # (terms,): an earlier variable, or -1
    chances: np.ndarray  # a grid
    chance_probs: np.ndarray  # given that the kernel's variables are in
    sizes: np.ndarray  # a grid that starts with 0
    size_probs: np.ndarray  # (chances, kinds, sizes)

    @property
    def owner(self) -> np.ndarray:
        """Each term's variable."""
        return np.arange(len(self.block)).repeat(np.diff(self.first_term))


@dataclass(frozen=True)
class Response:
    """The predictor has a column, or *output*, for each row of `offset`. All outputs share the indices.

    Several responses have an output each, in which those before it are covariates: the last rows of `Columns.fixed`.
    """

    y: np.ndarray  # (n,), or (outputs, n) for several responses
    weight: np.ndarray  # (n,), times the copies
    offset: np.ndarray  # (outputs, n)
    copies: np.ndarray | None = None  # (n,): the power of each row's likelihood
    groupings: tuple[tuple[np.ndarray, np.ndarray], ...] = ()  # codes (n,), and terms (n, k) of mean square 1
    is_outlier: np.ndarray | None = None  # for learned noise, if the rows' labels are given rather than drawn
    #: (n,), for serial correlation: the steps since the row before, which are infinite where a series begins.
    gaps: np.ndarray | None = None
    carried: np.ndarray | None = None  # (k, n): what else the family reads of each row

    def take(self, rows: np.ndarray | slice) -> "Response":
        """Of a response without groups."""
        copies, is_outlier = (None if each is None else each[rows] for each in (self.copies, self.is_outlier))
        carried = None if self.carried is None else self.carried[:, rows]
        return Response(self.y[..., rows], self.weight[rows], self.offset[:, rows], copies, (), is_outlier, carried)


@dataclass(frozen=True)
class Ways:
    """What the incomplete rows may be."""

    rows: np.ndarray  # (m,)
    columns: Columns  # ways * m rows, way after way
    log_weight: np.ndarray  # (ways, m)
    first: np.ndarray  # (m,): the way that each has in the problem's own columns


@dataclass(frozen=True)
class Problem:
    columns: Columns
    priors: Priors
    response: Response
    ways: Ways | None = None
