"""Scores and calibration, on rows that the fit has not seen."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..._base.arguments import between, whole
from ..._base.messages import Message, Term, warn
from ..._data.read.held_out import read_held_out
from ..._results.plots import validation
from ..._results.predictions.extrapolation import warn_of_extrapolation
from ..._results.predictions.simulation import with_weights
from ..._results.validation.bins import calibration_table
from ..._results.validation.forecast import Forecast, forecast, horizons, left_out
from ..._results.validation.scores import scores
from .predictions import Predictions

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Judging(Predictions):
    def _forecast(self, new: Any, times: Any, re_form: Any, is_whole: bool, *given: Any) -> Forecast:
        fit, times = self._fit, horizons(self._fit.data, self._fit.family, times)
        re_form = self._scale("mean", None, "marginal" if re_form is None else re_form, None).re_form
        held = read_held_out(fit.data, new, "new", re_form == "conditional", *given)
        held = held._replace(rows=with_weights(fit, held.rows))
        if fit.data.population().counts is not None and held.counts is None:
            warn(Message("the fit's rows had weights, and the new ones count alike; ", Term("wts"), " weighs them"))
        if fit.data.y.ndim == 1 and not fit.family.is_continuous:
            is_outside = (held.y < 0) | (held.y > 1) & (fit.family.is_probability and not fit.family.is_categorical)
            if is_outside.any():
                shown = f"{held.y[np.argmax(is_outside)]:g}"
                raise ValueError(f"the new response has the value {shown}, which a {fit.family.title} fit cannot have")
        warn_of_extrapolation(fit, held.rows)
        return forecast(fit, held, times, re_form, is_whole)

    def score(
        self,
        new: Any,
        *,
        times: Any = None,
        alpha: float = 0.05,
        wts: Any = None,
        re_form: str | None = None,
        linear: Any = None,
        offset: Any = None,
        weights: Any = None,
    ) -> pd.DataFrame:
        """How well the fit predicts rows that it has not seen.

        Parameters
        ----------
        new : table or tuple
            A table with the response among its columns, or a pair (y, X). Incomplete rows are left out.
        times : float or list of float, optional
            For censored times, when the risks are judged; by default at the median of the fitted rows' events.
        alpha : float
            Intervals have probability 1 - alpha.
        wts : array or str, optional
            The rows' weights: frequencies if the fit has those, and otherwise sampling weights. By default they are
            read from the column that gave the fit's.
        re_form : {"marginal", "conditional", "typical"}, optional
            Group effects integrated out, as for new groups (the default); each row's own; or at 0.
        linear, offset, weights : array, optional
            Those of the new rows, if the fit had them as arrays.

        Returns
        -------
        DataFrame
            By metric: `estimate`, `se`, `lower` and `upper`, from a bootstrap of the rows, or of their groups. Numbers
            have `rmse`, `mae`, `r2`, `log_score` (the mean log density) and `coverage90`, and counts also Poisson's
            mean `deviance`. Yes or no has `log_loss`, `brier`, `auc` and `calibration_slope`; classes `log_loss`,
            `brier` and `accuracy`; times `concordance`, `brier`, `observed_over_expected` and `calibration_slope`; and
            a quantile `pinball` and `share_below`. Several outcomes or times come with a key column.

        Examples
        --------
        >>> import numpy as np, pandas as pd, pacmim
        >>> rng = np.random.default_rng(0)
        >>> table = pd.DataFrame({"dose": rng.uniform(0, 4, 300), "sex": rng.integers(0, 2, 300)})
        >>> table["y"] = np.sin(table.dose) * (1 + table.sex) + rng.normal(0, 0.05, 300)
        >>> res = pacmim.MultiIndex.from_formula("y ~ dose + sex", table[:200]).fit("map", rng=0)
        >>> float(res.score(table[200:]).estimate["rmse"].round(2))
        0.05
        """
        alpha = between(alpha, "alpha")
        return scores(self._forecast(new, times, re_form, True, linear, offset, weights, wts), alpha)

    def calibration_table(
        self,
        new: Any = None,
        bins: int = 10,
        *,
        times: Any = None,
        alpha: float = 0.05,
        wts: Any = None,
        re_form: str | None = None,
        linear: Any = None,
        offset: Any = None,
        weights: Any = None,
    ) -> pd.DataFrame:
        """Rows in bins by their prediction, against what was observed there.

        Parameters
        ----------
        new : table or tuple, optional
            As in `score`. By default the training rows, each predicted from the others as in `loo`.
        bins : int
            How many bins of equal weight; fewer where predictions are tied.
        times, alpha, wts, re_form, linear, offset, weights
            As in `score`.

        Returns
        -------
        DataFrame
            `bin`, `n`, the mean `predicted`, and the `observed` mean with its `lower` and `upper` ends. For censored
            times both are risks, and the observed one is Kaplan and Meier's. Classes, several responses and several
            times come with a key column.
        """
        bins, alpha, given = whole(bins, "bins", 1, 1000), between(alpha, "alpha"), (linear, offset, weights, wts)
        if new is not None:
            return calibration_table(self._forecast(new, times, re_form, False, *given), bins, alpha)
        if any(each is not None for each in (*given, re_form)):
            names = Term("wts, re_form, linear, offset and weights", "wts and re.form")
            raise ValueError(Message(names, " describe new rows, so they need ", Term("new")))
        return calibration_table(left_out(self._fit, horizons(self._fit.data, self._fit.family, times)), bins, alpha)

    def plot_calibration(
        self, new: Any = None, bins: int = 10, *, times: Any = None, ax: Any = None, **keywords: Any
    ) -> "Figure":
        """The figure of `calibration_table`. A calibrated fit's points lie on the diagonal.

        Parameters
        ----------
        new, bins, times
            As in `calibration_table`.
        ax : Axes, optional
            Where to draw; several responses need one each.
        **keywords
            The other arguments of `calibration_table`.

        Returns
        -------
        Figure
        """
        table = self.calibration_table(new, bins, times=times, **keywords)
        return validation.calibration(ax, table, validation.quantity(self._fit, table), self._fit.family.is_continuous)
