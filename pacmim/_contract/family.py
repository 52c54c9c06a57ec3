"""All that the package knows of a family of responses. Nothing else asks for a family's name."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from .._base.messages import Message, Term, listing
from .design import Design
from .inputs import Observations, Specification
from .unseen import log_mean_over, log_mean_over_columns

#: By name; `pacmim._families` fills it.
FAMILIES: dict[str, type["Family"]] = {}
_SURVIVAL_HINT = "; use ", Term("family='cox'"), " or ", Term("family='weibull'")


class Outcome(NamedTuple):
    """A response as the user gave it."""

    name: str
    values: np.ndarray  # (n,); (n, 2) times and events; (n, r) several responses
    levels: tuple[Any, ...]  # if any, the values are codes into them
    is_ordered: bool  # whether the user put the levels in their order
    is_censored: bool
    weights: np.ndarray | None


class Carrying(Protocol):
    """Rows, training or new."""

    @property
    def X(self) -> np.ndarray: ...
    @property
    def linear(self) -> np.ndarray: ...
    @property
    def design(self) -> Design: ...


class Given(NamedTuple):
    """What the distribution of a response depends on, besides the predictor."""

    parameters: np.ndarray  # (draws, width), as the core's family holds them
    weights: np.ndarray  # (rows,)
    features: np.ndarray  # (features, rows), with which the noise may change
    rows: Carrying | None = None  # for hazards, which may depend on a row's stratum, its entry and its columns


@dataclass(frozen=True)
class Family(ABC):
    """A distribution for the response given the predictor, with the constants that fit it to one table.

    The methods take a predictor of draws by rows in the user's units, with a last axis if it has several columns.
    The user's predictor is `centre + scale *` the core's.
    """

    name: ClassVar[str]
    is_chosen_by_name: ClassVar[bool] = True
    link: ClassVar[str] = "identity"  # as R's `make.link` names it
    other_links: ClassVar[tuple[str, ...]] = ()
    parts: ClassVar[tuple[str, ...]] = ()  # the predictor's columns, where several give one mean
    offset_shares: ClassVar[Any] = 1  # of the offset, in each column of the predictor
    noise_law: ClassVar[str] = ""  # as the summary states it, in the words of `traces`
    coefficient: ClassVar[str] = "coefficient"  # what a linear term's coefficient is called
    mean: ClassVar[str] = "mean"  # what `which="mean"` is called
    is_continuous: ClassVar[bool] = False  # the response is the predictor plus noise
    is_discrete: ClassVar[bool] = False
    has_dispersion: ClassVar[bool] = False  # a parameter that measures the rows' scatter about their means
    is_probability: ClassVar[bool] = False  # its means lie between 0 and 1
    is_categorical: ClassVar[bool] = False  # its means are the probabilities of the levels, along a last axis
    is_censored: ClassVar[bool] = False
    is_ordered: ClassVar[bool] = False
    has_noise_model: ClassVar[bool] = True  # it can simulate a response
    has_atoms: ClassVar[bool] = False  # though not discrete, it expects some values to repeat
    may_be_tempered: ClassVar[bool] = False  # if its variance turns out to be far too small for the rows
    is_quasi: ClassVar[bool] = False  # only the mean is modelled, and the search sets the likelihood's temperature
    learns_noise: ClassVar[bool] = False
    is_gaussian: ClassVar[bool] = False
    matches_mean: ClassVar[bool] = True  # its likelihood alone gives the fitted rows their response's mean
    takes_lam: ClassVar[bool] = False
    takes_copies: ClassVar[bool] = True  # a row's likelihood can be raised to a power
    weights_are_trials: ClassVar[bool] = False
    prior_variance: ClassVar[float] = 1  # of the link, in the core's units

    arguments: tuple[Any, ...] = ()
    centre: Any = 0.0  # a number, or an array with one for each column
    scale: Any = 1.0
    weight_scale: float = 1.0
    temper: float = 1.0  # the power to which the fit raised its likelihood

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            FAMILIES[cls.name] = cls

    @classmethod
    def check(cls, outcome: Outcome) -> None:
        """Raises a ValueError that names the column and the cause, if this is no response for the family."""
        if outcome.is_censored != cls.is_censored:
            need = "needs a response Surv(time, event)" if cls.is_censored else "cannot take censored times"
            raise ValueError(Message(cls.option(), f" {need}", *(() if cls.is_censored else _SURVIVAL_HINT)))
        if outcome.values.ndim > 1 and not (cls.is_censored or cls.takes_lam):
            raise ValueError(Message("several responses need ", Term("family='gaussian'"), ", not ", cls.option()))
        if outcome.levels and not cls.is_probability:
            hints = ("binomial",) if len(outcome.levels) == 2 else ("multinomial", "ordinal")
            options = [part for hint in hints for part in (" or ", Term(f"family={hint!r}"))][1:]
            raise ValueError(
                Message(f"the response {outcome.name!r} has the classes {listing(outcome.levels)}; use ", *options)
            )

    @classmethod
    def option(cls) -> Term:
        return Term(f"family={cls.name!r}")

    @classmethod
    def refusal(cls, outcome: Outcome, need: str) -> ValueError:
        return ValueError(Message("for ", cls.option(), f", the response {outcome.name!r} must {need}"))

    @classmethod
    @abstractmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> "Family":
        """The family for these rows, which have so many columns in the core."""

    @abstractmethod
    def core(self) -> Any:
        """A new instance of its compiled counterpart, which the sampler and the search use."""

    @abstractmethod
    def log_density(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        """Draws by rows."""

    @abstractmethod
    def simulate(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        """With `common`, all rows of a draw share their random numbers."""

    def expected(self, predictor: np.ndarray, parameters: np.ndarray, which: str, times: Any) -> np.ndarray:
        """`which` is "mean", or for a censored response "survival", "risk" or "rmst" at `times`."""
        return predictor

    def zero_chance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        """Of a family whose likelihood says how often the response is exactly 0."""
        raise NotImplementedError

    def variance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        """Of a response that is a number; it need only broadcast to the shape of the means."""
        raise NotImplementedError

    def expectation(
        self, parameters: np.ndarray, which: str, times: Any, rows: Carrying | None, given: float | None
    ) -> Callable[[np.ndarray], np.ndarray]:
        """`expected` at some rows, as a function of their predictor. Survival starts at the time `given`."""
        return partial(self.expected, parameters=parameters, which=which, times=times)

    def changing(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """The columns, of X and then linear, whose effects may change with time; and by draws, whether they do."""
        return None

    def carried(self, data: Observations) -> np.ndarray | None:
        """What else the compiled family reads, with a column for each row."""
        return None

    def log_marginal(self, y: np.ndarray, predictor: np.ndarray, given: Given, spread: np.ndarray) -> np.ndarray:
        """`log_density` with a Gaussian effect of this spread added to the predictor, and integrated out."""
        if predictor.ndim > 2:
            return log_mean_over_columns(lambda effect: self.log_density(y, predictor + effect, given), spread)
        peak, precision = self.pin(y, given)
        return log_mean_over(
            lambda effect: self.log_density(y, predictor + effect, given), spread, peak - predictor, precision
        )

    def pin(self, y: np.ndarray, given: Given) -> tuple[Any, Any]:
        """Where each row alone would put its predictor, and with what precision: to place a quadrature."""
        return 0.0, 0.0

    def variance_probs(self, parameters: np.ndarray, columns: int) -> np.ndarray:
        """The probability that the noise's variance changes with each of the core's columns."""
        return np.zeros(columns)

    def in_core_units(self, y: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The response, and the offset of each output, that the compiled family takes."""
        return y, (offset + self.centre)[None]

    def mixing(self, earlier: np.ndarray) -> np.ndarray | None:
        """(draws, columns, outputs): what makes a predictor of several columns from the core's. None for one column.

        `earlier` is (draws, outputs, responses): the coefficients of earlier responses, as `_core.model.problem` says.
        """
        return None

    def parameters(self, stored: np.ndarray, mixing: np.ndarray | None) -> np.ndarray:
        """What its other methods take, from the compiled family's."""
        return stored

    def residual_covariance(self, parameters: np.ndarray) -> np.ndarray | None:
        return None

    def weights(self, weights: np.ndarray | None, rows: int) -> np.ndarray:
        return np.ones(rows) if weights is None else weights / self.weight_scale

    def powers(self, data: Observations) -> np.ndarray | None:
        """To which the rows' likelihoods are raised."""
        if self.temper == 1:
            return data.copies
        return self.temper * (np.ones(len(data.y)) if data.copies is None else data.copies)

    def traces(self, parameters: np.ndarray) -> dict[str, np.ndarray]:
        """Its parameters by name, as users know them."""
        return {}

    @property
    def title(self) -> str:
        """As the summary names it."""
        return self.name

    @property
    def resists_outliers(self) -> bool:
        """Whether far residuals count for less than their squares."""
        return self.is_continuous and not self.is_gaussian

    def by_least_squares(self) -> Self:
        """Of a family that learns its noise: with Gaussian tails, so that only the variance is learned."""
        raise NotImplementedError

    def widened(self) -> Self | None:
        """Of a family that learns its noise: with a variance that may change far more."""
        return None

    def noise_sd(self, given: Given) -> np.ndarray:
        """Draws by rows, of a family that learns its noise: the scale of its distribution."""
        raise NotImplementedError

    def beside_background(self) -> Self:
        return self

    def to_payload(self) -> dict[str, Any]:
        return {"name": self.name, **vars(self)}

    @staticmethod
    def from_payload(payload: dict[str, Any]) -> "Family":
        return FAMILIES[payload["name"]](**{key: value for key, value in payload.items() if key != "name"})


def noise_shape(predictor: np.ndarray, common: bool) -> tuple[int, int]:
    """Of the random numbers for a simulation."""
    return len(predictor), 1 if common else predictor.shape[1]
