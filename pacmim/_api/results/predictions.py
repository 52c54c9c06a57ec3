"""Predictions for single rows."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..._base.arguments import between, one_of, seed_of, switch, whole
from ..._base.messages import Message, Term
from ..._data import Rows
from ..._results.fit import FITTED
from ..._results.predictions import optimum, simulation
from ..._results.predictions.extrapolation import warn_of_extrapolation
from ..._results.predictions.prediction import Prediction, labelled, mean_response
from ..._results.scale import Scale, read_scale
from .base import Base

_MOST_DRAWS = 1_000_000


class Predictions(Base):
    def _scale(self, which: Any, times: Any, re_form: Any, given: Any, needs_draws: bool = True) -> Scale:
        scale = read_scale(
            self._fit.data, self._fit.family, which, times, "typical" if re_form is None else re_form, given
        )
        if needs_draws and scale.re_form == "conditional":
            self._fit.require_group_draws(Term("re_form='conditional'", "re.form = NULL"))
        return scale

    def _rows(self, new: Any, linear: Any, offset: Any, weights: Any, re_form: str = "typical") -> Rows:
        rows = self._fit.data.rows(new, linear, offset, weights, own_groups=re_form == "conditional")
        if new is not None:
            warn_of_extrapolation(self._fit, rows)
        return rows

    @cached_property
    def _fitted(self) -> np.ndarray:
        return mean_response(self._fit, self._fit.data.rows(), FITTED)

    @property
    def fittedvalues(self) -> Any:
        """The mean response in the training rows, with their own groups' effects."""
        return labelled(self._fit, self._fit.data.rows(), self._fitted.copy())

    def predict(
        self,
        new: Any = None,
        *,
        linear: Any = None,
        offset: Any = None,
        which: str = "mean",
        times: Any = None,
        re_form: str | None = None,
        given: float | None = None,
        exog: Any = None,
    ) -> Any:
        """The posterior mean response (or quantile) of each row.

        Parameters
        ----------
        new : table or array, optional
            By default the training rows. A table's columns are matched by name, an array's by position.
        linear, offset : array, optional
            Those of the new rows, if the fit had them as arrays.
        which : {"mean", "linear", "zero", "positive", "sd", "survival", "risk", "rmst"}
            The mean response; the predictor; the chance of a 0, the mean if positive, or the standard deviation. For
            censored times, the chance of surviving or of failing by `times`, or the restricted mean up to them.
        times : float or list of float, optional
            Required by "survival", "risk" and "rmst".
        re_form : {"typical", "conditional", "marginal"}, optional
            Group effects at 0 (the default), each row's own, or integrated out.
        given : float, optional
            A time at which each row is known to be at risk. By default survival is from 0, or the earliest entry.
        exog : table or array, optional
            statsmodels' name for `new`.

        Returns
        -------
        Series, ndarray or DataFrame
            A Series for a table and an array for an array; a DataFrame with a column for each class, response or
            time where there are such. NaN in rows that lack a value, unless the fit imputes.

        Examples
        --------
        >>> import numpy as np, pandas as pd, pacmim
        >>> rng = np.random.default_rng(0)
        >>> table = pd.DataFrame({"dose": rng.uniform(0, 4, 300), "sex": rng.integers(0, 2, 300)})
        >>> table["y"] = np.sin(table.dose) * (1 + table.sex) + rng.normal(0, 0.05, 300)
        >>> res = pacmim.MultiIndex.from_formula("y ~ dose + sex", table).fit("map", rng=0)
        >>> res.predict({"dose": [1.5], "sex": [1]}).round(1).tolist()
        [2.0]
        """
        new, scale = _either(new, exog), self._scale(which, times, re_form, given, needs_draws=False)
        rows = self._rows(new, linear, offset, None if new is None else 1.0, scale.re_form)  # a mean needs no weights
        return labelled(self._fit, rows, mean_response(self._fit, rows, scale), scale)

    def get_prediction(
        self,
        new: Any = None,
        *,
        linear: Any = None,
        offset: Any = None,
        weights: Any = None,
        which: str = "mean",
        times: Any = None,
        re_form: str | None = None,
        given: float | None = None,
        exog: Any = None,
    ) -> Prediction:
        """Predictions with intervals for the mean and for a new observation.

        The observation is from a new group, unless `re_form` is "conditional".

        Parameters
        ----------
        new : table or array, optional
            By default the training rows. A table's columns are matched by name, an array's by position.
        linear, offset : array, optional
            Those of the new rows, if the fit had them as arrays.
        weights : array or str, optional
            The new rows' precisions or trials, for a new observation; by default the fit's column of `new`.
        which : {"mean", "linear", "zero", "positive", "sd", "survival", "risk", "rmst"}
            The mean response; the predictor; the chance of a 0, the mean if positive, or the standard deviation. For
            censored times, the chance of surviving or of failing by `times`, or the restricted mean up to them.
        times : float or list of float, optional
            Required by "survival", "risk" and "rmst".
        re_form : {"typical", "conditional", "marginal"}, optional
            Group effects at 0 (the default), each row's own, or integrated out.
        given : float, optional
            A time at which each row is known to be at risk. By default survival is from 0, or the earliest entry.
        exog : table or array, optional
            statsmodels' name for `new`.

        Returns
        -------
        Prediction
            Call its `summary_frame(alpha)`.

        Examples
        --------
        >>> import numpy as np, pandas as pd, pacmim
        >>> rng = np.random.default_rng(0)
        >>> table = pd.DataFrame({"dose": rng.uniform(0, 4, 300), "sex": rng.integers(0, 2, 300)})
        >>> table["y"] = np.sin(table.dose) * (1 + table.sex) + rng.normal(0, 0.05, 300)
        >>> res = pacmim.MultiIndex.from_formula("y ~ dose + sex", table).fit("map", rng=0)
        >>> found = res.get_prediction({"dose": [1.5], "sex": [1]}).summary_frame()
        >>> found[["obs_ci_lower", "obs_ci_upper"]].round(1).to_numpy().tolist()
        [[1.9, 2.1]]
        """
        scale = self._scale(which, times, re_form, given)
        return Prediction(
            self._fit, self._rows(_either(new, exog), linear, offset, weights, scale.re_form), tuple(scale)
        )

    def predict_draws(
        self,
        new: Any = None,
        *,
        linear: Any = None,
        offset: Any = None,
        draws: int = 100,
        rng: Any = None,
        which: str = "mean",
        times: Any = None,
        re_form: str | None = None,
        given: float | None = None,
    ) -> np.ndarray:
        """The mean response under randomly chosen draws. One of them is the estimator (4) of Steffen.

        Parameters
        ----------
        new : table or array, optional
            By default the training rows. A table's columns are matched by name, an array's by position.
        linear, offset : array, optional
            Those of the new rows, if the fit had them as arrays.
        draws : int
            How many: up to a million, and to 500 million numbers in all.
        rng : int or Generator, optional
            Chooses the draws. With one seed, or with none, every call has the same draws, so calls can be compared.
        which : {"mean", "linear", "zero", "positive", "sd", "survival", "risk", "rmst"}
            The mean response; the predictor; the chance of a 0, the mean if positive, or the standard deviation. For
            censored times, the chance of surviving or of failing by `times`, or the restricted mean up to them.
        times : float or list of float, optional
            Required by "survival", "risk" and "rmst".
        re_form : {"typical", "conditional", "marginal"}, optional
            Group effects at 0 (the default), each row's own, or integrated out.
        given : float, optional
            A time at which each row is known to be at risk. By default survival is from 0, or the earliest entry.

        Returns
        -------
        ndarray
            Draws by rows, with a last axis for classes, responses or times. They are the posterior's own draws, and
            so leave out the sampling of rows that intervals under `sample_weights` include.
        """
        fit, scale, count = self._fit, self._scale(which, times, re_form, given), whole(draws, "draws", 1, _MOST_DRAWS)
        rows = self._rows(new, linear, offset, None if new is None else 1.0, scale.re_form)
        simulation.require_room(count, len(rows.X), fit.width(scale))
        chosen = simulation.choose_draws(fit, count, np.random.default_rng(seed_of(0 if rng is None else rng)))
        return simulation.mean_draws(fit, rows, chosen, scale)

    def simulate(
        self,
        new: Any = None,
        *,
        linear: Any = None,
        offset: Any = None,
        weights: Any = None,
        draws: int = 100,
        rng: Any = None,
    ) -> np.ndarray:
        """Responses from the posterior predictive distribution.

        Each draw has new effects for the groups, which rows with one label share.

        Parameters
        ----------
        new : table or array, optional
            By default the training rows. A table's columns are matched by name, an array's by position.
        linear, offset : array, optional
            Those of the new rows, if the fit had them as arrays.
        weights : array or str, optional
            The new rows' precisions or trials, for a new observation; by default the fit's column of `new`.
        draws : int
            How many: up to a million, and to 500 million numbers in all.
        rng : int or Generator, optional
            The source of random numbers.

        Returns
        -------
        ndarray
            Draws by rows, with a last axis for several responses. Classes come as codes from 0, and times
            uncensored. A row with a frequency weight has one response.
        """
        generator, count = np.random.default_rng(seed_of(rng)), whole(draws, "draws", 1, _MOST_DRAWS)
        fit, rows = self._fit, self._rows(new, linear, offset, weights)
        simulation.require_room(count, len(rows.X), 1 if fit.family.is_categorical else fit.width())
        return simulation.simulate(fit, rows, simulation.choose_draws(fit, count, generator), generator)

    def optimize(
        self,
        at: Any = None,
        alpha: float = 0.05,
        *,
        bounds: Any = None,
        maximize: bool = True,
        support: str = "near",
        top: int = 1,
    ) -> pd.DataFrame:
        """The settings of the variables with the best predicted mean, among those that the data support.

        The mean is a typical group's, and at an offset of 0 unless the offset is made of the variables. It is the
        prediction there. Its interval allows for the setting having been chosen as the best, and so reaches further
        on the unfavourable side.

        Parameters
        ----------
        at : dict, optional
            Variables to hold, each at one value.
        alpha : float
            Intervals have probability 1 - alpha.
        bounds : dict, optional
            The least and the greatest value of some free variables, as in `{"cement": (None, 300)}`.
        maximize : bool
            False for the lowest mean.
        support : {"near", "rows", "box"}
            Settings no farther from a row than 95% of the distinct rows are from their nearest neighbours; observed
            settings only; or anything within the variables' ranges.
        top : int
            How many settings to give. Unless they are observed ones, they are at least 0.25 apart.

        Returns
        -------
        DataFrame
            Best first: every variable, `mean`, `mean_se`, `mean_ci_lower`, `mean_ci_upper`, and the `distance` to the
            nearest row in standard deviations of the free variables, where another level of a factor counts as 1.
            Each class or response has its own rows, under the key `outcome`.

        Examples
        --------
        >>> import numpy as np, pandas as pd, pacmim
        >>> rng = np.random.default_rng(0)
        >>> table = pd.DataFrame({"dose": rng.uniform(0, 4, 300), "sex": rng.integers(0, 2, 300)})
        >>> table["y"] = np.sin(table.dose * np.pi / 4) * (1 + table.sex) + rng.normal(0, 0.05, 300)
        >>> res = pacmim.MultiIndex.from_formula("y ~ dose + sex", table).fit("map", rng=0)
        >>> res.optimize()[["dose", "sex", "mean"]].round(1).to_numpy().tolist()
        [[2.0, 1.0, 2.0]]
        """
        sign, support = 1 if switch(maximize, "maximize") else -1, one_of(support, "support", ("near", "rows", "box"))
        return optimum.optimize(
            self._fit, at, between(alpha, "alpha"), bounds, sign, support, whole(top, "top", 1, 1000)
        )


def _either(new: Any, exog: Any) -> Any:
    if new is not None and exog is not None:
        raise ValueError(Message("exog is another name for ", Term("new"), ": give one of them"))
    return exog if new is None else new
