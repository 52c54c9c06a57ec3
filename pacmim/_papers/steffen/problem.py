"""The data and the specification as the paper's Gibbs posterior, with a refusal for what the paper does not have."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from ..._base.messages import Message, Term, warn
from ..._contract.family import FAMILIES
from ..._contract.inputs import Observations, Specification
from ..._core.published.point import Target
from ...bounds._oracle import theory_lambda
from ...bounds._prior_mass import wavelet_ball
from .prior import NAME, SteffenPrior
from .tables import PriorTables, count_levels, make_links

_DEFAULT_DIM = 2


@dataclass(frozen=True)
class Units:
    """The paper's X is (X - x_shift) / x_scale, and likewise y: the identity, unless the prior standardises."""

    x_shift: np.ndarray
    x_scale: np.ndarray
    y_shift: float
    y_scale: float

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray, standardize: bool) -> "Units":
        if not standardize:
            return cls(np.zeros(X.shape[1]), np.ones(X.shape[1]), 0.0, 1.0)
        low, high = X.min(axis=0), X.max(axis=0)
        return cls((low + high) / 2, np.where(high > low, (high - low) / 2, 1), float(y.mean()), float(y.std()))

    def x(self, X: np.ndarray) -> np.ndarray:
        return (X - self.x_shift) / self.x_scale


@dataclass(frozen=True)
class Problem:
    prior: SteffenPrior
    units: Units
    X: np.ndarray  # these three in the paper's units
    y: np.ndarray
    lam: float
    dims: range
    open_columns: np.ndarray  # (largest dim, p) bool

    @classmethod
    def of(cls, data: Observations, specification: Specification) -> "Problem":
        prior = cast(SteffenPrior, specification.prior)
        _refuse_extensions(data, specification)
        y = data.y if data.offset is None else data.y - data.offset
        units, n, varies = Units.of(data.X, y, prior.standardize), len(y), np.ptp(data.X, axis=0) > 0
        if specification.lam is not None:
            lam = specification.lam * units.y_scale**2
        elif prior.sigma is not None:
            lam = theory_lambda(n, C=prior.ball_radius - 1, sigma=prior.sigma, Gamma=prior.Gamma).value
        else:
            lam = 5.0 * n
        dims = _dims(prior, specification, n, int(varies.sum()))
        open_columns = np.tile(varies, (dims[-1], 1))
        for row, columns in enumerate(specification.indices or ()):
            open_columns[row] &= np.isin(np.arange(len(varies)), columns)
            if not open_columns[row].any():  # in a subsample
                raise ValueError(f"every column of index {row + 1} is constant")
        return cls(prior, units, units.x(data.X), (y - units.y_shift) / units.y_scale, lam, dims, open_columns)

    def warn_of_units(self) -> None:
        """The paper's prior ignores the data's units, so in others it fits badly without failing."""
        prior, remedy = (
            self.prior,
            Message("rescale, or use ", Term("SteffenPrior(standardize=True)", "steffen_prior(standardize = TRUE)")),
        )
        reach, highest = 1, prior.ball_radius
        if prior.link == "wavelet":
            reach = max(prior.shifts + 2 - 2 * prior.wavelet, 1)
            highest = wavelet_ball(self.dims[0], 0, radius=prior.ball_radius, wavelet=prior.wavelet).value
        if (largest := np.abs(self.X[:, self.open_columns.any(axis=0)]).max()) > reach * (1 + 1e-9):
            warn(
                Message(
                    f"this prior's links suit columns within [-{reach}, {reach}], and one reaches {largest:.3g}: ",
                    remedy,
                )
            )
        if np.abs(self.y).mean() > highest:
            warn(
                Message(
                    f"no link in this prior exceeds {highest:.3g}, which |y| does on average: raise radius, ", remedy
                )
            )
        if self.lam == 5 * len(self.y) and self.y.var() < 0.1:
            warn(
                Message("lam = 5 n stands for a noise variance of 0.1, which is more than that of y: set lam, ", remedy)
            )

    @cached_property
    def tables(self) -> PriorTables:
        return PriorTables.of(self.prior, len(self.y), self.dims, self.open_columns)

    def target(self) -> Target:
        return Target(self.X, self.y, make_links(self.prior), self.tables)


def _refuse_extensions(data: Observations, specification: Specification) -> None:
    used = {
        "linear": data.linear.shape[1] > 0,
        "weights": data.weights is not None,
        "groups": bool(data.groupings),
        "freq_weights": data.freq_weights is not None,
        "sample_weights": data.sample_weights is not None,
        "cluster": data.design.cluster is not None,
        "sample_strata": data.design.sample_strata is not None,
        "keep": bool(specification.keep),
        "missing": data.completions is not None,
        "family": not FAMILIES[specification.family].is_gaussian or data.y.ndim > 1,
        "basis": specification.basis != "auto",
        "interactions": specification.interactions != Specification.interactions,
    }
    for name in (name for name, is_used in used.items() if is_used):
        raise ValueError(
            Message(
                NAME, " is the published estimator, which has no ", Term(f"{name}="), "; leave it out, or the prior"
            )
        )


def _dims(prior: SteffenPrior, specification: Specification, n: int, p: int) -> range:
    fixed = specification.dim
    asked = specification.max_dim if fixed is None else fixed
    most = sum(count_levels(prior, dim, n) > 0 for dim in range(1, min(p, 64) + 1))
    if asked == 0:
        raise ValueError(Message(NAME, " has at least one index, so dim and max_dim cannot be 0"))
    largest = min(_DEFAULT_DIM, max(most, 1)) if asked is None else asked if fixed else min(asked, p)
    if largest > most:
        raise ValueError(
            Message(
                f"with {p} columns and max_terms={prior.max_terms}, this ",
                NAME,
                f" allows {most} indices, not {largest}",
            )
        )
    return range(largest if fixed else 1, largest + 1)
