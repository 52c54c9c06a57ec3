"""Signs that the data do not suit the model. Each check gives a message, or None."""

from collections.abc import Iterator

import numpy as np

from ..._base.messages import Message, Term, listing
from ..._contract.family import FAMILIES
from ..fit import Fit

_MOST_CLASSES = 10
_ALIKE = 0.9


def duplicated_rows(fit: Fit) -> str | None:
    data, family = fit.data, fit.family
    if data.groupings or family.is_discrete or family.has_atoms or family.is_categorical or not data.variables:
        return None
    y = data.y if data.y.ndim == 1 else data.y[:, 0]
    n, distinct = len(y), len(np.unique(y))
    if distinct > 0.8 * n:
        return None
    matrix, (lowest, highest) = data.X, data.exog.range
    mixture = np.random.default_rng(0).normal(size=len(lowest)) / np.where(highest > lowest, highest - lowest, 1)
    fingerprint = np.einsum("ij,j->i", matrix, mixture) + data.linear.matrix.sum(axis=1)
    count = n - len(np.unique(fingerprint + 1j * y))
    # Rounded values repeat by chance, and then the covariates and the response each repeat far more often alone.
    alone = n - max(distinct, len(np.unique(fingerprint)))
    if count < max(0.2 * n, _ALIKE * alone) or distinct < min(20, (n - count) / 2):
        return None
    return Message(
        f"{count} of {n} rows repeat another row exactly, which overstates the evidence for columns and indices: "
        "drop the copies, or pass ",
        Term("groups="),
        " if they are repeated measures.",
    )


def separation(fit: Fit) -> str | None:
    """Only an unshrunk coefficient can run off, so the linear and the kept terms are searched."""
    data = fit.data
    if not (data.linear.encoder.columns or data.kept) or not (sides := list(_sides(fit))):
        return None
    found = [name for name, values in _unshrunk_columns(fit) if any(_separates(values, *each) for each in sides)]
    if not found:
        return None
    return (
        f"The outcome is perfectly separated by {listing(dict.fromkeys(found))}: the data put no limit on that effect, "
        "so its size and one end of its interval come from the prior. Report the other end, or merge rare levels."
    )


def _sides(fit: Fit) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Pairs of masks: the rows that would keep the predictor from falling for ever, and those from rising."""
    family, y = fit.family, fit.data.y
    if family.is_categorical and not family.is_ordered:
        yield from ((y == k, y != k) for k in range(fit.width()))
    elif family.is_categorical:
        yield from ((y > k, y <= k) for k in (0, fit.width() - 2))
    elif family.is_probability:
        yield y > 0, y < 1
    elif family.is_censored:
        yield from ((y[:, 1] == cause, np.ones(len(y), bool)) for cause in range(1, int(y[:, 1].max()) + 1))
    elif family.is_discrete or family.has_atoms:
        yield y > 0, np.ones(len(y), bool)


def _unshrunk_columns(fit: Fit) -> Iterator[tuple[str, np.ndarray]]:
    data = fit.data
    for name in [*data.linear.encoder.position, *data.kept]:
        if levels := data.variables[name].levels:
            yield from ((f"{name} = {level}", data.observed(name) == k) for k, level in enumerate(levels))
    factors = {
        j
        for term in data.linear.encoder.terms
        if term.is_factor and len(term.variables) == 1
        for j in range(term.start, term.stop)
    }
    for j, name in enumerate(data.linear.encoder.columns):
        if j not in factors:
            yield name, data.linear.matrix[:, j]
    yield from ((name, data.observed(name)) for name in data.kept if not data.variables[name].levels)


def _separates(values: np.ndarray, high: np.ndarray, low: np.ndarray) -> bool:
    if values.min() == values.max() or not (high.any() and low.any()):
        return False
    return bool(values[high].min() >= values[low].max() or values[high].max() <= values[low].min())


def discrete_response(fit: Fit) -> str | None:
    """For a family that was left to its default, and could not be told from the response."""
    y = fit.data.y
    if not FAMILIES[fit.specification.family].learns_noise or y.ndim > 1:
        return None
    if (count := len(np.unique(y))) == 2:
        looks, names = "takes two values", ["binomial"]
    elif count <= min(_MOST_CLASSES, len(y) / 5) and (y == y.round()).all():
        looks, names = f"takes {count} whole values, like classes or scores,", ["ordinal", "multinomial"]
    else:
        return None
    options = [part for name in names for part in (" or ", Term(f"family={name!r}"))][1:]
    return Message(f"The response {looks} but was fitted as continuous: consider ", *options, ".")
