"""What `keep` adds to the linear terms: the kept columns, and their fitted dependence on the other columns.

Shrinkage leaves part of each confounder unfitted, and a treatment's coefficient picks that up. Its propensity, as one
more unshrunk term, takes it back (Hahn, Murray and Carvalho, 2020).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from .._contract.design import Design
from .._contract.inputs import Observations, Specification
from .._contract.posterior import Posterior

_APART = 1e-3  # the least of a term's spread that the terms before it must leave unexplained
_USUAL_COEFFICIENT = 0.3  # of a propensity that matters, in the core's units
_FEWEST_DRAWS = 10
_ONLY = np.zeros(1, dtype=int)


@dataclass(frozen=True)
class Kept:
    columns: np.ndarray  # of X
    propensities: list[Posterior]  # of one draw each
    is_used: np.ndarray  # for the columns and then the propensities: those that add something

    @classmethod
    def of(
        cls, data: Observations, specification: Specification, best: Callable[[Observations, Specification], Posterior]
    ) -> Self:
        """`best` searches for one model."""
        columns, propensities = np.concatenate([[], *specification.keep]).astype(int), []
        blocks = [list(each.columns) for each in specification.blocks if each.is_kept]
        others = np.where(np.isin(np.arange(data.X.shape[1]), np.concatenate([columns, *blocks])), 0, data.X)
        # A block's columns move together in its overall effect, so its propensity is that of their sum.
        subjects = [*data.X.T[columns], *(data.X[:, own] @ _inverse_sd(data.X[:, own]) for own in blocks)]
        is_selected = specification.dim != 0 and specification.indices is None and np.ptp(others, axis=0).any()
        for values in (each for each in subjects if is_selected and np.ptp(each)):
            is_binary = len(np.unique(values)) == 2
            rows = Observations((values - values.min()) / np.ptp(values), others, data.blocks, data.linear)
            rows = replace(rows, freq_weights=data.freq_weights, sample_weights=data.sample_weights, pooled=data.pooled)
            # Taken for independent, a smooth series would be fitted whole by a rough function of the date.
            rows = replace(rows, design=Design(time=data.design.time, series=data.design.series))
            propensities.append(best(rows, Specification("binomial" if is_binary else "gaussian")))
        every = cls(columns, propensities, np.ones(len(columns) + len(propensities), dtype=bool))
        return replace(every, is_used=_adds_something(every.beside(data.X, data.linear))[data.linear.shape[1] :])

    def beside(self, X: np.ndarray, linear: np.ndarray) -> np.ndarray:
        """All the linear terms of some rows."""
        fitted = [own.response(own.predictor(X, linear, _ONLY), _ONLY)[0] for own in self.propensities]
        return np.hstack([linear, np.column_stack([X[:, self.columns], *fitted])[:, self.is_used]])

    def through_propensity(self, coefficients: np.ndarray, acts: csr_array) -> np.ndarray:
        """By column that a propensity reads: the probability that it acts itself, or else that the propensity matters.

        `coefficients` is (draws, the terms that are used, outputs), for terms of variance 1; `acts`, (draws, p).
        """
        used = [own for own, is_in in zip(self.propensities, self.is_used[len(self.columns) :], strict=True) if is_in]
        chances = np.zeros(acts.shape[1])
        for own, draws in zip(used[::-1], np.moveaxis(coefficients, 1, 0)[::-1], strict=False):
            for j in np.unique(own.weights.indices):
                is_out = acts[:, [j]].toarray()[:, 0] == 0
                matters = _matters(draws[is_out] if is_out.sum() >= _FEWEST_DRAWS else draws)
                chances[j] = max(chances[j], 1 - is_out.mean() * (1 - matters))
        return chances

    def to_payload(self) -> dict[str, Any]:
        return vars(self) | {"propensities": [own.to_payload() for own in self.propensities]}


def _matters(coefficients: np.ndarray) -> float:
    """From draws by outputs, by Savage and Dickey's ratio."""
    variance = coefficients.var(axis=0) + 1e-12
    share = 1 / (1 + variance / _USUAL_COEFFICIENT**2)
    return max(float(expit((np.log(1 - share) + share * coefficients.mean(axis=0) ** 2 / variance).sum() / 2)), 0.01)


def _inverse_sd(X: np.ndarray) -> np.ndarray:
    return 1 / np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)


def _adds_something(terms: np.ndarray) -> np.ndarray:
    basis, is_new = np.full((len(terms), 1), len(terms) ** -0.5), np.zeros(terms.shape[1], dtype=bool)
    for j, term in enumerate(terms.T - terms.mean(axis=0)[:, None]):
        rest = term - basis @ (term @ basis)
        is_new[j] = np.linalg.norm(rest) > _APART * np.linalg.norm(term) > 1e-9 * np.linalg.norm(terms[:, j]) * _APART
        if is_new[j]:
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
    return is_new
