"""Residuals, cross-validation, convergence and guarantees."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..._base.arguments import switch, whole
from ..._results.checks import export, loo, monitor, residuals
from ..._results.checks.loo import LeaveOneOut
from ..._results.predictions.prediction import labelled
from .judging import Judging

if TYPE_CHECKING:
    from ...bounds import Bound, Certificate


class Checks(Judging):
    @property
    def resid(self) -> Any:
        """The response (for classes, its indicators) less `fittedvalues`; for censored times, martingale residuals."""
        fit = self._fit
        if fit.family.is_censored:
            return fit.data.rows().wrap(residuals.martingale_residuals(fit))
        return labelled(fit, fit.data.rows(), residuals.observed_response(fit) - self._fitted)

    @property
    def resid_quantile(self) -> Any:
        """Randomised quantile residuals, given each row's groups: standard normal if the model suits the data."""
        rows, scores = self._fit.data.rows(), residuals.quantile_residuals(self._fit)
        return rows.wrap(scores) if scores.ndim == 1 else labelled(self._fit, rows, scores)

    def log_likelihood(self, draws: int = 500, *, weighted: bool = False) -> np.ndarray:
        """The log density of one copy of each training row, from which `loo` starts.

        A row that sways its group's effects has them integrated out, given the group's other rows.

        Parameters
        ----------
        draws : int
            The most draws to use. They are evenly spaced, chain after chain.
        weighted : bool
            For tools that know no weights: repeat each row by its frequency weight, or multiply it by its sampling
            weight over the mean one.

        Returns
        -------
        ndarray
            Draws by rows.
        """
        compute = loo.weighted_log_likelihood if switch(weighted, "weighted") else loo.log_likelihood
        return compute(self._fit, self._fit.draws(whole(draws, "draws", 1)))

    def loo(self) -> LeaveOneOut:
        """Leave-one-out cross-validation, by Pareto-smoothed importance sampling from up to 1,000 draws.

        With groups, each row is predicted from the effects that its groups' other rows give them.

        A background and the link's coefficients are integrated out first, if there is one response and the table has
        at most 5,000 rows and 1,000 group effects. That is more reliable than importance sampling from
        `log_likelihood` alone, and allows for the background's settings having been learned from every row.

        Returns
        -------
        LeaveOneOut
            With `elpd`, `se`, `p_loo`, `r2`, `pointwise` and `in_sample`.

        Examples
        --------
        >>> import numpy as np, pandas as pd, pacmim
        >>> rng = np.random.default_rng(0)
        >>> table = pd.DataFrame({"dose": rng.uniform(0, 4, 300), "sex": rng.integers(0, 2, 300)})
        >>> table["y"] = np.sin(table.dose) * (1 + table.sex) + rng.normal(0, 0.05, 300)
        >>> res = pacmim.MultiIndex.from_formula("y ~ dose + sex", table).fit("map", rng=0)
        >>> res.loo().r2 > 0.99
        True
        """
        return loo.leave_one_out(self._fit)

    @property
    def diagnostics(self) -> pd.DataFrame:
        """For each monitored quantity: its `aspect`, `r_hat`, `ess_bulk`, `ess_tail`, and whether it `passed`."""
        return self._diagnostics.copy()

    @property
    def convergence(self) -> pd.Series:
        """Whether the "predictions", the "effects" and the "structure" have converged."""
        return monitor.by_aspect(self._diagnostics)

    @property
    def converged(self) -> bool:
        """Whether all three have. A search has no chains, and counts as converged."""
        return bool(self.convergence.all())

    @property
    def trace(self) -> pd.DataFrame:
        """The scalar quantities of each draw, by chain and draw."""
        chains = self._fit.posterior.chains
        labels = pd.MultiIndex.from_product([range(chains), range(self._fit.size // chains)], names=["chain", "draw"])
        return pd.DataFrame(self._fit.posterior.trace, labels)

    def to_arviz(self, draws: int = 2000) -> Any:
        """The draws, for ArviZ.

        Rows are repeated by their frequency weights, and the log likelihood is the `weighted` one, with a background
        integrated out as in `loo`.

        Parameters
        ----------
        draws : int
            The most draws to take, evenly spaced.

        Returns
        -------
        InferenceData or DataTree
            With the groups `posterior`, `log_likelihood`, `observed_data` and, unless the fit is of a quantile,
            `posterior_predictive`, in which each row keeps its own group's effects.
        """
        return export.to_arviz(self._fit, whole(draws, "draws", 1))

    def certify(
        self,
        held_out: Any = None,
        *,
        clip: float | None = None,
        delta: float = 0.05,
        linear: Any = None,
        offset: Any = None,
        rng: Any = None,
        wts: Any = None,
        loss: str | None = None,
        times: float | None = None,
    ) -> "Certificate":
        """Bound the mean loss of f in new rows, whether or not the model is right or the chains have mixed.

        Parameters
        ----------
        held_out : table or tuple, optional
            Rows that the fit has not seen: a table with the response among its columns, or a pair (y, X). Then f is
            `predict`, for new groups if there are any. Without it, the bound is from half of the training rows, and f
            is the certificate's own `predictor`.
        clip : float, optional
            For numbers, the largest squared error that counts. Fix it before looking at the rows.
        delta : float
            The bound holds with probability 1 - delta.
        linear, offset : array, optional
            Those of the held-out rows, if the fit had them as arrays.
        rng : int or Generator, optional
            Splits the training rows.
        wts : array or str, optional
            The held-out rows' weights: frequencies if the fit has those, and otherwise sampling weights. By default
            they are read from the column that gave the fit's.
        loss : {"squared", "brier", "error"}, optional
            By default the clipped squared error of numbers, and the Brier score of classes or events. "error" is how
            often the most probable outcome is wrong.
        times : float, optional
            For censored times, the one time by which the event is predicted.

        Returns
        -------
        Certificate
            The bound, its terms and its assumptions.
        """
        from ..guarantees import certify

        return certify(self._fit, held_out, loss, clip, times, delta, (linear, offset, wts), rng, type(self))

    def oracle_bound(
        self,
        *,
        C: float | None = None,
        sigma: float | None = None,
        Gamma: float | None = None,
        K: float | None = None,
        oracle_risk: float = 0.0,
        delta: float = 0.05,
    ) -> "Bound":
        """`bounds.oracle_inequality` at this fit's size and shape. At ordinary sizes the bound is vacuous.

        Parameters
        ----------
        C, sigma, Gamma, K : float, optional
            The theorem's bounds on the regression function, on the noise's moments and on the columns; by default
            from the prior or the data.
        oracle_risk : float
            The excess risk of the best model of this shape.
        delta : float
            The bound holds with probability 1 - delta.

        Returns
        -------
        Bound
            Its `holds` is False unless the prior and lam are the theorem's.
        """
        from ..guarantees import oracle_bound

        given = {"C": C, "sigma": sigma, "Gamma": Gamma, "K": K, "oracle_risk": oracle_risk, "delta": delta}
        return oracle_bound(self._fit, self.converged, given)
