"""The parameters as one vector, under statsmodels' conventions."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ..._base.arguments import between
from ..._base.messages import listing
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
        return found.params / found.bse.mask(found.is_fixed)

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

        A weight that is the same in every draw, as that of an index's only column, is refused.

        Parameters
        ----------
        r_matrix : str, array or tuple
            Hypotheses such as "x = z, w = 1"; a matrix R for R params = 0; or (R, q) for R params = q.

        Returns
        -------
        statsmodels.stats.contrast.ContrastResults
            With `effect`, `sd`, `pvalue`, `conf_int()` and `summary_frame()`.
        """
        return self._as_normal(r_matrix).t_test(r_matrix, use_t=False)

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
        return self._as_normal(r_matrix).wald_test(r_matrix, use_f=False, scalar=scalar)

    def _as_normal(self, r_matrix: Any) -> Any:
        """statsmodels gives a p-value of 1 to whatever has no variance, however far it is from the hypothesis."""
        from statsmodels.base.model import LikelihoodModelResults

        found, model = self._parameters, SimpleNamespace(data=self._names_for_statsmodels())

        def normal(covariance: np.ndarray) -> Any:
            results = LikelihoodModelResults(model, found.params.to_numpy(), covariance)
            results.df_resid = np.inf
            return results

        def among(is_chosen: Any) -> Any:
            """Its `sd` is positive for the hypotheses that involve these parameters."""
            return normal(np.diag(np.asarray(is_chosen, float))).t_test(r_matrix, use_t=False)

        tested, is_scale = normal(found.cov_params().to_numpy()), found.is_fixed & (found.params != 0)
        if among(is_scale).sd.any():
            names = listing(
                [name for name in found.params.index[is_scale] if among(found.params.index == name).sd.any()]
            )
            raise ValueError(
                f"{names} is fixed by the scale of its index, so it has no variance and no test; "
                "see inclusion_probs and effects()"
            )
        if np.any((among(~found.is_fixed).sd == 0) & (among(found.is_fixed).tvalue != 0)):
            raise ValueError("a hypothesis is about weights that are 0 in every draw, and have no variance to test by")
        return tested

    def _names_for_statsmodels(self) -> SimpleNamespace:
        names = parameters.parameter_names(self._fit)
        return SimpleNamespace(param_names=names, cov_names=names)
