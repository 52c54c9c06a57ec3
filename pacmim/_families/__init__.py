"""One file for each family of responses. Importing it registers the family under its name."""

from dataclasses import dataclass
from typing import Any

from .._base.arguments import between
from .._base.messages import Message, Term, listing
from .._contract.family import FAMILIES
from .._data import Dataset
from .._storage.pickles import public
from . import (
    beta,
    binomial,
    cox,
    gamma,
    gaussian,
    learned,
    multinomial,
    negbinomial,
    ordinal,
    poisson,
    quantile,
    quasi,
    student,
    tweedie,
    two_part,
    weibull,
)
from .choice import plain_family

__all__ = ["Quantile", "read_family"]
_REGISTERED = (
    learned,
    gaussian,
    student,
    quantile,
    binomial,
    poisson,
    negbinomial,
    gamma,
    two_part,
    tweedie,
    beta,
    quasi,
    ordinal,
    multinomial,
    cox,
    weibull,
)


@public()
@dataclass(frozen=True)
class Quantile:
    """The family for regression on a quantile of the response.

    Parameters
    ----------
    q : float
        Which quantile, with 0 < q < 1.
    """

    q: float = 0.5

    def __post_init__(self) -> None:
        between(self.q, "the quantile q")


def read_family(family: Any, data: Dataset, may_guess: bool) -> tuple[str, float]:
    """The family's name, and its quantile, once the response is known to suit it."""
    names = sorted(name for name, kind in FAMILIES.items() if kind.is_chosen_by_name)
    if not isinstance(family, Quantile) and not (isinstance(family, str) and family in names):
        made = Term("a pacmim.Quantile", "quantile_family()")
        raise ValueError(Message(f"family must be one of {listing(names, len(names))} or ", made, f", not {family!r}"))
    name, q = (quantile.Pinball.name, float(family.q)) if isinstance(family, Quantile) else (family, 0.5)
    if FAMILIES[name].learns_noise and (may_guess or data.is_censored):
        name = plain_family(data) or name
    FAMILIES[name].check(data.outcome())
    return name, q
