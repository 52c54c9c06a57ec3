"""What only a survival model answers."""

from typing import Any

import pandas as pd

from ..._base.arguments import between
from ..._results.checks.proportional import time_varying_probs
from ..._results.effects.hazard_ratio import hazard_ratio
from .base import Base


class Survival(Base):
    def hazard_ratio(
        self,
        a: Any,
        b: Any,
        alpha: float = 0.05,
        *,
        times: Any = None,
        new: Any = None,
        by: Any = None,
        wts: Any = None,
    ) -> Any:
        """The hazard with variables set as in `a`, over that with them as in `b`.

        It is the exponential of the rows' mean difference in log hazard, so it compares with a Cox regression's. As
        in `contrast`, the variables that it names are not shrunk. It is for a given frailty, and with competing risks
        it is specific to each cause.

        Parameters
        ----------
        a, b : dict
            Each maps variables to values, or to functions of their observed columns. The others stay as observed.
        alpha : float
            Intervals have probability 1 - alpha.
        times : float or list of float, optional
            When it is taken. By default the log ratio is averaged over the events' times.
        new : table, optional
            Rows to average over; by default the training rows.
        by : str or list of str, optional
            Columns of the model or of `new`. Averages are taken within each observed combination.
        wts : array or str, optional
            The rows' weights in the average; by default their frequency or sampling weights.

        Returns
        -------
        Series or DataFrame
            `estimate` (the posterior median), `se`, `lower` and `upper`. With keys (the `by` names, `outcome` for a
            cause, `time`), a DataFrame that has those first.

        Examples
        --------
        >>> import numpy as np, pandas as pd, pacmim
        >>> rng = np.random.default_rng(0)
        >>> table = pd.DataFrame({"treated": np.arange(600) % 2, "age": rng.normal(60, 9, 600)})
        >>> time = rng.exponential(1 + table.treated)
        >>> table = table.assign(time=np.minimum(time, 3), event=time < 3)
        >>> res = pacmim.MultiIndex.from_formula("Surv(time, event) ~ treated + age", table).fit("map", rng=0)
        >>> ratio = res.hazard_ratio({"treated": 1}, {"treated": 0})
        >>> bool(ratio.lower < 0.5 < ratio.upper < 1)
        True
        """
        return hazard_ratio(self._fit, a, b, between(alpha, "alpha"), times, new, by, wts)

    @property
    def time_varying_probs(self) -> pd.Series:
        """For each variable, the probability that its effect on a hazard changes with time; 0 if that is forbidden."""
        return time_varying_probs(self._fit)
