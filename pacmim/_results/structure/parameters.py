"""The aligned weights and the linear coefficients as one vector, as statsmodels reports parameters."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from ..._base.messages import Message, Term
from ..estimates import equal_tails, with_design
from ..fit import Fit, row_blocks
from ..scale import predictor_labels
from .indices import Indices, dim_probs

_MOST_COVARIANCES = 10_000


def parameter_names(fit: Fit) -> list[str]:
    dim = int(dim_probs(fit).argmax())
    return [f"index{k + 1}:{column}" for k in range(dim) for column in fit.data.columns] + coefficient_names(fit)


def coefficient_names(fit: Fit) -> list[str]:
    """Where the predictor has several columns, each outcome's coefficients in turn."""
    columns, outcomes = fit.data.linear.encoder.columns, predictor_labels(fit.data, fit.family)
    return [f"{outcome}:{column}" for outcome in outcomes for column in columns] if outcomes else list(columns)


def coefficient_draws(fit: Fit) -> np.ndarray:
    """Draws by `coefficient_names`."""
    return np.atleast_3d(fit.posterior.linear_coef).swapaxes(1, 2).reshape(fit.size, len(coefficient_names(fit)))


class Parameters:
    def __init__(self, indices: Indices) -> None:
        self._indices, self._fit = indices, indices.fit

    @cached_property
    def params(self) -> pd.Series:
        values = np.append(self._indices.loadings, coefficient_draws(self._fit.point).mean(axis=0))
        return pd.Series(values, parameter_names(self._fit))

    @cached_property
    def _weight_draws(self) -> csr_array:
        empty = csr_array((len(self._indices.draws), 0))
        return csr_array(hstack([empty, *map(self._indices.aligned_weights, range(self._indices.dim))], format="csr"))

    def _statistic(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """A statistic of each parameter's draws, on the last axis. The linear coefficients use every draw."""
        weights = self._weight_draws.tocsc()
        linear = coefficient_draws(self._fit)
        linear = function(with_design(self._fit, linear) if linear.size else linear)
        result = np.zeros((*linear.shape[:-1], weights.shape[1]))
        used = np.flatnonzero(np.diff(weights.indptr))
        for where in row_blocks(len(used), len(self._indices.draws)):
            result[..., used[where]] = function(
                with_design(self._fit, weights[:, used[where]].toarray(), self._indices.draws)
            )
        return np.concatenate([result, linear], axis=-1)

    @cached_property
    def bse(self) -> pd.Series:
        return pd.Series(self._statistic(lambda draws: draws.std(axis=0)), self.params.index)

    @property
    def is_fixed(self) -> pd.Series:
        """Whether a parameter is the same in every draw, but for rounding."""
        return self.bse <= 1e-9 * self.params.abs()

    def conf_int(self, alpha: float) -> pd.DataFrame:
        # A weight that is nearly always 0, or 1, has a mean just outside its quantiles: the interval reaches to it.
        lower, upper = self._statistic(lambda draws: equal_tails(draws, alpha))
        return pd.DataFrame({0: np.minimum(lower, self.params), 1: np.maximum(upper, self.params)})

    def loading_intervals(self, alpha: float) -> np.ndarray:
        """(lower and upper, dim, columns)."""
        loadings = self._indices.loadings
        return self.conf_int(alpha).to_numpy()[: loadings.size].T.reshape(2, *loadings.shape)

    def cov_params(self) -> pd.DataFrame:
        labels, linear = self.params.index, coefficient_draws(self._fit)[self._indices.draws]
        if len(labels) > _MOST_COVARIANCES:
            limit = f" has a limit of {_MOST_COVARIANCES:,} parameters, not {len(labels):,}"
            raise ValueError(Message(Term("cov_params()", "vcov()"), limit))
        weights = np.unique(self._weight_draws.indices)
        used = np.append(weights, np.arange(self._indices.loadings.size, len(labels)))
        draws = np.hstack([self._weight_draws[:, weights].toarray(), linear])
        draws -= draws.mean(axis=0)
        # Correlations at the modal dimension, scaled to `bse`.
        draws *= self.bse.to_numpy()[used] / np.maximum(np.linalg.norm(draws, axis=0), 1e-300)
        covariance = np.zeros((len(labels), len(labels)))
        covariance[np.ix_(used, used)] = draws.T @ draws
        return pd.DataFrame(covariance, labels, labels)
