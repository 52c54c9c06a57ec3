"""MultiIndex behind scikit-learn's interface."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .._base.pickles import public
from .._data.limits import MIN_ROWS
from .model import MultiIndex


@public()
class MultiIndexRegressor(RegressorMixin, BaseEstimator):
    """A scikit-learn regressor. The parameters are those of `MultiIndex` and its `fit`; `random_state` is `rng`.

    It takes no `sample_weight`: scikit-learn's weights repeat rows, and `MultiIndex`'s are precisions.

    Attributes
    ----------
    results_ : the `MultiIndexResults`, with the summary, effects and plots.
    feature_importances_ : each column's inclusion probability.
    """

    def __init__(
        self,
        *,
        family: Any = "auto",
        dim: int | None = None,
        max_dim: int | None = None,
        basis: str = "auto",
        interactions: int | str = "auto",
        prior: Any = None,
        method: str = "mcmc",
        chains: int = 4,
        draws: int | None = None,
        warmup: int | None = None,
        lam: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        background: bool = True,
    ) -> None:
        self.family = family
        self.dim = dim
        self.max_dim = max_dim
        self.basis = basis
        self.interactions = interactions
        self.prior = prior
        self.method = method
        self.chains = chains
        self.draws = draws
        self.warmup = warmup
        self.lam = lam
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.background = background

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The first release had no background."""
        super().__setstate__({"background": False} | state)

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=MIN_ROWS)
        exog = pd.DataFrame(X, columns=self.feature_names_in_, copy=False) if hasattr(self, "feature_names_in_") else X
        options = self.get_params(deep=False)
        schedule = {name: options.pop(name) for name in ("method", "chains", "draws", "warmup", "lam", "n_jobs")}
        rng = options.pop("random_state")
        self.results_ = MultiIndex(y, exog, **options).fit(**schedule, rng=rng, progress=False)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.results_.predict(validate_data(self, X, dtype=np.float64, reset=False))

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self)
        return self.results_.inclusion_probs.to_numpy(copy=True)
