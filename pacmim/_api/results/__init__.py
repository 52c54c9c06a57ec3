"""The public face of a fit, with a file for each job. Members check their arguments and call `_results`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from ..._base.arguments import between, shows_progress, whole, workers
from ..._base.messages import Message, Term
from ..._contract.inputs import Schedule
from ..._results import report
from ..._results.calibration import calibrated
from ..._results.checks.concerns import warn_of_concerns
from ..._results.fit import MAX_DRAWS, Fit
from ..._storage.archive import Stored
from ..._storage.pickles import public
from ..._summary import Summary
from ..estimators import estimator
from .blocks import Blocks
from .lags import Delays
from .parameters import Parameters
from .plots import Plots
from .survival import Survival

if TYPE_CHECKING:
    from ..model import MultiIndex


@public()
class MultiIndexResults(Plots, Blocks, Delays, Parameters, Survival, Stored):
    """A fitted `MultiIndex`. Start with `summary()`.

    Predictions, effects and inclusion probabilities average over every number of indices. Loadings and links are at
    the most probable number. Intervals are equal-tailed, with probability 1 - alpha.

    Parameters
    ----------
    fit : object
        The data and the draws. Results come from `MultiIndex.fit` and `pacmim.load`, and are not made by hand.

    Examples
    --------
    >>> import numpy as np, pandas as pd, pacmim
    >>> rng = np.random.default_rng(0)
    >>> table = pd.DataFrame({"dose": rng.uniform(0, 4, 300), "sex": rng.integers(0, 2, 300)})
    >>> table["y"] = np.sin(table.dose) * (1 + table.sex) + rng.normal(0, 0.05, 300)
    >>> res = pacmim.MultiIndex.from_formula("y ~ dose + sex", table).fit("map", rng=0)
    >>> res.inclusion_probs.to_dict()
    {'dose': 1.0, 'sex': 1.0}
    """

    def summary(self, alpha: float = 0.05) -> Summary:
        """Fit, convergence, effects and indices on one screen.

        Parameters
        ----------
        alpha : float
            Intervals have probability 1 - alpha.

        Returns
        -------
        Summary
            Print it, or take its text, HTML or LaTeX.

        Examples
        --------
        >>> import numpy as np, pandas as pd, pacmim
        >>> rng = np.random.default_rng(0)
        >>> table = pd.DataFrame({"dose": rng.uniform(0, 4, 300), "sex": rng.integers(0, 2, 300)})
        >>> table["y"] = np.sin(table.dose) * (1 + table.sex) + rng.normal(0, 0.05, 300)
        >>> res = pacmim.MultiIndex.from_formula("y ~ dose + sex", table).fit("map", rng=0)
        >>> res.summary().tables[0].term.tolist()
        ['dose', 'sex']
        """
        return report.summarise(self._indices, self.diagnostics, between(alpha, "alpha"))

    def __repr__(self) -> str:
        return f"<MultiIndexResults: {self._fit.data.response.name}, {self.nobs} rows, dim {self.dim}; see summary()>"

    @property
    def model(self) -> "MultiIndex":
        """The model that was fitted."""
        from ..model import MultiIndex  # late: the model's module builds results

        model = MultiIndex._from_dataset(self._fit.data, replace(self._fit.specification, lam=None))
        vars(model)["data"] = self._names_for_statsmodels()  # where `summary_col` looks for the labels of `params`
        return model

    @property
    def method(self) -> str:
        """How it was fitted: "mcmc" or "map"."""
        return "mcmc" if self._fit.is_sampled else "map"

    @property
    def family(self) -> str:
        """The family's name; "quantile" for a `Quantile`."""
        return self._fit.specification.family

    @property
    def nobs(self) -> int:
        """The number of rows that were fitted, or the sum of their frequency weights."""
        return self._fit.nobs

    def extend(self, draws: int, *, n_jobs: int = -1, progress: bool | str = "auto") -> Self:
        """Run each chain on. These results do not change.

        Parameters
        ----------
        draws : int
            How many more each chain keeps.
        n_jobs : int
            Workers, as joblib counts them.
        progress : bool or "auto"
            Whether a long run shows a bar; "auto" does at a terminal or in a notebook.

        Returns
        -------
        MultiIndexResults
            With the old draws and the new.
        """
        fit, chains = self._fit, self._fit.posterior.chains
        if not fit.is_sampled:
            raise ValueError(Message("a fit with ", Term("method='map'"), " has no chains to extend"))
        draws = whole(draws, "draws", 1, (MAX_DRAWS - fit.size) // chains)
        schedule = Schedule(chains, draws, n_jobs=workers(n_jobs), progress=shows_progress(progress))
        posterior = estimator(fit.specification).extend(
            fit.posterior, fit.data.observations(), fit.specification, schedule
        )
        longer = type(self)(calibrated(replace(fit, posterior=posterior)))
        warn_of_concerns(longer._fit, longer._diagnostics)
        return longer

    def _to_payload(self) -> dict[str, Any]:
        return self._fit.to_payload()

    @classmethod
    def _from_payload(cls, payload: dict[str, Any]) -> Self:
        return cls(Fit.from_payload(payload))
