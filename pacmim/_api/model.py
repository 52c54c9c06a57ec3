"""The model that users build: data and options in, results out."""

import os
from dataclasses import replace
from inspect import signature
from pathlib import Path
from typing import Any, Self

import numpy as np

from .. import _data
from .._base.arguments import between, one_of, seed_of, shows_progress, whole, workers
from .._base.messages import Message, Term
from .._contract.family import FAMILIES
from .._contract.inputs import Schedule, Specification
from .._data.blocks import listed
from .._data.formula.blocks import without_blocks
from .._data.formula.time_terms import without_calls
from .._data.read.lagged import with_lags, without_lags
from .._families import Quantile
from .._results.calibration import calibrated
from .._results.checks.concerns import warn_of_concerns
from .._results.checks.monitor import Monitor
from .._results.fit import MAX_DRAWS, Fit
from .._storage.pickles import public
from .estimators import estimator
from .results import MultiIndexResults
from .specification import may_pool, specify
from .validation import CrossValidation, cross_validate

MAX_CHAINS = 256


@public()
class MultiIndex:
    """y = g(Wx) + linear terms + noise, where the number of indices, their columns and the link g are unknown.

    Parameters
    ----------
    endog : array, Series or table
        The response: numbers or classes, one for each row. Several columns are several responses, which share their
        indices. With `event`, the times.
    exog : array or table
        The columns that indices may use. In a pandas, polars or Arrow table, text columns are factors. It needs no
        constant and no scaling.
    linear : array, table, str or list of str, optional
        Covariates that are always in and enter linearly. Where `exog` is a table, column names or a formula's right
        side will do.
    weights : array or str, optional
        Precisions, so that a row's variance is `scale / weight`; for a binomial proportion, its trials. Here and in
        the other arguments that take a column, a name is of a column of `exog`, which then leaves the predictors.
        Rows of weight 0 are left out.
    offset : array or str, optional
        A known part of the predictor: a column, or an expression such as "np.log(exposure)".
    groups : array or str, optional
        Labels of groups, for random intercepts; or lme4's terms, such as "(1 + x | g)" or "(1 | a/b)".
    family : str or Quantile, default "auto"
        "auto" is "binomial" for yes or no, "negbinomial" for counts, "cox" for censored times, and otherwise
        continuous, with the noise's tails and changing variance learned. The others are "gaussian", "student",
        "poisson", "gamma", "ordinal", "multinomial", "weibull" and `Quantile(q)`; for many zeros "hurdle",
        "zeroinflated" and "tweedie"; for proportions "beta"; and for the mean alone "quasibinomial" and "quasipoisson".
    dim : int, optional
        The number of indices. By default the posterior chooses, 0 included.
    max_dim : int, optional
        The most indices that the posterior may choose.
    indices : list, optional
        For each index, the names of the columns or terms open to it, or None for all. It fixes `dim`.
    basis : {"auto", "hermite", "fourier", "wavelet"}
        Of the link. With "auto" the posterior chooses.
    interactions : int or "auto"
        How many indices may meet in one term of the link. 1 is projection pursuit.
    prior : Prior or SteffenPrior, optional
        The default prior's settings, or the paper's prior.
    missing : {"raise", "drop", "impute"}
        "drop" fits the complete rows. "impute" keeps every row that has a response, carries the uncertainty of its
        gaps into the intervals, and lets incomplete new rows be predicted.
    background : bool, default True
        Whether the fit may put a smooth background beside its strong indices, in place of many weak ones. It never
        does with `dim`, `indices`, `blocks` or `interactions=1`.
    event : array or str, optional
        For right-censored times: 1 (or True) for an event and 0 for censoring, or 2 and 1 as in R. Labels give
        competing risks: censoring is the label "censored", or else a categorical's first level.
    freq_weights : array or str, optional
        How many times each row was seen.
    sample_weights : array or str, optional
        A survey's weights, on any scale. They weight the likelihood and the averages.
    keep : str or list of str, optional
        Variables, such as a treatment, whose main effect is never shrunk or left out. They may also enter indices.
        A block's name will do too.
    blocks : list of Block or Lags, optional
        Sets of columns that act through indices of their own, such as a mixture or a spectrum.
    link : {"logit", "probit", "cloglog"}, optional
        For a binomial or ordinal response; by default the logit.
    cluster : array or str, optional
        Labels of the units that were sampled, within which intervals allow for any dependence. A formula may give
        them as `cluster(id)`.
    sample_strata : array or str, optional
        Labels of a survey's strata. A cluster's label holds within its stratum.
    time : array or str, optional
        Dates or whole numbers that order the rows. The noise is then serially correlated, and lags follow the times.
    series : array or str, optional
        Labels of separate series, each with its own times.
    cyclic : dict, optional
        The periods of variables, as in {"hour": 24}, at whose two ends the function and its slope agree.
    entry : array or str, optional
        When each row comes under observation, as the start in "Surv(start, stop, event)". It gives late entry,
        covariates that change and repeated events.
    strata : array or str, optional
        Labels, each of which has its own baseline hazard.
    proportional : bool, default False
        Whether to forbid effects on a hazard that change with time, as "weibull" always does.

    Examples
    --------
    >>> import numpy as np, pacmim
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(-1, 1, (200, 5))
    >>> y = np.sin(2 * X[:, 0] + X[:, 1]) + 0.1 * rng.normal(size=200)
    >>> res = pacmim.MultiIndex(y, X).fit("map", rng=0)
    >>> res.dim, list(res.inclusion_probs.index[res.inclusion_probs > 0.5])
    (1, ['x1', 'x2'])
    """

    def __init__(
        self,
        endog: Any,
        exog: Any,
        *,
        linear: Any = None,
        weights: Any = None,
        offset: Any = None,
        groups: Any = None,
        family: str | Quantile = "auto",
        dim: int | None = None,
        max_dim: int | None = None,
        indices: Any = None,
        basis: str = "auto",
        interactions: int | str = "auto",
        prior: Any = None,
        missing: str = "raise",
        background: bool = True,
        event: Any = None,
        freq_weights: Any = None,
        sample_weights: Any = None,
        keep: Any = None,
        link: str | None = None,
        blocks: Any = None,
        cluster: Any = None,
        sample_strata: Any = None,
        time: Any = None,
        series: Any = None,
        cyclic: Any = None,
        entry: Any = None,
        strata: Any = None,
        proportional: bool = False,
    ) -> None:
        roles = {name: value for name, value in locals().items() if name in _data.ROLES}
        exog, blocks, roles = with_lags(exog, blocks, roles, "exog")
        pools = may_pool(dim, indices, prior, keep)
        data = _data.from_arrays(endog, exog, linear=linear, missing=missing, may_pool=pools, **roles)
        self._data, self._specification = specify(
            data,
            family,
            dim,
            max_dim,
            indices,
            basis,
            interactions,
            prior,
            background,
            keep,
            link,
            blocks,
            cyclic=cyclic,
            proportional=proportional,
        )

    @classmethod
    def from_formula(
        cls, formula: str, data: Any, subset: Any = None, *, linear: Any = None, missing: str = "drop", **options: Any
    ) -> Self:
        """A model from a formula and a table.

        Parameters
        ----------
        formula : str
            Such as "y ~ .", "np.log(y) ~ x + C(g)", "Surv(time, event) ~ x", "y1 + y2 ~ x" or "y ~ x + (1 + x | g)".
            `.` stands for the columns that have no other part in the model.
            `index(a, b, matches("^pcb"), name="mix", weights="positive")` declares a `Block`.
            `lags(temp, 21)` declares `Lags`, and `cyclic(hour, 24)` a period.
        data : table
            A pandas, polars or Arrow table, or a dict of columns.
        subset : array, optional
            A mask, or row labels.
        linear : array, table, str or list of str, optional
            As in `MultiIndex`.
        missing : {"drop", "raise", "impute"}
            As in `MultiIndex`.
        **options
            The other arguments of `MultiIndex`. Names are of columns of `data`.

        Returns
        -------
        MultiIndex

        Examples
        --------
        >>> import numpy as np, pandas as pd, pacmim
        >>> rng = np.random.default_rng(0)
        >>> table = pd.DataFrame({"dose": rng.uniform(1, 9, 60), "site": np.arange(60) % 6, "y": rng.normal(size=60)})
        >>> pacmim.MultiIndex.from_formula("y ~ np.log(dose) + (1 | site)", table)
        <MultiIndex: y ~ np.log(dose) + (1 | site), 60 rows>
        """
        roles = {name: options.pop(name, None) for name in _data.ROLES}
        if unknown := options.keys() - signature(specify).parameters.keys():
            raise TypeError(f"from_formula() got an unexpected keyword argument {min(unknown)!r}")
        plain, periods = without_calls(formula, "cyclic", lambda name, _: [name])
        options["cyclic"] = {**periods, **(options.get("cyclic") or {})} if periods else options.get("cyclic")
        plain, blocks = without_lags(plain, options.get("blocks"))
        data, options["blocks"], roles = with_lags(data, blocks, roles, "data")
        plain, blocks = without_blocks(plain, data, [linear, *roles.values()])
        pools = may_pool(*map(options.get, ("dim", "indices", "prior", "keep")))
        dataset = _data.from_formula(plain, data, subset, linear=linear, missing=missing, may_pool=pools, **roles)
        dataset.formula, options["blocks"] = " ".join(formula.split()), blocks + listed(options.get("blocks"))
        return cls._from_dataset(dataset, **options)

    @classmethod
    def _from_dataset(cls, data: _data.Dataset, specification: Specification | None = None, **options: Any) -> Self:
        model = cls.__new__(cls)
        model._data, model._specification = (data, specification) if specification else specify(data, **options)
        return model

    @property
    def endog(self) -> np.ndarray:
        """The response in the fitted rows: classes as 0, 1, ..., and censored times beside their events."""
        return self._data.y

    @property
    def exog(self) -> np.ndarray:
        """The design matrix of the indices in the fitted rows, with one draw of any imputed value."""
        return self._data.X

    @property
    def endog_names(self) -> str:
        """The response's name."""
        return self._data.response.name

    @property
    def exog_names(self) -> list[str]:
        """The names of the columns of `exog`."""
        return list(self._data.columns)

    def fit(
        self,
        method: str = "mcmc",
        *,
        chains: int = 4,
        draws: int | None = None,
        warmup: int | None = None,
        lam: float | None = None,
        rng: Any = None,
        n_jobs: int = -1,
        progress: bool | str = "auto",
        checkpoint: str | os.PathLike[str] | None = None,
    ) -> MultiIndexResults:
        """Sample the posterior, or with method="map" find its best model alone.

        Parameters
        ----------
        method : {"mcmc", "map"}
            "map" is quick, and its intervals ignore the choice of model.
        chains : int, default 4
            Each starts from its own search.
        draws : int, optional
            Kept from each chain. By default it samples until the diagnostics pass, or up to a cap.
        warmup : int, optional
            Sweeps that each chain discards first.
        lam : float, optional
            The Gibbs posterior's inverse temperature, in units of 1 / y^2. By default the noise is learned.
        rng : int or Generator, optional
            One seed gives the same draws on any number of workers.
        n_jobs : int, default -1
            Workers, as joblib counts them.
        progress : bool or "auto"
            Whether a long fit shows a bar; "auto" does at a terminal or in a notebook.
        checkpoint : str or path-like, optional
            A file written as the chains run. The same call resumes from it.

        Returns
        -------
        MultiIndexResults
        """
        one_of(method, "method", ("mcmc", "map"))
        chains = whole(chains, "chains", 1, MAX_CHAINS)
        schedule = Schedule(
            chains=chains,
            draws=None if draws is None else whole(draws, "draws", 1, MAX_DRAWS // chains),
            warmup=None if warmup is None else whole(warmup, "warmup", 0),
            n_jobs=workers(n_jobs),
            progress=shows_progress(progress),
            checkpoint=None if checkpoint is None else _checkpoint_path(checkpoint, method),
            is_seeded=rng is not None,
        )
        specification = self._specification
        if lam is not None:
            if specification.is_family_guessed:
                specification = replace(specification, family="auto", is_family_guessed=False)
            if not FAMILIES[specification.family].takes_lam:
                raise ValueError(
                    f"lam sets Gaussian noise, so it cannot be used with the {specification.family} family"
                )
            specification = replace(specification, lam=between(lam, "lam", 0, np.inf))
        seed, engine, observations = seed_of(rng), estimator(specification), self._data.observations()
        monitor = Monitor(self._data, specification)
        if method == "map":
            posterior = engine.find_mode(observations, specification, seed, schedule.progress)
        else:
            posterior = engine.sample(observations, specification, schedule, seed, monitor.shortfall)
        fit = calibrated(Fit(self._data, specification, posterior))
        results = MultiIndexResults(fit)
        warn_of_concerns(fit, None if monitor.has_answers(posterior) else results.diagnostics)
        return results

    def cross_validate(
        self,
        folds: Any = 5,
        *,
        rng: Any = None,
        n_jobs: int | None = None,
        times: Any = None,
        alpha: float = 0.05,
        progress: bool | str = "auto",
        **options: Any,
    ) -> CrossValidation:
        """Fit the model without each fold of the rows in turn, and score what it predicts of that fold.

        The columns' coding, and any model of the gaps, are those of all the rows. All else is learned afresh.

        Parameters
        ----------
        folds : int, array or str
            How many random folds, or each row's label, or the name of a column of the model. Random folds keep groups
            whole, or else have equal shares of each class or of the events.
        rng : int or Generator, optional
            For the folds and the fits. One seed gives the same result on any number of workers.
        n_jobs : int, optional
            How many folds are fitted at once; by default one, or what `joblib.parallel_config` says.
        times, alpha
            As in `MultiIndexResults.score`.
        progress : bool or "auto"
            Whether a long run shows a bar; "auto" does at a terminal or in a notebook.
        **options
            `method`, `chains`, `draws`, `warmup` and `lam`, as in `fit`.

        Returns
        -------
        CrossValidation
            With `scores` and `predictions`.
        """
        return cross_validate(self, folds, rng, n_jobs, times, alpha, progress, options)

    def __repr__(self) -> str:
        description = self._data.formula or f"{self.endog_names} on {len(self._data.columns)} columns"
        return f"<MultiIndex: {description}, {len(self.endog)} rows>"


def _checkpoint_path(checkpoint: Any, method: str) -> Path:
    if method == "map":
        raise ValueError(Message("checkpoint is for ", Term("method='mcmc'")))
    if not isinstance(checkpoint, str | os.PathLike):
        raise TypeError(f"checkpoint must be a path, not {checkpoint!r}")
    path = Path(checkpoint)
    if path.is_dir() or not path.parent.is_dir():
        raise ValueError(f"checkpoint must be a file in a folder that exists, not {str(path)!r}")
    return path
