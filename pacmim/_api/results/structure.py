"""Which columns matter, the indices and link that they form, and the groups."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ..._base.arguments import between, one_of, seed_of, whole, workers
from ..._results.structure import groups, inclusion, links, principal
from ..._results.structure.background import background_share
from ..._results.structure.importance import importance
from ..._results.structure.indices import dim_probs
from ..._results.structure.interactions import interaction_table
from ..stability import Stability, stability
from .base import Base


class Structure(Base):
    @property
    def inclusion_probs(self) -> pd.Series:
        """The probability that each column, or each declared block, is in the model."""
        return inclusion.block_inclusion(self._fit)

    def inclusion_table(self) -> pd.DataFrame:
        """How far the data have moved each column's inclusion.

        Returns
        -------
        DataFrame
            By column: `inclusion`, its `prior`, and the `bayes_factor`, which is the posterior odds over the prior
            odds. That is infinite for a column that is in every draw, and NaN for a kept one.
        """
        return inclusion.inclusion_table(self._fit)

    def joint_inclusion(self, sets: Mapping[Any, Any] | None = None, *, threshold: float = 0.9) -> pd.DataFrame:
        """The probability that any, and that all, of a set of columns are in.

        Parameters
        ----------
        sets : dict, optional
            Maps labels to names of columns or terms. By default the sets are clusters of correlated columns, each
            grown only until its probability reaches 0.95.
        threshold : float
            The absolute correlation that every pair in a cluster must reach.

        Returns
        -------
        DataFrame
            By set: its `columns`, `any` and `all`, and their Monte Carlo errors `any_mcse` and `all_mcse`.
        """
        return inclusion.joint_inclusion(self._fit, sets, between(threshold, "threshold"))

    def importance(self, by: str = "term", alpha: float = 0.05) -> pd.DataFrame:
        """The share of the predictor's variance that is lost when a term is shuffled among rows.

        Parameters
        ----------
        by : {"term", "column"}
            What is shuffled.
        alpha : float
            Intervals have probability 1 - alpha.

        Returns
        -------
        DataFrame
            Largest first: `importance`, `lower`, `upper` and `inclusion`.
        """
        return importance(self._fit, one_of(by, "by", ("term", "column")), alpha)

    def interaction_table(self, variables: Any = None, alpha: float = 0.05) -> pd.DataFrame:
        """How much each pair of variables interacts.

        The measure is the variance of the pair's second-order accumulated local effect over the predictor's. It is 0
        if the predictor is additive in them, and rests on no rows that are unlike the data.

        Parameters
        ----------
        variables : list of str, optional
            Up to 100; by default the 15 most probable.
        alpha : float
            Intervals have probability 1 - alpha.

        Returns
        -------
        DataFrame
            Largest first: `first` and `second`, in the model's order, `importance`, `lower` and `upper`.

        Examples
        --------
        >>> import numpy as np, pandas as pd, pacmim
        >>> rng = np.random.default_rng(0)
        >>> table = pd.DataFrame({"dose": rng.uniform(0, 4, 300), "sex": rng.integers(0, 2, 300)})
        >>> table["y"] = np.sin(table.dose) * (1 + table.sex) + rng.normal(0, 0.05, 300)
        >>> res = pacmim.MultiIndex.from_formula("y ~ dose + sex", table).fit("map", rng=0)
        >>> res.interaction_table().round(1).iloc[0, :3].to_dict()
        {'first': 'dose', 'second': 'sex', 'importance': 0.1}
        """
        return interaction_table(self._fit, variables, between(alpha, "alpha"))

    def principal_directions(self, count: int = 2, alpha: float = 0.05) -> pd.DataFrame:
        """The directions in which the predictor changes most, per standard deviation of each numeric variable.

        They depend on the fitted function alone, so they can be reported where single indices cannot. Linear
        covariates are held, and have weight 0. A skewed variable is read on a log scale if it acts more evenly there.

        Parameters
        ----------
        count : int
            How many, if there are so many variables.
        alpha : float
            Intervals have probability 1 - alpha.

        Returns
        -------
        DataFrame
            `direction` (1, 2, ...), its `share` of the squared slope, `variable`, and the weight's `estimate`, `se`,
            `lower` and `upper`.
        """
        return principal.principal_directions(self._fit, whole(count, "count", 1, 100), between(alpha, "alpha"))

    def stability(self, subsamples: int = 50, *, fraction: float = 0.5, rng: Any = None, n_jobs: int = -1) -> Stability:
        """Search again on subsamples of the rows, or of the groups if there are any.

        Parameters
        ----------
        subsamples : int
            How many.
        fraction : float
            The share of the rows or groups in each.
        rng : int or Generator, optional
            The source of random numbers.
        n_jobs : int
            Workers, as joblib counts them.

        Returns
        -------
        Stability
            The shares of the subsamples that choose each column and each number of indices.
        """
        count, share = whole(subsamples, "subsamples", 1, 100_000), between(fraction, "fraction")
        return stability(self._fit, count, share, seed_of(rng), workers(n_jobs))

    @property
    def background_share(self) -> float:
        """The smooth background's share of the predictor's variance; 0 in a fit without one."""
        return background_share(self._fit)

    @property
    def dim(self) -> int:
        """The most probable number of indices; beside a background, the number of strong ones."""
        return int(self.dim_probs.argmax())

    @property
    def dim_probs(self) -> pd.Series:
        """The probability of each number of indices."""
        return dim_probs(self._fit)

    @property
    def loadings(self) -> pd.DataFrame:
        """Weights per standard deviation of each column, in indices of variance 1, by falling contribution.

        Beside a background they are those that best describe the whole predictor.
        """
        return self._indices.frame(self._weighed_indices.loadings.copy())

    @property
    def directions(self) -> pd.DataFrame:
        """The loadings in the columns' own units, each index of length 1."""
        return self._indices.frame(self._weighed_indices.directions)

    @property
    def index_table(self) -> pd.DataFrame:
        """For each index: `contribution`, `agreement` among draws, and whether it is `unstable` or on a `log_scale`."""
        return self._indices.table

    def transform(self, new: Any = None) -> Any:
        """The index values, which have mean 0 and variance 1 in the training rows.

        Parameters
        ----------
        new : table or array, optional
            By default the training rows.

        Returns
        -------
        DataFrame or ndarray
            Rows by indices.
        """
        rows = self._fit.data.rows(new, exog_only=new is not None)
        return rows.wrap(rows.averaged(lambda X, _: self._indices.values(X)), self._indices.names)

    def credible_radius(self, alpha: float = 0.05) -> float:
        """How well the space of the indices is known.

        Parameters
        ----------
        alpha : float
            The share of the draws that may lie outside.

        Returns
        -------
        float
            The angle, in degrees, within which the span of a draw's index values lies of the estimate's.
        """
        return self._indices.credible_radius(alpha)

    def link_curve(self, index: int | str = 1, alpha: float = 0.05, *, points: int = 50) -> pd.DataFrame:
        """The link along one index, on the predictor's scale, with what a background adds along it.

        Parameters
        ----------
        index : int or str
            The index's number, counted from 1, or its name.
        alpha : float
            Intervals have probability 1 - alpha.
        points : int
            Even steps over the index's range.

        Returns
        -------
        DataFrame
            `value`, `link`, `lower` and `upper`, after `outcome` if the predictor has several columns.
        """
        return links.curve(self._indices, links.position(self._indices, index), alpha, whole(points, "points", 2, 1000))

    def partial_residuals(self, index: int | str = 1) -> pd.DataFrame:
        """The training rows about the link's curve.

        Parameters
        ----------
        index : int or str
            The index's number, counted from 1, or its name.

        Returns
        -------
        DataFrame
            Each row's `value` of the index, and its working `residual` added to the curve there; after `outcome` if
            the predictor has several columns.
        """
        return links.partial_residuals(self._indices, links.position(self._indices, index))

    def link_surface(
        self, first: int | str = 1, second: int | str = 2, alpha: float = 0.05, *, points: int = 30
    ) -> pd.DataFrame:
        """The link on a grid of two indices.

        Parameters
        ----------
        first, second : int or str
            The indices' numbers, counted from 1, or their names.
        alpha : float
            Intervals have probability 1 - alpha.
        points : int
            Even steps along each.

        Returns
        -------
        DataFrame
            The two indices, `link`, `lower` and `upper`, which are NaN where the pair has no data; after `outcome` if
            the predictor has several columns.
        """
        pair = [links.position(self._indices, index) for index in (first, second)]
        return links.surface(self._indices, pair, alpha, whole(points, "points", 2, 200))

    @property
    def scale(self) -> Any:
        """The noise's variance, averaged over rows; for several responses a Series, and 1 where there is no noise."""
        return groups.noise_variance(self._fit)

    @property
    def variance_probs(self) -> pd.Series:
        """The probability that the noise's variance changes with each column."""
        return pd.Series(self._fit.point.posterior.variance_probs, self._fit.data.columns, copy=True)

    @property
    def resid_corr(self) -> pd.DataFrame | None:
        """The correlations of several responses' noise, as responses by responses; None for one response."""
        return groups.residual_correlation(self._fit)

    @property
    def random_effects(self) -> Any:
        """The first grouping's intercepts, with a column for each of the predictor's if it has several; or None."""
        return groups.random_intercepts(self._fit)

    def ranef(self, alpha: float = 0.05) -> pd.DataFrame:
        """The effects of every group, on the predictor's scale.

        Parameters
        ----------
        alpha : float
            Intervals have probability 1 - alpha.

        Returns
        -------
        DataFrame
            `group`, `level`, `term` ("Intercept" or a variable), `estimate`, `se`, `lower` and `upper`; after
            `outcome` if the predictor has several columns.
        """
        return groups.ranef(self._fit, between(alpha, "alpha"))

    def variance_components(self, alpha: float = 0.05) -> pd.DataFrame:
        """The standard deviations and correlations of the group effects, and the noise's standard deviation.

        Parameters
        ----------
        alpha : float
            Intervals have probability 1 - alpha.

        Returns
        -------
        DataFrame
            `group`, `term`, `estimate`, `se`, `lower` and `upper`; after `outcome` if the predictor has several
            columns. Terms read "sd(Intercept)", "sd(Days)" and "cor(Intercept, Days)". A response that is the
            predictor plus noise has a last row, with the group "Residual" and the term "sd".
        """
        return groups.variance_components(self._fit, between(alpha, "alpha"))
