"""Delayed effects."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..._base.arguments import between, switch
from ..._results.effects.changes import read_comparison
from ..._results.effects.lags import lag_effects
from ..._results.effects.question import ask
from ..._results.plots import lags as plots
from .base import Base

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Delays(Base):
    def lag_effects(
        self,
        variable: str,
        at: Any,
        reference: float,
        alpha: float = 0.05,
        *,
        cumulative: bool = False,
        new: Any = None,
        by: Any = None,
        wts: Any = None,
        which: str = "mean",
        times: Any = None,
        re_form: str | None = None,
        comparison: str = "difference",
        hypothesis: str | None = None,
    ) -> pd.DataFrame:
        """The change in the average response when one lag moves from `reference`, at which all the others stay.

        It is smooth along the lags. As in `contrast`, their total is not shrunk.

        Parameters
        ----------
        variable : str
            A column that has lags in the model.
        at : float or list of float
            The values to which a lag moves.
        reference : float
            The value that they are compared with.
        alpha : float
            Intervals have probability 1 - alpha.
        cumulative : bool
            Whether all shorter lags move too, so that the last row is of a lasting change.
        new, by, wts, which, times, re_form, comparison, hypothesis
            As in `contrast`.

        Returns
        -------
        DataFrame
            Any keys, then `at`, `lag`, `estimate`, `se`, `lower` and `upper`.

        Examples
        --------
        >>> import numpy as np, pandas as pd, pacmim
        >>> rng = np.random.default_rng(0)
        >>> table = pd.DataFrame({"day": range(300), "x": rng.normal(size=300)})
        >>> table["y"] = np.convolve(table.x, [0.5, 0.3, 0.1])[:300] + rng.normal(0, 0.1, 300)
        >>> res = pacmim.MultiIndex.from_formula("y ~ lags(x, 2)", table, time="day").fit("map", rng=0)
        >>> res.lag_effects("x", 1, 0).estimate.round(1).tolist()
        [0.5, 0.3, 0.1]
        """
        alpha, cumulative = between(alpha, "alpha"), switch(cumulative, "cumulative")
        question = ask(self._fit, new, by, wts, which, times, re_form)
        compare = read_comparison(question, comparison, hypothesis)
        return lag_effects(question, variable, at, reference, alpha, compare, cumulative)

    def plot_lags(
        self,
        variable: str,
        at: Any,
        reference: float,
        alpha: float = 0.05,
        *,
        cumulative: bool = False,
        ax: Any = None,
        new: Any = None,
        by: Any = None,
        wts: Any = None,
        which: str = "mean",
        times: Any = None,
        re_form: str | None = None,
        comparison: str = "difference",
        hypothesis: str | None = None,
    ) -> "Figure":
        """Draw `lag_effects`, with a curve for each value and key.

        Parameters
        ----------
        variable, at, reference, alpha, cumulative
            As in `lag_effects`.
        ax : Axes, optional
            Where to draw; by default on a new figure.
        new, by, wts, which, times, re_form, comparison, hypothesis
            As in `contrast`.

        Returns
        -------
        Figure
            The figure that was drawn on.
        """
        fit, alpha, cumulative = self._fit, between(alpha, "alpha"), switch(cumulative, "cumulative")
        question = ask(fit, new, by, wts, which, times, re_form)
        compare = read_comparison(question, comparison, hypothesis)
        table = lag_effects(question, variable, at, reference, alpha, compare, cumulative)
        label = f"{comparison.replace('_', ' ')} in {question.scale.label(fit.data, fit.family)}"
        values = ", ".join(f"{value:.4g}" for value in np.unique(table["at"]))
        title = f"{variable} at {values}, against {reference:.4g}" + ", cumulative" * cumulative
        return plots.lags(ax, table, title, label, comparison != "difference")
