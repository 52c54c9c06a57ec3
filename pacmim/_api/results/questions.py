"""Averages over rows: predictions, effects and contrasts."""

from typing import Any

import numpy as np
import pandas as pd

from ..._base.arguments import between, switch, whole
from ..._results.effects import changes, grid, single_rows
from ..._results.effects.accumulated import accumulated_effects
from ..._results.effects.derivatives import MarginalEffects, marginal_effects
from ..._results.effects.lags import at_lags
from ..._results.effects.question import ask
from ..._results.effects.variables import chosen_terms, chosen_variables, quantiles
from ..._results.estimates import with_mcse
from .base import Base

MOST_POINTS = 1000


class Questions(Base):
    def average_prediction(
        self,
        at: Any = None,
        alpha: float = 0.05,
        *,
        points: int = 21,
        new: Any = None,
        by: Any = None,
        wts: Any = None,
        which: str = "mean",
        times: Any = None,
        re_form: str | None = None,
        given: float | None = None,
    ) -> pd.DataFrame:
        """The average prediction with some variables set alike in every row, and the others as observed.

        Parameters
        ----------
        at : dict or list of str, optional
            Maps variables to values or lists, which are crossed with the last changing fastest. Variables that are
            only named get their levels, their two values, or `points` even steps over their range.
        alpha : float
            Intervals have probability 1 - alpha.
        points : int
            The steps of a variable that is only named.
        new : table, optional
            Rows to average over; by default the training rows.
        by : str or list of str, optional
            Columns of the model or of `new`. Averages are taken within each observed combination.
        wts : array or str, optional
            The rows' weights in the average; by default their trials, frequency or sampling weights, never precisions.
        which : {"mean", "linear", "zero", "positive", "sd", "survival", "risk", "rmst"}
            The mean response; the predictor; the chance of a 0, the mean if positive, or the standard deviation. For
            censored times, the chance of surviving or of failing by `times`, or the restricted mean up to them.
        times : float or list of float, optional
            Required by "survival", "risk" and "rmst".
        re_form : {"typical", "conditional", "marginal"}, optional
            Group effects at 0, each row's own, or integrated out. By default the average is of the groups' population.
        given : float, optional
            A time at which each row is known to be at risk. By default survival is from 0, or the earliest entry.

        Returns
        -------
        DataFrame
            The keys (the `by` names, then `outcome` or `time` if there is one), the variables of `at`, `estimate`,
            `se`, `lower`, `upper`, and whether the setting is `supported`: within the convex hull of its numbers'
            training values.

        Examples
        --------
        >>> import numpy as np, pandas as pd, pacmim
        >>> rng = np.random.default_rng(0)
        >>> table = pd.DataFrame({"dose": rng.uniform(0, 4, 300), "sex": rng.integers(0, 2, 300)})
        >>> table["y"] = np.sin(table.dose) * (1 + table.sex) + rng.normal(0, 0.05, 300)
        >>> res = pacmim.MultiIndex.from_formula("y ~ dose + sex", table).fit("map", rng=0)
        >>> res.average_prediction({"dose": [1.5, 3]}, by="sex").estimate.round(1).tolist()
        [1.0, 0.1, 2.0, 0.3]
        """
        alpha, values = between(alpha, "alpha"), grid.read_grid(self._fit, at, whole(points, "points", 2, MOST_POINTS))
        return grid.average_prediction(ask(self._fit, new, by, wts, which, times, re_form, given), values, alpha)

    def effects(
        self,
        variables: Any = None,
        alpha: float = 0.05,
        *,
        mcse: bool = False,
        new: Any = None,
        by: Any = None,
        wts: Any = None,
        which: str = "mean",
        times: Any = None,
        re_form: str | None = None,
        given: float | None = None,
        comparison: str = "difference",
        hypothesis: str | None = None,
    ) -> pd.DataFrame:
        """The average change in the response as each variable goes from its lower quartile to its upper one.

        A factor goes from its first level to each other, and a block's columns move together. The other variables stay
        as observed. Effects are averaged over models, so a weak one is shrunk: for a study's subject, use `contrast`.

        Parameters
        ----------
        variables : str or list of str, optional
            By default all of them, or the 200 most probable.
        alpha : float
            Intervals have probability 1 - alpha.
        mcse : bool
            Whether to add a last column with the Monte Carlo error.
        new : table, optional
            Rows to average over; by default the training rows.
        by : str or list of str, optional
            Columns of the model or of `new`. Averages are taken within each observed combination.
        wts : array or str, optional
            The rows' weights in the average; by default their trials, frequency or sampling weights, never precisions.
        which : {"mean", "linear", "zero", "positive", "sd", "survival", "risk", "rmst"}
            The mean response; the predictor; the chance of a 0, the mean if positive, or the standard deviation. For
            censored times, the chance of surviving or of failing by `times`, or the restricted mean up to them.
        times : float or list of float, optional
            Required by "survival", "risk" and "rmst".
        re_form : {"typical", "conditional", "marginal"}, optional
            Group effects at 0, each row's own, or integrated out. By default the average is of the groups' population.
        given : float, optional
            A time at which each row is known to be at risk. By default survival is from 0, or the earliest entry.
        comparison : {"difference", "ratio", "odds_ratio"}
            Of the two averages, within each draw. A ratio's estimate is its posterior median.
        hypothesis : {None, "reference"}
            With "reference", each subgroup less (for ratios, over) the first, whose rows go.

        Returns
        -------
        DataFrame
            Any keys, then `variable`, `from`, `to`, `change`, `se`, `lower`, `upper` and `inclusion`. After
            `method="map"`, a variable that the search left out has a change of 0 and the interval of `contrast`.

        Examples
        --------
        >>> import numpy as np, pandas as pd, pacmim
        >>> rng = np.random.default_rng(0)
        >>> table = pd.DataFrame({"dose": rng.uniform(0, 4, 300), "sex": rng.integers(0, 2, 300)})
        >>> table["y"] = np.sin(table.dose) * (1 + table.sex) + rng.normal(0, 0.05, 300)
        >>> res = pacmim.MultiIndex.from_formula("y ~ dose + sex", table).fit("map", rng=0)
        >>> res.effects("dose", by="sex").change.round().tolist()
        [-1.0, -2.0]
        """
        fit, alpha, mcse = self._fit, between(alpha, "alpha"), switch(mcse, "mcse")
        ends, question = (
            changes.usual_ends(fit, chosen_terms(fit, variables)),
            ask(fit, new, by, wts, which, times, re_form, given),
        )
        compare = changes.read_comparison(question, comparison, hypothesis)
        return with_mcse(changes.effect_table(question, ends, alpha, compare), mcse)

    def contrast(
        self,
        a: Any,
        b: Any,
        alpha: float = 0.05,
        *,
        mcse: bool = False,
        new: Any = None,
        by: Any = None,
        wts: Any = None,
        which: str = "mean",
        times: Any = None,
        re_form: str | None = None,
        given: float | None = None,
        comparison: str = "difference",
        hypothesis: str | None = None,
        per_row: bool = False,
        lags: Any = None,
    ) -> Any:
        """The average response with variables set as in `a`, against that with them as in `b`.

        The variables that it names are not shrunk, so its interval covers an effect of any size. It warns of settings
        far outside the data.

        Parameters
        ----------
        a, b : dict
            Each maps variables to values, or to functions of their observed columns. The others stay as observed.
        alpha : float
            Intervals have probability 1 - alpha.
        mcse : bool
            Whether to add a last column with the Monte Carlo error.
        new : table, optional
            Rows to average over; by default the training rows.
        by : str or list of str, optional
            Columns of the model or of `new`. Averages are taken within each observed combination.
        wts : array or str, optional
            The rows' weights in the average; by default their trials, frequency or sampling weights, never precisions.
        which : {"mean", "linear", "zero", "positive", "sd", "survival", "risk", "rmst"}
            The mean response; the predictor; the chance of a 0, the mean if positive, or the standard deviation. For
            censored times, the chance of surviving or of failing by `times`, or the restricted mean up to them.
        times : float or list of float, optional
            Required by "survival", "risk" and "rmst".
        re_form : {"typical", "conditional", "marginal"}, optional
            Group effects at 0, each row's own, or integrated out. By default the average is of the groups' population.
        given : float, optional
            A time at which each row is known to be at risk. By default survival is from 0, or the earliest entry.
        comparison : {"difference", "ratio", "odds_ratio"}
            Of the two averages, within each draw. A ratio's estimate is its posterior median.
        hypothesis : {None, "reference"}
            With "reference", each subgroup less (for ratios, over) the first, whose rows go.
        per_row : bool
            Give each row's own contrast, in place of their average. It takes no `by`, `wts` or `hypothesis`.
        lags : pair of int, optional
            The first and last lag that `a` sets, where it names a column with lags. The others are as in `b`.

        Returns
        -------
        Series or DataFrame
            `estimate`, `se`, `lower`, `upper` and `prob_positive`, which for a ratio is the probability of being above
            1. With keys, a DataFrame that has those first. With `per_row`, a DataFrame under the rows' labels.

        Examples
        --------
        >>> import numpy as np, pandas as pd, pacmim
        >>> rng = np.random.default_rng(0)
        >>> table = pd.DataFrame({"dose": rng.uniform(0, 4, 300), "sex": rng.integers(0, 2, 300)})
        >>> table["y"] = np.sin(table.dose) * (1 + table.sex) + rng.normal(0, 0.05, 300)
        >>> res = pacmim.MultiIndex.from_formula("y ~ dose + sex", table).fit("map", rng=0)
        >>> float(res.contrast({"dose": 1.5}, {"dose": 0.5}, comparison="ratio").estimate.round(1))
        2.1
        >>> shifted = res.contrast({"dose": lambda dose: dose + 0.5}, {}, by="sex", hypothesis="reference")
        >>> shifted.sex.tolist(), shifted.prob_positive.tolist()
        ([1.0], [0.0])
        """
        a, b = at_lags(self._fit, a, b, lags)
        if switch(per_row, "per_row"):
            single_rows.refuse_averages(by=by, wts=wts, hypothesis=hypothesis)
        alpha, mcse, question = (
            between(alpha, "alpha"),
            switch(mcse, "mcse"),
            ask(self._fit, new, by, wts, which, times, re_form, given),
        )
        compare = changes.read_comparison(question, comparison, hypothesis)
        if per_row:
            return with_mcse(single_rows.row_contrasts(question, a, b, alpha, compare), mcse)
        return with_mcse(changes.contrast(question, a, b, alpha, compare, mcse), mcse)

    def contrast_draws(
        self,
        a: Any,
        b: Any,
        *,
        new: Any = None,
        by: Any = None,
        wts: Any = None,
        which: str = "mean",
        times: Any = None,
        re_form: str | None = None,
        given: float | None = None,
        comparison: str = "difference",
        hypothesis: str | None = None,
        per_row: bool = False,
        lags: Any = None,
    ) -> np.ndarray:
        """The draws whose spread and quantiles `contrast` reports.

        Parameters
        ----------
        a, b, new, by, wts, which, times, re_form, given, comparison, hypothesis, per_row, lags
            As in `contrast`.

        Returns
        -------
        ndarray
            Up to 1,000 draws, chain after chain. With keys, there is a column for each row of the table of `contrast`.
            With `per_row` it is draws by rows, with a last axis for classes, responses or times.
        """
        a, b = at_lags(self._fit, a, b, lags)
        if switch(per_row, "per_row"):
            single_rows.refuse_averages(by=by, wts=wts, hypothesis=hypothesis)
        question = ask(self._fit, new, by, wts, which, times, re_form, given)
        compare = changes.read_comparison(question, comparison, hypothesis)
        return single_rows.contrast_draws(question, a, b, compare, per_row)

    def quantiles(self, q: float, variables: Any = None) -> dict[str, float]:
        """A setting for `contrast`, with variables at one of their quantiles in the training rows.

        Parameters
        ----------
        q : float
            The quantile, between 0 and 1.
        variables : str or list of str, optional
            By default the indices' numeric ones.

        Returns
        -------
        dict
            Each variable's value.
        """
        return quantiles(self._fit, q, variables)

    def get_margeff(
        self,
        variables: Any = None,
        *,
        new: Any = None,
        by: Any = None,
        wts: Any = None,
        which: str = "mean",
        times: Any = None,
        re_form: str | None = None,
        given: float | None = None,
    ) -> MarginalEffects:
        """Average derivatives of the response.

        Parameters
        ----------
        variables : str or list of str, optional
            By default all of them, or the 200 most probable.
        new : table, optional
            Rows to average over; by default the training rows.
        by : str or list of str, optional
            Columns of the model or of `new`. Averages are taken within each observed combination.
        wts : array or str, optional
            The rows' weights in the average; by default their trials, frequency or sampling weights, never precisions.
        which : {"mean", "linear", "zero", "positive", "sd", "survival", "risk", "rmst"}
            The mean response; the predictor; the chance of a 0, the mean if positive, or the standard deviation. For
            censored times, the chance of surviving or of failing by `times`, or the restricted mean up to them.
        times : float or list of float, optional
            Required by "survival", "risk" and "rmst".
        re_form : {"typical", "conditional", "marginal"}, optional
            Group effects at 0, each row's own, or integrated out. By default the average is of the groups' population.
        given : float, optional
            A time at which each row is known to be at risk. By default survival is from 0, or the earliest entry.

        Returns
        -------
        MarginalEffects
            Call its `summary_frame(alpha)`.
        """
        names = chosen_variables(self._fit, variables)
        return marginal_effects(ask(self._fit, new, by, wts, which, times, re_form, given), names)

    def accumulated_effects(
        self, variable: str, alpha: float = 0.05, *, points: int = 21, mcse: bool = False, by: Any = None
    ) -> pd.DataFrame:
        """One variable's accumulated local effect on the mean response, centred at 0.

        Each row moves only between the neighbouring points, so correlated variables make no impossible rows.

        Parameters
        ----------
        variable : str
            Its name.
        alpha : float
            Intervals have probability 1 - alpha.
        points : int
            The most quantiles of a number at which the effect is given.
        mcse : bool
            Whether to add a last column with the Monte Carlo error.
        by : str or list of str, optional
            Columns of the model. Each observed combination has its own curve, at its own quantiles.

        Returns
        -------
        DataFrame
            Any keys, then `value`, `effect`, `lower` and `upper`.
        """
        alpha, points = between(alpha, "alpha"), whole(points, "points", 2, MOST_POINTS)
        return with_mcse(accumulated_effects(ask(self._fit, by=by), str(variable), alpha, points), mcse)
