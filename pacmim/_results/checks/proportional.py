"""Whether a variable's effect on the hazard changes with time, which the survival families do not allow.

It is a score test of the variable times a line and a parabola in the events' order (Grambsch and Therneau, 1994). The
scores are those of the fit's own likelihood, in a few periods, so rounded times do not set it off. Their variance is
the sum of their squares by row, so neither do weights.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.linalg import pinvh
from scipy.special import chdtrc, exprel

from ..._base.messages import Message, Term, listing
from ..._families.hazards import Hazards
from ..fit import Fit, product
from ..scale import Scale

_PERIODS, _DRAWS, _MOST_LEVELS = 8, 20, 50
_LEVEL = 0.001  # for all the variables of a question together
#: The SD among the events of what time adds to the log hazard. Enough rows show some change in any effect, and a
#: treatment with less than this keeps within about 15% of its average hazard ratio.
_SLIGHT = 0.07


class Scores(NamedTuple):
    """Of the predictor, by rows and periods, with the rows' weights."""

    slopes: np.ndarray
    bends: np.ndarray
    events: np.ndarray  # by periods


def require_proportional(fit: Fit, scale: Scale, names: Iterable[str]) -> None:
    """Refuses a question about survival that moves or divides by a variable whose effect changes with time."""
    if changing := changing_with_time(fit, scale, names):
        raise ValueError(explanation(changing))


def changing_with_time(fit: Fit, scale: Scale, names: Iterable[str]) -> list[str]:
    """Those whose answers would be wrong, the surest first. The predictor gives the average log hazard ratio."""
    if not fit.family.is_censored or scale.which == "linear":
        return []
    names = [name for name in dict.fromkeys(names) if name in fit.data.variables]
    found = sorted((*evidence(fit, name), name) for name in names)
    return [name for chance, size, name in found if chance < _LEVEL / len(names) and size > _SLIGHT]


def concern(fit: Fit) -> str | None:
    changing = changing_with_time(fit, Scale(), fit.data.variables)
    return explanation(changing) if changing else None


def explanation(names: list[str]) -> Message:
    return Message(
        f"The hazards are not proportional: the effect of {listing(names)} changes with time, so this fit's survival, "
        "risk and restricted mean are wrong where it differs. Fit its levels apart, or end the follow-up earlier. ",
        Term("which='linear'", 'which = "linear"'),
        " gives the log hazard ratio averaged over time.",
    )


def evidence(fit: Fit, name: str) -> tuple[float, float]:
    """The p-value, and the size as `_SLIGHT` has it."""
    if "proportional" not in fit.memory:
        fit.memory["proportional"] = _scores(fit), {}
    scores, known = fit.memory["proportional"]
    if name not in known:
        known[name] = _test(scores, _columns(fit, name), fit.data.freq_weights)
    return known[name]


def _columns(fit: Fit, name: str) -> np.ndarray:
    """A factor's commonest levels, or a number's ranks."""
    position = np.unique(fit.data.observed(name), return_inverse=True)[1]
    totals = np.bincount(position, fit.row_weights)
    if fit.data.variables[name].levels:
        return position[:, None] == np.argsort(-totals, kind="stable")[: min(len(totals) - 1, _MOST_LEVELS)]
    return ((totals.cumsum() - totals / 2) / totals.sum())[position, None]


def _scores(fit: Fit) -> Scores:
    family, event, draws = fit.family, fit.data.y[:, 1], fit.draws(_DRAWS)
    assert isinstance(family, Hazards)
    weights = product(np.ones(len(event)), fit.data.weights, fit.row_weights)
    assert weights is not None
    ends, shares = family.ends(fit.data.y), np.arange(1, _PERIODS + 1) / _PERIODS
    edges = np.unique(np.quantile(ends[1], shares, weights=weights * event, method="inverted_cdf"))
    has_event = (np.searchsorted(edges, ends[1])[:, None] == np.arange(len(edges))) * event[:, None]

    def baseline(times: np.ndarray) -> np.ndarray:
        risk = fit.posterior.response(np.full((len(draws), 1), -50.0), draws, "risk", times)
        return risk[:, 0] * np.exp(50)  # so small a risk is the cumulative hazard

    reached = np.pad(baseline(edges), [(0, 0), (1, 0)])[:, None]
    expected, bends = np.empty((2, *has_event.shape))
    for block in fit.blocks(fit.data.rows(), draws, "conditional", len(edges)):
        where, risk = block.where, np.exp(np.minimum(block.predictor, 50))[..., None]
        low, high = (baseline(times[where])[..., None] for times in ends)
        survived = risk * (np.clip(low, reached[..., :-1], reached[..., 1:]) - reached[..., :-1])
        in_span = np.minimum(risk * (high - low), 100)
        slope = 1 / exprel(in_span)
        expected[where] = (survived + has_event[where] * (1 - slope)).mean(axis=0)
        bends[where] = (survived + has_event[where] * slope * (slope + in_span - 1)).mean(axis=0)
    events = weights @ has_event
    mended = events / (weights @ expected + 1e-300)  # a baseline of the wrong shape is not the variable's doing
    return Scores(weights[:, None] * (has_event - mended * expected), weights[:, None] * mended * bends, events)


def _test(scores: Scores, columns: np.ndarray, copies: np.ndarray | None) -> tuple[float, float]:
    (slopes, bends, events), terms = scores, columns.astype(float)
    if len(events) < 2 or not np.ptp(terms, axis=0).any():
        return 1.0, 0.0
    order = (events.cumsum() - events / 2) / events.sum() - 0.5
    powers = order ** np.arange(min(len(events), 3))[:, None]
    width = len(powers) * terms.shape[1]
    influence, information = np.zeros((len(terms), width)), np.zeros((width, width))
    for slope, bend, power in zip(slopes.T, bends.T, powers.T, strict=True):
        centred = terms - bend @ terms / (bend.sum() + 1e-300)
        influence += np.kron(power, centred * slope[:, None])
        information += np.kron(np.outer(power, power), (centred.T * bend) @ centred)
    # The terms' constant effects are taken out, since the fit shrinks those or leaves them out.
    constant, timed = slice(terms.shape[1]), slice(terms.shape[1], None)
    overlap = pinvh(information[constant, constant], rtol=1e-9) @ information[constant, timed]
    influence = influence[:, timed] - influence[:, constant] @ overlap
    left = information[timed, timed] - information[timed, constant] @ overlap
    score, squares = influence.sum(axis=0), (influence.T / (1 if copies is None else copies)) @ influence
    inverse, rank = pinvh(squares, rtol=1e-9, return_rank=True)
    size = np.sqrt(max(score @ pinvh(left, rtol=1e-9) @ score, 0) / events.sum())
    return float(chdtrc(max(rank, 1), score @ inverse @ score)), float(size)
