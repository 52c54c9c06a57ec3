"""The public face of a fit. Each member checks its arguments and calls the module that does the work."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from .._base.arguments import between, one_of, seed_of, shows_progress, whole, workers
from .._base.messages import ConvergenceWarning, warn
from .._base.storage import Stored
from .._base.summary import Summary
from .._contract.inputs import Schedule
from .._data import Rows
from .._results import plots, report
from .._results.checks import export, loo, monitor
from .._results.checks.concerns import unresolved_indices, warn_of_concerns
from .._results.checks.loo import LeaveOneOut
from .._results.effects import changes as effects
from .._results.effects.accumulated import accumulated_effects
from .._results.effects.derivatives import MarginalEffects
from .._results.fit import MAX_DRAWS, Fit
from .._results.predictions import prediction
from .._results.structure import inclusion, links, principal
from .._results.structure.background import background_share
from .._results.structure.importance import importance
from .._results.structure.indices import Indices, dim_probs
from .._results.structure.parameters import Parameters
from .estimators import estimator
from .stability import Stability, stability

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..bounds import Bound, Certificate
    from .model import MultiIndex


class MultiIndexResults(Stored):
    """A fitted `MultiIndex`. Start with `summary()`.

    Predictions, effects and inclusion probabilities average over every number of indices. Loadings and links are at
    the most probable number. Intervals are equal-tailed, with probability 1 - alpha.
    """

    def __init__(self, fit: Fit) -> None:
        self._fit = fit

    def summary(self, alpha: float = 0.05) -> Summary:
        """Fit, convergence, effects and indices on one screen."""
        return report.summarise(self._indices, self.diagnostics, between(alpha, "alpha"))

    def __repr__(self) -> str:
        return f"<MultiIndexResults: {self._fit.data.response.name}, {self.nobs} rows, dim {self.dim}; see summary()>"

    # The fit

    @property
    def model(self) -> "MultiIndex":
        """The model that was fitted."""
        from .model import MultiIndex  # late: the model's module builds results

        return MultiIndex._from_dataset(self._fit.data, replace(self._fit.specification, lam=None))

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
        """The number of complete rows."""
        return len(self._fit.data.y)

    @property
    def scale(self) -> float:
        """The noise's variance, averaged over rows."""
        return float(np.mean(self._fit.point.posterior.trace["noise"] ** 2))

    @cached_property
    def _fitted(self) -> np.ndarray:
        return prediction.mean_response(self._fit, prediction.fitted_rows(self._fit))

    @property
    def fittedvalues(self) -> Any:
        """The mean response in the training rows, with their groups' intercepts."""
        return self._fit.data.rows().wrap(self._fitted.copy())

    @property
    def resid(self) -> Any:
        """The response less `fittedvalues`."""
        return self._fit.data.rows().wrap(self._fit.data.y - self._fitted)

    @property
    def resid_quantile(self) -> Any:
        """Randomised quantile residuals: standard normal if the family and its fitted noise suit the data."""
        return self._fit.data.rows().wrap(prediction.quantile_residuals(self._fit))

    @property
    def variance_probs(self) -> pd.Series:
        """The probability that the noise's variance changes with each column."""
        return pd.Series(self._fit.point.posterior.variance_probs, self._fit.data.columns, copy=True)

    @property
    def random_effects(self) -> pd.Series | None:
        """Each group's intercept; None without groups."""
        intercepts = next((own.effects[..., 0].mean(axis=0) for own in self._fit.point.posterior.groups), None)
        return None if intercepts is None else pd.Series(intercepts, list(self._fit.data.group_labels), copy=True)

    def log_likelihood(self, draws: int = 500) -> np.ndarray:
        """Each training row's log density under at most `draws` evenly spaced draws, as draws by rows."""
        return loo.log_likelihood(self._fit, self._fit.draws(whole(draws, "draws", 1)))

    def loo(self) -> LeaveOneOut:
        """Leave-one-out cross-validation by importance sampling: `elpd`, `se`, `p_loo`, `r2` and `pointwise`."""
        return loo.leave_one_out(self._fit)

    # Prediction

    def _rows(self, new: Any, *others: Any) -> Rows:
        rows = self._fit.data.rows(new, *others)
        if new is not None:
            prediction.warn_of_extrapolation(self._fit, rows)
        return rows

    def predict(self, new: Any = None, *, linear: Any = None, offset: Any = None) -> Any:
        """The posterior mean response (or quantile) for a typical group; NaN in rows that lack a value.

        A table's columns are matched by name, and give a Series; an array's by position. `linear` and `offset` are
        needed if the fit had them as arrays.
        """
        rows = self._rows(new, linear, offset, None if new is None else 1.0)  # a mean needs no weights
        return rows.wrap(prediction.mean_response(self._fit, rows))

    def get_prediction(
        self, new: Any = None, *, linear: Any = None, offset: Any = None, weights: Any = None
    ) -> prediction.Prediction:
        """Predictions with intervals: call `summary_frame(alpha)` on the result."""
        return prediction.Prediction(self._fit, self._rows(new, linear, offset, weights))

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
        """Responses from the posterior predictive distribution, as draws by rows; each row is from a new group."""
        generator, count = np.random.default_rng(seed_of(rng)), whole(draws, "draws", 1)
        chosen = generator.choice(self._fit.size, count, replace=count > self._fit.size)
        return prediction.simulate(self._fit, self._rows(new, linear, offset, weights), chosen, generator)

    def predict_draws(
        self, new: Any = None, *, linear: Any = None, offset: Any = None, draws: int = 100, rng: Any = None
    ) -> np.ndarray:
        """The mean response under randomly chosen draws, as draws by rows. One is the estimator (4) of Steffen."""
        generator, count = np.random.default_rng(seed_of(rng)), whole(draws, "draws", 1)
        chosen = generator.choice(self._fit.size, count, replace=count > self._fit.size)
        rows = self._rows(new, linear, offset, None if new is None else 1.0)
        values = self._fit.responses(rows, chosen) if len(rows.X) else np.empty((count, 0))
        return rows.spread(values.T).T

    def transform(self, new: Any = None) -> Any:
        """The index values, which have mean 0 and variance 1 in the training rows."""
        rows = self._fit.data.rows(new, exog_only=new is not None)
        return rows.wrap(self._indices.values(rows.X), self._indices.names)

    # Effects

    def effects(self, variables: Any = None, alpha: float = 0.05, *, mcse: bool = False) -> pd.DataFrame:
        """The average change in the response as each variable goes from its lower quartile to its upper one.

        A factor goes from its first level to each other. The other variables stay as observed. With `mcse`, here and
        in the methods below, a last column has the Monte Carlo error.
        """
        return effects.with_mcse(effects.effect_table(self._fit, variables, between(alpha, "alpha")), mcse)

    def contrast(self, a: Any, b: Any, alpha: float = 0.05, *, mcse: bool = False) -> pd.Series:
        """The average response with variables set as in `a`, less that with them as in `b`.

        Each maps variables to values, and leaves the others as observed.
        """
        return effects.with_mcse(effects.contrast(self._fit, a, b, alpha), mcse)

    def quantiles(self, q: float, variables: Any = None) -> dict[str, float]:
        """A setting for `contrast`: these variables (by default the indices' numeric ones) at their q-th quantile."""
        return effects.quantiles(self._fit, q, variables)

    def get_margeff(self, variables: Any = None) -> MarginalEffects:
        """Average derivatives: call `summary_frame(alpha)` on the result."""
        return MarginalEffects(self._fit, effects.chosen_variables(self._fit, variables))

    def accumulated_effects(
        self, variable: str, alpha: float = 0.05, *, points: int = 21, mcse: bool = False
    ) -> pd.DataFrame:
        """One variable's accumulated local effect, centred at 0: `value`, `effect`, `lower` and `upper`."""
        table = accumulated_effects(self._fit, str(variable), alpha, whole(points, "points", 2, 1000))
        return effects.with_mcse(table, mcse)

    def principal_directions(self, count: int = 2, alpha: float = 0.05) -> pd.DataFrame:
        """The directions in which the predictor changes most, per standard deviation of each numeric variable.

        They depend on the fitted function alone, so they can be reported where single indices cannot.
        """
        return principal.principal_directions(self._fit, whole(count, "count", 1, 100), between(alpha, "alpha"))

    # Which columns matter

    @property
    def inclusion_probs(self) -> pd.Series:
        """The probability that each column is in the model."""
        return inclusion.inclusion_probs(self._fit)

    def joint_inclusion(self, sets: Mapping[Any, Any] | None = None, *, threshold: float = 0.9) -> pd.DataFrame:
        """The probability that `any`, and that `all`, of a set of columns are in, with Monte Carlo standard errors.

        `sets` maps labels to names of columns or terms. By default the sets are clusters of columns whose absolute
        correlations all reach `threshold`, each grown only until its probability reaches 0.95.
        """
        return inclusion.joint_inclusion(self._fit, sets, between(threshold, "threshold"))

    def importance(self, by: str = "term", alpha: float = 0.05) -> pd.DataFrame:
        """The share of the predictor's variance that is lost when a "term" or a "column" is shuffled among rows."""
        return importance(self._fit, one_of(by, "by", ("term", "column")), alpha)

    def stability(self, subsamples: int = 50, *, fraction: float = 0.5, rng: Any = None, n_jobs: int = -1) -> Stability:
        """Search again on subsamples of the rows (of the groups, if any): `selection` and `dim` hold the shares."""
        count, share = whole(subsamples, "subsamples", 1, 100_000), between(fraction, "fraction")
        return stability(self._fit, count, share, seed_of(rng), workers(n_jobs))

    # The indices

    @cached_property
    def _indices(self) -> Indices:
        return Indices(self._fit)

    @property
    def _weighed_indices(self) -> Indices:
        """For whoever asks for weights."""
        if message := unresolved_indices(self._fit, self._diagnostics):
            warn(message, ConvergenceWarning)
        return self._indices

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
        """Weights per standard deviation of each column, in indices of variance 1, by falling contribution."""
        return self._indices.frame(self._weighed_indices.loadings.copy())

    @property
    def directions(self) -> pd.DataFrame:
        """The loadings in the columns' own units, each index of length 1."""
        return self._indices.frame(self._weighed_indices.directions)

    @property
    def index_table(self) -> pd.DataFrame:
        """For each index: `contribution`, `agreement` among draws, and whether it is `unstable` or on a `log_scale`."""
        return self._indices.table

    @property
    def params(self) -> pd.Series:
        """The loadings, labelled "index1:x1", then the linear coefficients."""
        return Parameters(self._weighed_indices).params

    @property
    def bse(self) -> pd.Series:
        """The posterior standard deviations of `params`."""
        return Parameters(self._weighed_indices).bse

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Credible intervals of `params`, in columns 0 and 1."""
        return Parameters(self._weighed_indices).conf_int(between(alpha, "alpha"))

    def cov_params(self) -> pd.DataFrame:
        """The posterior covariance of `params`."""
        return Parameters(self._weighed_indices).cov_params()

    def credible_radius(self, alpha: float = 0.05) -> float:
        """The angle, in degrees, within which the span of the index values lies of the estimate's."""
        return self._indices.credible_radius(alpha)

    def link_curve(self, index: int | str = 1, alpha: float = 0.05, *, points: int = 50) -> pd.DataFrame:
        """The link along one index: `value`, `link`, `lower` and `upper`."""
        return links.curve(self._indices, links.position(self._indices, index), alpha, whole(points, "points", 2, 1000))

    def partial_residuals(self, index: int | str = 1) -> pd.DataFrame:
        """Each training row's `value` of one index, and its `residual` added to the link's curve there."""
        return links.partial_residuals(self._indices, links.position(self._indices, index))

    def link_surface(
        self, first: int | str = 1, second: int | str = 2, alpha: float = 0.05, *, points: int = 30
    ) -> pd.DataFrame:
        """The link on a grid of two indices, with `lower` and `upper`; NaN where they jointly have no data."""
        pair = [links.position(self._indices, index) for index in (first, second)]
        return links.surface(self._indices, pair, alpha, whole(points, "points", 2, 200))

    # Guarantees

    def certify(
        self,
        held_out: Any = None,
        *,
        clip: float,
        delta: float = 0.05,
        linear: Any = None,
        offset: Any = None,
        rng: Any = None,
    ) -> "Certificate":
        """Bound E min((y - f(x))^2, clip) with probability 1 - delta, whether or not the chains have mixed.

        `held_out` is rows that the fit has not seen: a table with the response among its columns, or a pair (y, X).
        Then f is `predict`. Without it, the bound is a PAC-Bayes one from the training rows, which `rng` splits,
        and f is the certificate's own randomised `predictor`. Fix `clip` before looking at the rows.
        """
        from .guarantees import certify

        return certify(self._fit, held_out, clip, delta, linear, offset, rng)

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
        """`bounds.oracle_inequality` at this fit's size and shape, with constants from its prior or its data.

        `holds` is False unless the prior and lam are the theorem's. At ordinary sizes the bound is vacuous.
        """
        from .guarantees import oracle_bound

        given = {"C": C, "sigma": sigma, "Gamma": Gamma, "K": K, "oracle_risk": oracle_risk, "delta": delta}
        return oracle_bound(self._fit, self.converged, given)

    # The chains

    @cached_property
    def _diagnostics(self) -> pd.DataFrame:
        return monitor.diagnose(self._fit)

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

    def extend(self, draws: int, *, n_jobs: int = -1, progress: bool | str = "auto") -> Self:
        """New results, in which each chain has run on for `draws` more. These results do not change."""
        fit, chains = self._fit, self._fit.posterior.chains
        if not fit.is_sampled:
            raise ValueError("a fit with method='map' has no chains to extend")
        draws = whole(draws, "draws", 1, (MAX_DRAWS - fit.size) // chains)
        schedule = Schedule(chains, draws, n_jobs=workers(n_jobs), progress=shows_progress(progress))
        posterior = estimator(fit.specification).extend(
            fit.posterior, fit.data.observations(), fit.specification, schedule
        )
        longer = type(self)(replace(fit, posterior=posterior))
        warn_of_concerns(longer._fit, longer._diagnostics)
        return longer

    def to_arviz(self, draws: int = 2000) -> Any:
        """At most `draws` evenly spaced draws for ArviZ, with log-likelihood and posterior predictive groups."""
        return export.to_arviz(self._fit, whole(draws, "draws", 1))

    # Plots. Each draws on `ax` if given, and returns the figure.

    def plot_effect(self, variable: str, alpha: float = 0.05, *, ax: Any = None) -> "Figure":
        """Draw `accumulated_effects`."""
        data, table = self._fit.data, self.accumulated_effects(variable, alpha)
        observed = None if data.variables[str(variable)].levels else data.observed(str(variable))
        return plots.effect(ax, table, variable, data.response.name, observed)

    def plot_link(
        self, index: int | str = 1, second: int | str | None = None, alpha: float = 0.05, *, ax: Any = None
    ) -> "Figure":
        """Draw `link_curve` with `partial_residuals`, or with a second index `link_surface`."""
        scale = {"binomial": "log odds of ", "negbinomial": "log mean of "}.get(self.family, "")
        label = scale + self._fit.data.response.name
        if second is None:
            name = self._indices.names[links.position(self._indices, index)]
            return plots.link_curve(ax, self.link_curve(index, alpha), self.partial_residuals(index), name, label)
        table = self.link_surface(index, second, alpha, points=50)
        pair = [self._indices.names.index(name) for name in table.columns[:2]]
        return plots.link_surface(ax, table, self._indices.values(self._fit.data.X)[:, pair], label)

    def plot_loadings(self, alpha: float = 0.05, *, columns: int = 15, ax: Any = None) -> "Figure":
        """Draw `loadings` with `conf_int` and `inclusion_probs`, for the most probable columns."""
        order = np.argsort(-self.inclusion_probs.to_numpy(), kind="stable")[: whole(columns, "columns", 1)]
        intervals = Parameters(self._indices).loading_intervals(alpha)
        lower, upper = (self._indices.frame(ends).iloc[order] for ends in intervals)
        return plots.loadings(ax, self.loadings.iloc[order], lower, upper, self.inclusion_probs.iloc[order])

    def plot_directions(self, *, ax: Any = None) -> "Figure":
        """Draw the fit along the first two `principal_directions`. `ax` is one axes, or two."""
        data = self._fit.data
        return plots.directions(ax, principal.scores(self._fit), data.y, self._fitted, data.response.name)

    def plot_dim(self, *, ax: Any = None) -> "Figure":
        """Draw `dim_probs`."""
        return plots.dim(ax, self.dim_probs)

    def plot_residuals(self, *, ax: Any = None) -> "Figure":
        """Draw `resid_quantile` against `fittedvalues`, and against normal quantiles. `ax` is one axes, or two.

        After quantile regression it draws `resid` against `fittedvalues`.
        """
        if not self._fit.has_noise_law:
            return plots.residuals(ax, self._fitted, np.asarray(self.resid), are_scores=False)
        return plots.residuals(ax, self._fitted, np.asarray(self.resid_quantile), are_scores=True)

    def plot_trace(self, *, ax: Any = None) -> "Figure":
        """Draw each chain's log risk, model size and number of indices from `trace`. `ax` is up to three axes."""
        return plots.trace(ax, self.trace)

    def _to_payload(self) -> dict[str, Any]:
        return self._fit.to_payload()

    @classmethod
    def _from_payload(cls, payload: dict[str, Any]) -> Self:
        return cls(Fit.from_payload(payload))
