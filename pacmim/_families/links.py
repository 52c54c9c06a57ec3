"""The links for probabilities, as distribution functions. `_core.families.links` has their compiled counterparts."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, log_expit, log_ndtr, logit, ndtr, ndtri

from .._base.messages import Message, Term, listing
from .._contract.family import FAMILIES


class Link(NamedTuple):
    code: int  # in the core
    below: Callable[[Any], np.ndarray]
    log_below: Callable[[Any], np.ndarray]
    log_above: Callable[[Any], np.ndarray]
    quantile: Callable[[Any], np.ndarray]

    def log_between(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """From the nearer tail, in which nothing cancels. One end may be infinite."""
        is_upper = low + high > 0
        near = np.where(is_upper, self.log_above(low), self.log_below(high))
        far = np.where(is_upper, self.log_above(high), self.log_below(low))
        return near + np.log(-np.expm1(np.minimum(far - near, -1e-300)))


def _hazard(x: Any) -> np.ndarray:
    return np.exp(np.minimum(x, 300))


def _log_cloglog(x: Any) -> np.ndarray:
    return np.where(x < -36, x, np.log(-np.expm1(-_hazard(np.maximum(x, -36)))))


LINKS = {
    "logit": Link(0, expit, log_expit, lambda x: log_expit(-x), logit),
    "probit": Link(1, ndtr, log_ndtr, lambda x: log_ndtr(-x), ndtri),
    "cloglog": Link(
        2, lambda x: -np.expm1(-_hazard(x)), _log_cloglog, lambda x: -_hazard(x), lambda p: np.log(-np.log1p(-p))
    ),
}


def read_link(family: str, link: Any) -> str | None:
    """None for the family's usual link."""
    kind = FAMILIES[family]
    if link is None or (isinstance(link, str) and link == kind.link):
        return None
    if not isinstance(link, str) or link not in kind.other_links:
        links = listing([kind.link, *kind.other_links])
        raise ValueError(Message(Term(f"link={link!r}"), " is not available for ", kind.option(), f"; it has {links}"))
    return link
