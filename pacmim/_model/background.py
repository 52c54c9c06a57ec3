"""The background as a fixed set of functions, which the core integrates out."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.linalg import cholesky, eigh, solve_triangular

from .._core.model.problem import Columns, Priors, SpikeAndSlab
from .._core.sizes import MAX_BACKGROUND
from .cross_level import CrossLevel
from .kernel import Kernel, limits_of
from .own_terms import Doubts, OwnTerms
from .plug_in import PlugIn
from .priors import limit_shapes
from .steps import Steps

_LEAST_INFORMATION = 0.2  # that the rows have on a function that is kept, over the prior's
_MOST_FUNCTIONS, _MOST_CELLS = 500, 20_000_000
_LEADING_INFORMATION, _LEADING = 10, (24, 160)
_LEADING_CELLS = 3_200_000  # past this every move would wait on memory
_MOST_ROWS = 12_000  # on which the eigenfunctions are found
_WAVES = 8
_RESTRAINT = 0.1  # the prior standard deviation of the own terms' slope on the plug-in fit
_ROWS_AT_A_TIME = 1024


@dataclass(frozen=True)
class Background:
    """The variables' own terms; and, if there is a kernel, its leading eigenfunctions on the training rows and waves.

    The waves carry the variance that the eigenfunctions leave out, of which the rows say next to nothing. So they are
    hidden from the likelihood, and their coefficients are drawn from the prior.
    """

    kernel: Kernel
    plug_in: PlugIn
    need: np.ndarray  # by the core's columns: the probability that the fit needs it
    limits: np.ndarray  # (2, columns): past these a column is held
    centres: np.ndarray  # (columns, points) of the joint function
    mixing: np.ndarray  # eigenfunctions by the centres' correlations and the additive functions
    overlap: np.ndarray  # of the functions with a constant and with the plug-in fit's parts, which is taken out
    frequencies: np.ndarray  # (waves, columns)
    leading: int  # so many eigenfunctions would hold an index back, were a chain not to integrate them out
    spent: float = 0  # degrees of freedom, on the settings
    outliers: np.ndarray | None = None  # the training rows that learned noise holds to be such
    prior_need: float = 1 / 3
    needed: np.ndarray | None = None  # joint draws of `need`; without them the columns count as independent
    own: OwnTerms | None = None  # of the variables that the kernel lacks; their functions come first
    #: The plug-in fit without the variables that the kernel lacks, so that nothing else reads those.
    reduced: PlugIn | None = None
    cross_level: CrossLevel | None = None  # of the kernel's columns; these functions follow the own terms
    steps: Steps | None = None  # and these follow those
    restraints: np.ndarray | None = None  # this and the next are as in `Priors`
    join_probs: np.ndarray | None = None  # without them the indices keep their columns
    #: In log prior, of each index past the plug-in fit's number. Without it they keep that number, and their scales.
    index_cost: float | None = None
    most_terms: int | None = None  # of a shape; without it they keep their shapes

    @classmethod
    def of(
        cls,
        kernel: Kernel,
        plug_in: PlugIn,
        columns: Columns,
        some: np.ndarray,
        precision: np.ndarray,
        doubts: Doubts | None = None,
        cross_level: CrossLevel | None = None,
        steps: Steps | None = None,
    ) -> Self:
        """From the training rows, `some` of which become centres. With `doubts` there are own terms."""
        whole, sample = columns, columns.take(some)
        reduced = plug_in.on(kernel.columns, sample) if len(kernel.columns) < len(columns.transformed_form) else None
        points = kernel.points(columns)
        limits, centres = limits_of(points), np.unique(points[:, some], axis=1)
        root = cholesky(kernel.correlation(centres, centres) + 1e-8 * np.eye(centres.shape[1]), lower=True)
        root /= np.sqrt(kernel.joint)
        rows = len(precision)
        if rows > _MOST_ROWS:
            most = np.sort(np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False))
            columns, points, precision = columns.take(most), points[:, most], precision[most] * rows / _MOST_ROWS
        parts = (reduced or plug_in).values(columns)
        weight, gram = np.exp(kernel.growth @ plug_in.level(parts)) * np.sqrt(precision), 0.0
        for where in _chunks(columns):
            joint = solve_triangular(root, kernel.correlation(centres, points[:, where]), lower=True)
            functions = np.vstack([joint, kernel.additive(points[:, where])]) * weight[where]
            gram = gram + functions @ functions.T
        information, axes = eigh(gram, driver="evd")
        count = min(np.sum(information > _LEAST_INFORMATION), _MOST_FUNCTIONS, _MOST_CELLS // rows)
        mixing = axes[:, : -max(count, 1) - 1 : -1].copy()
        mixing[: len(root)] = solve_triangular(root, mixing[: len(root)], lower=True, trans="T")
        frequencies = np.random.default_rng(0).normal(size=(_WAVES, len(points))) * 2 * np.sqrt(kernel.relevance)
        leading = min(np.sum(information > _LEADING_INFORMATION), _LEADING_CELLS // rows)
        leading = int(np.clip(leading, *_LEADING))
        need = np.ones(len(columns.transformed_form))
        raw = cls(kernel, plug_in, need, limits, centres, mixing.T, np.empty((0, 1 + len(parts))), frequencies, leading)
        raw = replace(raw, reduced=reduced)
        if doubts:
            own = OwnTerms.of(whole, some, doubts)
            raw = replace(raw, own=own, leading=leading + len(own))
        raw = replace(raw, cross_level=(cross_level and cross_level.on(kernel.columns)) or None, steps=steps)
        leading = raw.leading + min(sum(map(len, raw._added)), _LEADING[1])
        raw = replace(raw, leading=min(leading, MAX_BACKGROUND))
        values = np.hstack([raw.functions(columns.take(where)) for where in _chunks(columns)])
        overlap = _regression(values, parts, precision)
        # What the waves stand for averages out over the rows, though so few of them would not.
        overlap[raw.seen :] = np.outer(values[raw.seen :] @ precision / precision.sum(), np.eye(1 + len(parts))[0])
        return replace(raw, overlap=overlap)

    @classmethod
    def without_kernel(
        cls, plug_in: PlugIn, columns: Columns, some: np.ndarray, precision: np.ndarray, own: OwnTerms
    ) -> Self:
        """Only own terms. Taking the plug-in fit out of them would bring in variables that are out, so the prior
        restrains their sum from following it."""
        sample, nothing = columns.take(some), np.empty((0, 0))
        slopes = _regression(values := own.values(sample), plug_in.values(sample), precision[some]).T[1:]
        kernel = Kernel(np.empty(0, int), False, np.empty(0), 0, np.empty(0), 0, np.zeros(2))
        need, means = np.ones(len(columns.transformed_form)), values.mean(axis=1, keepdims=True)
        bare = cls(kernel, plug_in, need, nothing, nothing, nothing, means, nothing, len(own))
        return replace(bare, own=own, restraints=slopes / _RESTRAINT)

    @property
    def has_kernel(self) -> bool:
        return bool(len(self.mixing))

    @property
    def own_count(self) -> int:
        return 0 if self.own is None else len(self.own)

    @property
    def seen(self) -> int:
        """The number of functions before the waves."""
        return self.own_count + sum(map(len, self._added)) + len(self.mixing)

    def most_integrated(self, rows: int) -> int:
        """So many functions a chain can afford to integrate out now and then."""
        return max(min(self.seen, MAX_BACKGROUND, _LEADING_CELLS // rows), self.leading)

    @property
    def _added(self) -> list[CrossLevel | Steps]:
        return [each for each in (self.cross_level, self.steps) if each]

    def _eigenfunctions(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Their values, and the prior variance that they leave out."""
        additive = self.kernel.additive(points)
        values = self.mixing @ np.vstack([self.kernel.correlation(self.centres, points), additive])
        return values, self.kernel.joint + np.einsum("ij,ij->j", additive, additive) - np.einsum(
            "ij,ij->j", values, values
        )

    def functions(self, columns: Columns) -> np.ndarray:
        if self.own is not None and not self.has_kernel:
            return self.own.values(columns) - self.overlap
        points = np.clip(self.kernel.points(columns).T, *self.limits).T
        parts = (self.reduced or self.plug_in).values(columns)
        values, left_out = self._eigenfunctions(points)
        angles, height = self.frequencies @ points, np.sqrt(np.maximum(left_out, 0) / _WAVES)
        own = [] if self.own is None else [self.own.values(columns)]
        values = np.vstack([*own, values, height * np.cos(angles), height * np.sin(angles)])
        values *= np.exp(self.kernel.growth @ self.plug_in.level(parts))
        if added := [each.values(columns) for each in self._added]:
            values = np.vstack([values[: self.own_count], *added, values[self.own_count :]])
        values[: len(self.overlap)] -= self.overlap[:, :1] + self.overlap[:, 1:] @ parts
        return values

    def beside(self, columns: Columns) -> Columns:
        """The training rows, with the background's functions and level."""
        values = np.hstack([self.functions(columns.take(where)) for where in _chunks(columns)])
        values[self.seen :] = 0
        return replace(columns, background=values, level=self.plug_in.level(self.plug_in.values(columns)))

    def index_priors(self, priors: Priors) -> Priors:
        """The indices' prior, beside this background."""
        priors = replace(priors, restraints=self.restraints)
        if self.join_probs is not None:
            priors = replace(priors, log_support=np.zeros(priors.log_support.shape), join_probs=self.join_probs)
        if self.most_terms is not None:
            priors = limit_shapes(priors, self.most_terms)
        if self.index_cost is None:
            return replace(priors, min_dim=self.plug_in.dim, max_dim=self.plug_in.dim)
        dims = np.arange(priors.max_dim + 1)
        further = np.maximum(dims - self.plug_in.dim, 0)
        return replace(priors, log_dim=-np.log(priors.base) * dims - self.index_cost * further)

    def combined(self, columns: Columns, coefficients: np.ndarray) -> np.ndarray:
        """The background for each row of coefficients."""
        return np.hstack([coefficients @ self.functions(columns.take(where)) for where in _chunks(columns)])

    def to_payload(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> Self:
        own, reduced, cross_level, steps = map(payload.get, ("own", "reduced", "cross_level", "steps"))
        parts: dict[str, Any] = {
            "kernel": Kernel(**payload["kernel"]),
            "plug_in": PlugIn.from_payload(payload["plug_in"]),
            "reduced": reduced and PlugIn.from_payload(reduced),
            "own": own and OwnTerms(**own | {"prior": SpikeAndSlab(**own["prior"])}),
            "cross_level": cross_level and CrossLevel(**cross_level),
            "steps": steps and Steps(**steps),
        }
        return cls(**payload | parts)


def _regression(values: np.ndarray, parts: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """For each row of `values`: its intercept, and its slopes on the `parts`."""
    known, root = np.vstack([np.ones(len(precision)), parts]), np.sqrt(precision)
    return np.linalg.lstsq((known * root).T, (values * root).T, rcond=1e-8)[0].T


def _chunks(columns: Columns) -> list[slice]:
    return [slice(start, start + _ROWS_AT_A_TIME) for start in range(0, columns.fixed.shape[1] or 1, _ROWS_AT_A_TIME)]
