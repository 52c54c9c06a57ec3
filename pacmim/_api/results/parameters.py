"""The parameters as one vector, under statsmodels' conventions."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ..._base.arguments import between
from ..._results.structure import parameters
from .base import Base


class Parameters(Base):
    @property
    def _parameters(self) -> parameters.Parameters:
        return parameters.Parameters(self._weighed_indices)

    @property
    def params(self) -> pd.Series:
        """The loadings, labelled "index1:x1", then the linear coefficients: "outcome:x" if outcomes have their own."""
        return self._parameters.params

    @property
    def bse(self) -> pd.Series:
        """The posterior standard deviations of `params`."""
        return self._parameters.bse

    @property
    def tvalues(self) -> pd.Series:
        """`params` over `bse`; NaN for a weight that is the same in every draw."""
        found = self._parameters
        return found.params / found.bse.where(lambda errors: errors > 1e-12 * found.params.abs())

    @property
    def pvalues(self) -> pd.Series:
        """Two-sided normal tail areas of `tvalues`. They suit coefficients; for weights see `inclusion_probs`."""
        return 2 * ndtr(-self.tvalues.abs())

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Credible intervals of `params`.

        Parameters
        ----------
        alpha : float
            Intervals have probability 1 - alpha.

        Returns
        -------
        DataFrame
            The lower and upper ends, in columns 0 and 1.
        """
        return self._parameters.conf_int(between(alpha, "alpha"))

    def cov_params(self) -> pd.DataFrame:
        """The posterior covariance of `params`, of which there may be up to 10,000.

        Returns
        -------
        DataFrame
            Parameters by parameters.
        """
        return self._parameters.cov_params()

    def t_test(self, r_matrix: Any) -> Any:
        """statsmodels' test of each linear combination of `params`, taking their posterior as normal.

        Parameters
        ----------
        r_matrix : str, array or tuple
            Hypotheses such as "x = z, w = 1"; a matrix R for R params = 0; or (R, q) for R params = q.

        Returns
        -------
        statsmodels.stats.contrast.ContrastResults
            With `effect`, `sd`, `pvalue`, `conf_int()` and `summary_frame()`.
        """
        return self._as_normal().t_test(r_matrix, use_t=False)

    def wald_test(self, r_matrix: Any, *, scalar: bool = True) -> Any:
        """statsmodels' joint test of linear combinations of `params`, taking their posterior as normal.

        Parameters
        ----------
        r_matrix : str, array or tuple
            As for `t_test`.
        scalar : bool
            Whether the statistic is a number, and not a 1 by 1 array.

        Returns
        -------
        statsmodels.stats.contrast.ContrastResults
            With the chi-squared `statistic` and its `pvalue`.
        """
        return self._as_normal().wald_test(r_matrix, use_f=False, scalar=scalar)

    def _as_normal(self) -> Any:
        from statsmodels.base.model import LikelihoodModelResults

        found = self._parameters
        model = SimpleNamespace(data=self._names_for_statsmodels())
        normal = LikelihoodModelResults(model, found.params.to_numpy(), found.cov_params().to_numpy())
        normal.df_resid = np.inf
        return normal

    def _names_for_statsmodels(self) -> SimpleNamespace:
        names = parameters.parameter_names(self._fit)
        return SimpleNamespace(param_names=names, cov_names=names)
