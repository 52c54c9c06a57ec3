"""What results may ask of a fit's draws, whichever estimator made them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from .family import Carrying, Family, Given, noise_shape
from .inputs import Specification
from .unseen import draw_effects, mean_over, spread_of


class LinkPart(NamedTuple):
    """One summand of a link: a function of the indices in `members`, with a basis for each."""

    members: tuple[int, ...]
    bases: tuple[str, ...]  # "linear", "hermite", "fourier" or "wavelet"
    terms: int


class Shortfall(NamedTuple):
    """About how many times longer the chains must be for the diagnostics to pass: at most 1 if they do."""

    answers: float  # the predictions and the effects
    structure: float


class GroupDraws(NamedTuple):
    """The effects of one grouping. Each has a last axis more if the predictor has several columns."""

    effects: np.ndarray  # (S, levels, terms)
    covariance: np.ndarray  # (S, terms, terms)
    is_drawn: bool = True  # format 1 stored the effects' means alone, which then stand in every draw


class SerialDraws(NamedTuple):
    """Of the AR(1) path in the predictor. It is noise: every density, mean and simulation integrates it out."""

    sd: np.ndarray  # (S,), with a last axis more if the predictor has several columns
    time_scale: np.ndarray  # (S, outputs): the steps in which its correlation falls to 1 / e


class BackgroundTerms(NamedTuple):
    functions: np.ndarray  # by rows
    coefficients: np.ndarray  # draws by functions; standard normal a priori
    unseen: np.ndarray  # draws by rows: the rest of the background, which the likelihood does not see
    unseen_variance: np.ndarray  # by rows


class Posterior(ABC):
    """S draws in the user's units, chain after chain, each chain of the same length.

    Wherever `draws` is an argument it is an integer array that picks among the S, and the result has one row for
    each. Such results are draws-by-rows matrices, so callers pass rows in blocks.

    The predictor has several columns, along a last axis, for several responses and for unordered classes (the log
    odds of each against the first). So have `linear_coef`, `link` and `background_values`.

    `unseen` has an entry for each grouping: its terms at these rows if its effects are to be integrated out, as
    those of a new group, and otherwise None. Left empty, nothing is integrated out.

    `rows` are those of `X`, whole. Times to an event need them.
    """

    family: Family
    chains: int
    max_dim: int
    #: (S,) each. Always "dim", "size" (non-zero weights), "noise" (the noise's standard deviation, averaged over
    #: rows; 1 where there is none), "log_evidence" and "log_risk" (of the mean squared residual). With groups,
    #: "group_sd", of the first effect. Then the family's: "df" (Student), "dispersion" (negative binomial: variance =
    #: mean + dispersion mean^2; gamma: variance = dispersion mean^2), "shape" (Weibull), "cut1", "cut2", ...
    #: (ordinal), and for the learned noise "tail" (0 is Gaussian), "skew" and "outliers" (their share of rows), and
    #: beside a background "noise_growth" (in the log standard deviation, for each one of the indices' rank).
    trace: dict[str, np.ndarray]
    #: (sum of dim, p): an index is features(X, transformed) @ weights, with mean 0 and variance 1 in training.
    weights: csr_array
    first_index: np.ndarray  # (S + 1,): draw s has the rows first_index[s]:first_index[s + 1] of `weights`
    transformed: np.ndarray  # (sum of dim,) bool: the index reads the `skewed` columns on a log scale
    skewed: np.ndarray  # (p,) bool
    column_sd: np.ndarray  # (p,), 1 for a constant column
    linear_coef: np.ndarray  # (S, q)
    variance_probs: np.ndarray  # (p,): the probability that the noise's variance changes with a column
    groups: tuple[GroupDraws, ...] = ()
    serial: SerialDraws | None = None
    residual_covariance: np.ndarray | None = None  # (S, r, r), of several responses
    #: (p,) bool: the columns that act in every draw, outside the indices: in the background, or through `keep`.
    always_acts: np.ndarray | None = None
    #: (p,), with `keep`: the probability that a column acts through a kept variable's fitted dependence on it.
    through_propensity: np.ndarray | None = None
    #: (p,), beside a background: the columns on which it depends, and the probability that the fit needs each column.
    in_background: np.ndarray | None = None
    need: np.ndarray | None = None
    needed: np.ndarray | None = None  # (any number, p) bool: joint draws of that
    holds_dim: bool = False  # beside a background, at what the search found
    in_steps: np.ndarray | None = None  # (p,) bool: the columns at whose thresholds the background jumps
    #: (p,), with pooled factors: in their columns, the probability that the levels differ; otherwise 0.
    through_levels: np.ndarray | None = None
    #: (S, p) bool: the columns that act through their own terms in the background. Their `need` is NaN.
    own_acts: csr_array | None = None
    #: Set by the search alone: the one best model, for point estimates. The draws keep its form.
    mode: "Posterior | None" = None
    #: Part of the predictor and the link, that gives each draw the response's mean. The likelihood leaves it out.
    #: (S,), with a last axis if the predictor has one.
    shift: np.ndarray | None = None
    #: Equally likely values of the standardised noise, for simulation, where the likelihood's own shape would be wrong.
    residuals: np.ndarray | None = None

    def shifted(self, shift: np.ndarray | None, mode: "Posterior | None" = None) -> Self:
        """With this `shift`, and with this mode or else its own unshifted."""
        other = copy(self)
        other.shift, other.mode = shift, mode or (self.mode and self.mode.shifted(None))
        return other

    def with_levels_as_groups(self) -> Self:
        """The pooled factors' effects leave the predictor, and follow those of the groupings."""
        return self

    def _unshifted(self, predictor: np.ndarray, draws: np.ndarray) -> np.ndarray:
        return predictor if self.shift is None else predictor - self.shift[draws, None]

    @abstractmethod
    def features(self, X: np.ndarray, transformed: bool = False) -> np.ndarray:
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

    def in_indices(self) -> csr_array:
        """Draws by columns: above 0 where some index has the column."""
        weights = self.weights
        entries = (weights.data != 0).astype(np.float32), weights.indices, weights.indptr[self.first_index]
        return csr_array(entries, shape=(len(self.first_index) - 1, weights.shape[1]), copy=True)

    def background_terms(self, X: np.ndarray, draws: np.ndarray) -> BackgroundTerms:
        """Of a predictor with one column, where `in_background` is set."""
        raise NotImplementedError

    def prior_inclusion(self, specification: Specification) -> np.ndarray | None:
        """(p,): each column's inclusion before the data were seen, if the estimator can say."""
        return None

    @abstractmethod
    def _parameters(self, draws: np.ndarray) -> np.ndarray:
        """The family's, with a row for each draw."""

    def changing(self) -> tuple[np.ndarray, np.ndarray] | None:
        """As `Family.changing`, in every draw."""
        return self.family.changing(self._parameters(np.arange(len(self.first_index) - 1)))

    def _noise_features(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _given(
        self, X: np.ndarray, weights: np.ndarray | None, draws: np.ndarray, rows: Carrying | None = None
    ) -> Given:
        features = self._noise_features(X) if self.family.learns_noise else X.T[:0]
        return Given(self._parameters(draws), self.family.weights(weights, len(X)), features, rows)

    def noise_sd(self, X: np.ndarray, weights: np.ndarray | None, draws: np.ndarray) -> np.ndarray:
        return self.family.noise_sd(self._given(X, weights, draws))

    def _spread(self, unseen: Sequence[np.ndarray | None], draws: np.ndarray) -> np.ndarray | None:
        return spread_of([own.covariance[draws] for own in self.groups], unseen)

    def response(
        self,
        predictor: np.ndarray,
        draws: np.ndarray,
        which: str = "mean",
        times: np.ndarray | None = None,
        unseen: Sequence[np.ndarray | None] = (),
        rows: Carrying | None = None,
        given: float | None = None,
    ) -> np.ndarray:
        """The mean (or quantile) of y, from the predictor with its offset added.

        A last axis runs over classes or responses, or over `times` if `which` is "survival", "risk" or "rmst".
        """
        expected = self.family.expectation(self._parameters(draws), which, times, rows, given)
        spread = None if self.family.is_continuous else self._spread(unseen, draws)
        is_exponential = self.family.link == "log" and predictor.ndim == 2 and not self.family.is_censored
        if self.serial and spread is not None and is_exponential and which == "mean":
            return expected(predictor + spread**2 / 2)
        return expected(predictor) if spread is None else mean_over(lambda effect: expected(predictor + effect), spread)

    def moment(
        self,
        which: str,
        predictor: np.ndarray,
        X: np.ndarray,
        weights: np.ndarray | None,
        draws: np.ndarray,
        unseen: Sequence[np.ndarray | None] = (),
    ) -> np.ndarray:
        """As `response`, where `which` is "zero", "positive" or "sd"."""
        family, given, spread = self.family, self._given(X, weights, draws), self._spread(unseen, draws)

        def overall(function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
            return function(predictor) if spread is None else mean_over(lambda by: function(predictor + by), spread)

        mean = self.response(predictor, draws, unseen=unseen)
        if which == "sd":
            expected = partial(family.expected, parameters=given.parameters, which="mean", times=None)
            return np.sqrt(np.maximum(overall(lambda at: family.variance(at, given) + (expected(at) - mean) ** 2), 0))
        zero = overall(lambda at: family.zero_chance(self._unshifted(at, draws), given))
        return zero if which == "zero" else mean / np.maximum(1 - zero, 1e-15)

    def log_likelihood(
        self,
        y: np.ndarray,
        predictor: np.ndarray,
        X: np.ndarray,
        weights: np.ndarray | None,
        draws: np.ndarray,
        unseen: Sequence[np.ndarray | None] = (),
        rows: Carrying | None = None,
    ) -> np.ndarray:
        """Draws by rows: the log density of one copy of each row's y, given the predictor with its offset added."""
        if (spread := self._spread(unseen, draws)) is not None:
            return self.log_marginal(y, predictor, X, weights, draws, spread, rows)
        return self.family.log_density(y, self._unshifted(predictor, draws), self._given(X, weights, draws, rows))

    def log_marginal(
        self,
        y: np.ndarray,
        predictor: np.ndarray,
        X: np.ndarray,
        weights: np.ndarray | None,
        draws: np.ndarray,
        spread: np.ndarray,
        rows: Carrying | None = None,
    ) -> np.ndarray:
        """`log_likelihood` with a Gaussian effect of this spread added to the predictor, and integrated out."""
        given = self._given(X, weights, draws, rows)
        return self.family.log_marginal(y, self._unshifted(predictor, draws), given, spread)

    def simulate(
        self,
        predictor: np.ndarray,
        X: np.ndarray,
        weights: np.ndarray | None,
        draws: np.ndarray,
        rng: np.random.Generator,
        common: bool = False,
        unseen: Sequence[np.ndarray | None] = (),
        rows: Carrying | None = None,
    ) -> np.ndarray:
        """A new y for each draw and row, from the predictor with its offset added.

        Classes come as codes, times uncensored, and several responses along a last axis. With `common`, all rows of
        a draw share their random numbers.
        """
        if (spread := self._spread(unseen, draws)) is not None:
            predictor = predictor + draw_effects(spread, rng, noise_shape(predictor, common))
        predictor = self._unshifted(predictor, draws)
        if self.residuals is not None:
            return predictor + self.noise_sd(X, weights, draws) * rng.choice(
                self.residuals, noise_shape(predictor, common)
            )
        return self.family.simulate(predictor, self._given(X, weights, draws, rows), rng, common)

    @abstractmethod
    def to_payload(self) -> dict[str, Any]:
        """Nested dicts and lists of numeric arrays and JSON scalars: all that prediction and `extend` need."""

    @classmethod
    @abstractmethod
    def from_payload(cls, payload: dict[str, Any]) -> Self:
        """The inverse of `to_payload`."""
