"""What results may ask of a fit's draws, whichever estimator made them."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array


class LinkPart(NamedTuple):
    """One summand of a link: a function of the indices in `members`, with a basis for each."""

    members: tuple[int, ...]
    bases: tuple[str, ...]  # "linear", "hermite", "fourier" or "wavelet"
    terms: int


class Shortfall(NamedTuple):
    """About how many times longer the chains must be for the diagnostics to pass: at most 1 if they do."""

    answers: float  # the predictions and the effects
    structure: float


class Posterior(ABC):
    """S draws in the user's units, chain after chain, each chain of the same length.

    Wherever `draws` is an argument it is an integer array that picks among the S, and the result has one row for
    each. Such results are draws-by-rows matrices, so callers pass rows in blocks.
    """

    chains: int
    max_dim: int
    #: (S,) each. Always "dim", "size" (non-zero weights), "noise" (the noise's standard deviation, averaged over
    #: rows; 1 for a binomial), "log_evidence" and "log_risk" (of the mean squared residual). Where they apply:
    #: "group_sd", "df" (Student), "dispersion" (negative binomial: variance = mean + dispersion mean^2), and for
    #: the learned noise "tail" (0 is Gaussian), "skew" and "outliers" (their share of rows), and beside a background
    #: "noise_growth" (in the log standard deviation, for each standard deviation of the indices' rank).
    trace: dict[str, np.ndarray]
    #: (sum of dim, p): an index is features(X, straightened) @ weights, with mean 0 and variance 1 in training.
    weights: csr_array
    first_index: np.ndarray  # (S + 1,): draw s has the rows first_index[s]:first_index[s + 1] of `weights`
    straightened: np.ndarray  # (sum of dim,) bool: the index reads the `skewed` columns on a log scale
    skewed: np.ndarray  # (p,) bool
    column_sd: np.ndarray  # (p,), 1 for a constant column
    linear_coef: np.ndarray  # (S, q)
    variance_probs: np.ndarray  # (p,): the probability that the noise's variance changes with a column
    group_effects: np.ndarray | None = None  # posterior mean of each group's intercept
    #: (p,), beside a background: the columns on which it depends, and the probability that the fit needs each column.
    in_background: np.ndarray | None = None
    need: np.ndarray | None = None
    #: Set by the search alone: the one best model, for point estimates. The draws are its Laplace approximation.
    mode: "Posterior | None" = None

    @abstractmethod
    def features(self, X: np.ndarray, straightened: bool = False) -> np.ndarray:
        """The columns of X, centred and divided by their standard deviation in training."""

    @abstractmethod
    def link(self, draw: int, Z: np.ndarray) -> np.ndarray:
        """g of one draw at index values Z (rows, dim): the predictor with the linear covariates at their means."""

    @abstractmethod
    def parts(self, draw: int) -> list[LinkPart]:
        """The summands of one draw's link."""

    @abstractmethod
    def predictor(self, X: np.ndarray, linear: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """g(Wx), the background and the linear terms, before any offset or inverse link, for a typical group."""

    def background_values(self, X: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """The background's part of the predictor."""
        return np.zeros((len(draws), len(X)))

    def response(self, predictor: np.ndarray) -> np.ndarray:
        """The mean (or quantile) of y, from the predictor with its offset added."""
        return predictor

    @abstractmethod
    def log_likelihood(
        self, y: np.ndarray, predictor: np.ndarray, X: np.ndarray, weights: np.ndarray | None, draws: np.ndarray
    ) -> np.ndarray:
        """Log density of each y, given the predictor with its offset added; each row as if from a new group."""

    @abstractmethod
    def simulate(
        self,
        predictor: np.ndarray,
        X: np.ndarray,
        weights: np.ndarray | None,
        draws: np.ndarray,
        rng: np.random.Generator,
        common: bool = False,
    ) -> np.ndarray:
        """A new y for each entry of the predictor with its offset added; each row as if from a new group.

        With `common`, all rows of a draw share their random numbers.
        """

    @abstractmethod
    def to_payload(self) -> dict[str, Any]:
        """Nested dicts and lists of numeric arrays and JSON scalars: all that prediction and `extend` need."""

    @classmethod
    @abstractmethod
    def from_payload(cls, payload: dict[str, Any]) -> Self:
        """The inverse of `to_payload`."""
