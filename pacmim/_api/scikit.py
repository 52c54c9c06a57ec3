"""MultiIndex behind scikit-learn's interface."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_consistent_length, check_is_fitted, validate_data

from .._data.read.limits import MIN_ROWS
from .._data.variables import plain
from .._storage.pickles import public
from .model import MultiIndex

_SCHEDULE = ("method", "chains", "draws", "warmup", "lam", "n_jobs")


class _Estimator(BaseEstimator):
    missing: str

    def _validated(self, X: Any, y: Any, **options: Any) -> tuple[Any, np.ndarray]:
        if _has_factors(X):
            y = validate_data(self, y=y, **options)
            check_consistent_length(X, y)
            return validate_data(self, X, skip_check_array=True), y
        X, y = validate_data(self, X, y, ensure_min_samples=MIN_ROWS, **self._array_options(), **options)
        names = getattr(self, "feature_names_in_", None)
        return X if names is None else pd.DataFrame(X, columns=names, copy=False), y

    def _fit(self, X: Any, y: Any, **overrides: Any) -> Self:
        options = self.get_params(deep=False) | overrides
        schedule = {name: options.pop(name) for name in _SCHEDULE if name in options}
        rng = options.pop("random_state")
        options.pop("class_weight", None)
        self.results_ = MultiIndex(y, X, **options).fit(**schedule, rng=rng, progress=False)
        return self

    def _means(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        has_factors = any(variable.levels for variable in self.results_._fit.data.variables.values())
        X = validate_data(self, X, reset=False, skip_check_array=has_factors, **self._array_options())
        return np.array(self.results_.predict(X))

    def _array_options(self) -> dict[str, Any]:
        return {"dtype": np.float64, "ensure_all_finite": "allow-nan" if self.missing == "impute" else True}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing == "impute"
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The first release had neither parameter."""
        super().__setstate__({"background": False, "missing": "raise"} | state)

    @property
    def feature_importances_(self) -> np.ndarray:
        """The inclusion probability of each column of X; for a factor, the largest among its dummies."""
        check_is_fitted(self)
        probs, encoder = self.results_.inclusion_probs.to_numpy(), self.results_._fit.data.exog.encoder
        return np.array([probs[columns].max() for columns in encoder.columns_of_variable.values()])


def _has_factors(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and not all(map(pd.api.types.is_numeric_dtype, X.dtypes))


@public()
class MultiIndexRegressor(RegressorMixin, _Estimator):
    """`MultiIndex` as a scikit-learn regressor.

    A DataFrame's text and categorical columns are factors. For weights, groups or offsets, use `MultiIndex`.

    Parameters
    ----------
    family, dim, max_dim, basis, interactions, prior, background, missing
        As in `MultiIndex`.
    method, chains, draws, warmup, lam, n_jobs
        As in `MultiIndex.fit`, except that None for `n_jobs` is one worker.
    random_state : int, Generator or RandomState, optional
        The `rng` of `MultiIndex.fit`.

    Attributes
    ----------
    results_ : MultiIndexResults
        With the summary, effects and plots.

    Examples
    --------
    >>> import numpy as np, pacmim
    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> y = np.tanh(X[:, 0]) + 0.1 * np.random.default_rng(1).normal(size=100)
    >>> bool(pacmim.MultiIndexRegressor(method="map", random_state=0).fit(X, y).score(X, y) > 0.9)
    True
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
        missing: str = "raise",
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
        self.missing = missing

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array or DataFrame, rows by columns
        y : array
            A number for each row.

        Returns
        -------
        MultiIndexRegressor
            Itself.
        """
        return self._fit(*self._validated(X, y, y_numeric=True))

    def predict(self, X: Any) -> np.ndarray:
        """The posterior mean of the response.

        Parameters
        ----------
        X : array or DataFrame, rows by columns

        Returns
        -------
        ndarray
            A number for each row.
        """
        return self._means(X)


@public()
class MultiIndexClassifier(ClassifierMixin, _Estimator):
    """`MultiIndex` as a scikit-learn classifier: binomial for two classes, and multinomial for more.

    A DataFrame's text and categorical columns are factors. For groups or ordered classes, use `MultiIndex`.

    Parameters
    ----------
    dim, max_dim, basis, interactions, prior, background, missing
        As in `MultiIndex`.
    method, chains, draws, warmup, n_jobs
        As in `MultiIndex.fit`, except that None for `n_jobs` is one worker.
    random_state : int, Generator or RandomState, optional
        The `rng` of `MultiIndex.fit`.
    class_weight : dict or "balanced", optional
        As in scikit-learn. The probabilities are then those of a population with the classes so weighted.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    results_ : MultiIndexResults
        With the summary, effects and plots.

    Examples
    --------
    >>> import numpy as np, pacmim
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(150, 3))
    >>> y = np.where(3 * X[:, 0] > rng.logistic(size=150), "yes", "no")
    >>> pacmim.MultiIndexClassifier(method="map", random_state=0).fit(X, y).predict([[2, 0, 0]]).tolist()
    ['yes']
    """

    def __init__(
        self,
        *,
        dim: int | None = None,
        max_dim: int | None = None,
        basis: str = "auto",
        interactions: int | str = "auto",
        prior: Any = None,
        method: str = "mcmc",
        chains: int = 4,
        draws: int | None = None,
        warmup: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        background: bool = True,
        missing: str = "raise",
        class_weight: Any = None,
    ) -> None:
        self.class_weight = class_weight
        self.dim = dim
        self.max_dim = max_dim
        self.basis = basis
        self.interactions = interactions
        self.prior = prior
        self.method = method
        self.chains = chains
        self.draws = draws
        self.warmup = warmup
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.background = background
        self.missing = missing

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"class_weight": None} | state)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array or DataFrame, rows by columns
        y : array
            A label for each row.
        sample_weight : array, optional
            Whole numbers count copies of the rows. Other weights, and all with a `class_weight`, are `sample_weights`.

        Returns
        -------
        MultiIndexClassifier
            Itself.
        """
        X, y = self._validated(X, y)
        check_classification_targets(y)
        weights = _check_sample_weight(sample_weight, y, dtype=np.float64, ensure_non_negative=True)
        if not weights.any():
            raise ValueError("sample_weight is zero in every row")
        if not (is_used := weights > 0).all():
            X, y, weights = X[is_used], y[is_used], weights[is_used]
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"y has one class only, {self.classes_[0]!r}")
        names = [plain(label) for label in self.classes_]
        is_clear = len(set(names) - {""}) == len(names)  # labels that differ in spaces alone would merge
        response = pd.Categorical.from_codes(codes, pd.Index(names if is_clear else range(len(names))))
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            weights = weights / np.bincount(codes, weights)[codes]
        elif not (
            weights := weights * compute_class_weight(self.class_weight, classes=self.classes_, y=y)[codes]
        ).all():
            raise ValueError("class_weight must be above zero; leave out the rows of a class that does not count")
        kind = "freq_weights" if self.class_weight is None and not (weights % 1).any() else "sample_weights"
        given = {} if (weights == 1).all() else {kind: weights}
        return self._fit(X, response, family="binomial" if len(names) == 2 else "multinomial", **given)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The posterior probability of each class.

        Parameters
        ----------
        X : array or DataFrame, rows by columns

        Returns
        -------
        ndarray
            Rows by `classes_`.
        """
        means = self._means(X)
        return means if means.ndim == 2 else np.column_stack([1 - means, means])

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class.

        Parameters
        ----------
        X : array or DataFrame, rows by columns

        Returns
        -------
        ndarray
            One of `classes_` for each row.
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
