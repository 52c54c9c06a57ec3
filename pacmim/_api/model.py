"""The model that users build: data and options in, results out."""

import os
from dataclasses import replace
from inspect import signature
from pathlib import Path
from typing import Any, Self

import numpy as np

from .. import _data
from .._base.arguments import between, one_of, seed_of, shows_progress, whole, workers
from .._base.pickles import public
from .._contract.inputs import Schedule, Specification
from .._families import Quantile
from .._results.checks.concerns import warn_of_concerns
from .._results.checks.monitor import Monitor
from .._results.fit import MAX_DRAWS, Fit
from .estimators import estimator
from .results import MultiIndexResults
from .specification import specify

MAX_CHAINS = 256


@public()
class MultiIndex:
    """y = g(Wx) + linear terms + noise, where the number of indices, their columns and the link g are unknown.

    Parameters
    ----------
    endog : the response, one value for each row.
    exog : the columns that indices may use: an array, or a pandas or polars table, whose text columns are factors.
        It needs no constant and no scaling.
    linear : covariates that are always kept and enter linearly: an array or table, or, where `exog` is a table,
        column names or a formula's right side.
    weights : precisions, so that a row's variance is `scale / weight`; for a binomial proportion, its trials.
    offset : a known part of the predictor.
    groups : cluster labels, for random intercepts.
        These three are arrays, or names of columns of `exog`, which then leave the predictors.
    family : "auto" (continuous, with the noise's tails and changing variance learned), "gaussian", "student",
        "binomial", "negbinomial" or `Quantile(q)`.
    dim : the number of indices; None lets the posterior choose, 0 included.
    max_dim : the most indices that the posterior may choose.
    indices : for each index, the names of the columns or terms open to it, or None for all. It fixes `dim`.
    basis : of the link: "auto" (the posterior chooses), "hermite", "fourier" or "wavelet".
    interactions : how many indices may meet in one term of the link, or "auto". 1 is projection pursuit.
    prior : `Prior(...)` for the default's settings, or `SteffenPrior(...)`.
    missing : "raise", or "drop" to fit the complete rows.
    background : whether the fit may put a smooth background beside its strong indices, in place of many weak ones.
        It never does with `dim`, `indices` or `interactions=1`.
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
    ) -> None:
        self._data = _data.from_arrays(
            endog, exog, linear=linear, weights=weights, offset=offset, groups=groups, missing=missing
        )
        self._specification = specify(self._data, family, dim, max_dim, indices, basis, interactions, prior, background)

    @classmethod
    def from_formula(
        cls, formula: str, data: Any, subset: Any = None, *, linear: Any = None, missing: str = "drop", **options: Any
    ) -> Self:
        """A model from a formula such as "y ~ ." or "np.log(y) ~ x1 + scale(x2) + C(g)", and a table.

        `.` stands for the columns that are not in the response, `linear`, `weights`, `offset` or `groups`. `subset`
        is a mask or row labels. The other options are the class's.
        """
        extras = {name: options.pop(name, None) for name in ("weights", "offset", "groups")}
        if unknown := options.keys() - signature(specify).parameters.keys():
            raise TypeError(f"from_formula() got an unexpected keyword argument {min(unknown)!r}")
        dataset = _data.from_formula(formula, data, subset, linear=linear, missing=missing, **extras)
        return cls._from_dataset(dataset, **options)

    @classmethod
    def _from_dataset(cls, data: _data.Dataset, specification: Specification | None = None, **options: Any) -> Self:
        model = cls.__new__(cls)
        model._data, model._specification = data, specification or specify(data, **options)
        return model

    @property
    def endog(self) -> np.ndarray:
        """The response in the complete rows."""
        return self._data.y

    @property
    def exog(self) -> np.ndarray:
        """The design matrix of the indices in the complete rows."""
        return self._data.X

    @property
    def endog_names(self) -> str:
        return self._data.response.name

    @property
    def exog_names(self) -> list[str]:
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
        chains : each starts from its own search.
        draws : kept from each chain. None samples until the diagnostics pass, or up to a cap.
        warmup : sweeps that each chain discards first.
        lam : the Gibbs posterior's inverse temperature, in units of 1 / y^2. None learns the noise.
        rng : a seed or a NumPy generator. One seed gives the same draws on any number of workers.
        n_jobs : workers, as joblib counts them.
        progress : whether a long fit shows a bar; "auto" does at a terminal or in a notebook.
        checkpoint : a file written as the chains run. The same call resumes from it.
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
            if specification.family not in ("auto", "gaussian"):
                raise ValueError(
                    f"lam sets Gaussian noise, so it cannot be used with the {specification.family} family"
                )
            specification = replace(specification, lam=between(lam, "lam", 0, np.inf))
        seed, engine, observations = seed_of(rng), estimator(specification), self._data.observations()
        monitor = Monitor(self._data, specification)
        if method == "map":
            posterior = engine.find_mode(observations, specification, seed)
        else:
            posterior = engine.sample(observations, specification, schedule, seed, monitor.shortfall)
        fit = Fit(self._data, specification, posterior)
        results = MultiIndexResults(fit)
        warn_of_concerns(fit, None if monitor.has_answers(posterior) else results.diagnostics)
        return results

    def __repr__(self) -> str:
        description = self._data.formula or f"{self.endog_names} on {len(self._data.columns)} columns"
        return f"<MultiIndex: {description}, {len(self.endog)} rows>"


def _checkpoint_path(checkpoint: Any, method: str) -> Path:
    if method == "map":
        raise ValueError("checkpoint is for method='mcmc'")
    if not isinstance(checkpoint, str | os.PathLike):
        raise TypeError(f"checkpoint must be a path, not {checkpoint!r}")
    path = Path(checkpoint)
    if path.is_dir() or not path.parent.is_dir():
        raise ValueError(f"checkpoint must be a file in a folder that exists, not {str(path)!r}")
    return path
