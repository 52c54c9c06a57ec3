"""The aligned weights and the linear coefficients as one vector, as statsmodels reports parameters."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from ..fit import equal_tails, row_blocks
from .indices import Indices

_MOST_COVARIANCES = 10_000


class Parameters:
    def __init__(self, indices: Indices) -> None:
        self._indices, self._fit = indices, indices.fit

    @cached_property
    def params(self) -> pd.Series:
        data = self._fit.data
        labels = [f"{index}:{column}" for index in self._indices.names for column in data.columns]
        labels += data.linear.encoder.columns
        return pd.Series(np.append(self._indices.loadings, self._fit.point.posterior.linear_coef.mean(axis=0)), labels)

    @cached_property
    def _weight_draws(self) -> csr_array:
        empty = csr_array((len(self._indices.draws), 0))
        return csr_array(hstack([empty, *map(self._indices.aligned_weights, range(self._indices.dim))], format="csr"))

    def _statistic(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """A statistic of each parameter's draws, on the last axis. The linear coefficients use every draw."""
        weights = self._weight_draws.tocsc()
        linear = function(self._fit.posterior.linear_coef)
        result = np.zeros((*linear.shape[:-1], weights.shape[1]))
        used = np.flatnonzero(np.diff(weights.indptr))
        for where in row_blocks(len(used), len(self._indices.draws)):
            result[..., used[where]] = function(weights[:, used[where]].toarray())
        return np.concatenate([result, linear], axis=-1)

    @property
    def bse(self) -> pd.Series:
        return pd.Series(self._statistic(lambda draws: draws.std(axis=0)), self.params.index)

    def conf_int(self, alpha: float) -> pd.DataFrame:
        # A weight that is nearly always 0, or 1, has a mean just outside its quantiles: the interval reaches to it.
        lower, upper = self._statistic(lambda draws: equal_tails(draws, alpha))
        return pd.DataFrame({0: np.minimum(lower, self.params), 1: np.maximum(upper, self.params)})

    def loading_intervals(self, alpha: float) -> np.ndarray:
        """(lower and upper, dim, columns)."""
        loadings = self._indices.loadings
        return self.conf_int(alpha).to_numpy()[: loadings.size].T.reshape(2, *loadings.shape)

    def cov_params(self) -> pd.DataFrame:
        labels, linear = self.params.index, self._fit.posterior.linear_coef[self._indices.draws]
        if len(labels) > _MOST_COVARIANCES:
            raise ValueError(f"cov_params() has a limit of {_MOST_COVARIANCES:,} parameters, not {len(labels):,}")
        weights = np.unique(self._weight_draws.indices)
        used = np.append(weights, np.arange(self._indices.loadings.size, len(labels)))
        draws = np.hstack([self._weight_draws[:, weights].toarray(), linear])
        draws -= draws.mean(axis=0)
        # Correlations at the modal dimension, scaled to `bse`.
        draws *= self.bse.to_numpy()[used] / np.maximum(np.linalg.norm(draws, axis=0), 1e-300)
        covariance = np.zeros((len(labels), len(labels)))
        covariance[np.ix_(used, used)] = draws.T @ draws
        return pd.DataFrame(covariance, labels, labels)
