"""How much a posterior mean would vary between samples, where the likelihood's own account of that will not do.

With weights w scaled to Kish's effective size, let c_i be the posterior covariance of a quantity with row i's log
likelihood. The infinitesimal jackknife (Giordano and Broderick, 2023) takes w_i c_i to be the row's influence, and the
sampling variance is the sum of the influences' squares, once they are added up by cluster and centred in their strata.
It leaves out what the prior and any group effects contribute, which is the posterior variance less the sum of
w_i c_i^2. That part is added where it is positive.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .fit import Fit
from .targeting.score import score_and_information
from .units import Units, has_units

_BATCHES = 8
_KEPT = 4  # sets of draws whose matrices a fit remembers
_LEVERAGE_DRAWS, _PARAMETER_DRAWS, _MOST_LEVERAGE = 200, 4, 0.8


class _Forms(NamedTuple):
    """Quadratic forms in a quantity's centred draws, and the linear one that gives each pool's influence."""

    sampling: np.ndarray
    information: np.ndarray
    influences: np.ndarray | None


def is_survey(fit: Fit) -> bool:
    """Whether its rows stand for a population, so that an average over them has a sampling error too."""
    return fit.data.sample_weights is not None or has_units(fit.data)


def needs_design(fit: Fit) -> bool:
    return is_survey(fit) or fit.family.is_quasi or fit.family.temper < 1


def units_of(fit: Fit) -> Units | None:
    if "units" not in fit.memory:
        fit.memory["units"] = Units.of(fit.data, fit.row_weights)
    return fit.memory["units"]  # type: ignore[no-any-return]


def kish_weights(fit: Fit) -> np.ndarray | None:
    """The powers to which the rows' likelihoods are raised."""
    if (weights := fit.data.sample_weights) is None:
        return None if fit.family.temper == 1 else np.full(len(fit.data.y), fit.family.temper)
    weights = weights / weights.max()
    return fit.family.temper * weights * weights.sum() / (weights**2).sum()


def design_variance(fit: Fit, values: np.ndarray, draws: np.ndarray, own: Any = 0.0) -> np.ndarray:
    """Of each column of `values`, which has a row for each of `draws`.

    `own` is what comes of the rows over which an average is taken: a variance or, with units, each pool's influence.
    """
    has_influences = has_units(fit.data) and np.ndim(own) > 0
    own = np.reshape(own, (len(own), -1)) if has_influences else np.ravel(own)
    added = (own**2).sum(axis=0) if has_influences else own
    if fit.includes_design:
        return values.var(axis=0) + added
    centred, forms = values - values.mean(axis=0), _forms(fit, draws)
    sampling, information = (np.einsum("sk,sk->k", centred, form @ centred) for form in forms[:2])
    variance = centred.var(axis=0)
    total = sampling + np.maximum(variance - information, 0)
    total = np.where(total > 0, total, variance) + added
    if has_influences and forms.influences is not None:
        together = total + 2 * np.einsum("gk,gk->k", forms.influences @ centred, own)
        return np.where(together > 0, together, total)
    return total


def _forms(fit: Fit, draws: np.ndarray) -> _Forms:
    """Squaring a covariance would add its Monte Carlo variance, so only products of different batches count."""
    known, key = fit.memory.setdefault("design", {}), draws.tobytes()
    if key in known:
        return known[key]  # type: ignore[no-any-return]
    units, copies = units_of(fit), fit.family.powers(fit.data.observations())
    copies = np.ones(len(fit.data.y)) if copies is None else copies
    sampling, information = np.zeros((2, len(draws), len(draws)))
    totals, powers = np.zeros((len(units or ()), len(draws))), kish_weights(fit)
    for block, densities in fit.log_densities(slice(None), draws, "conditional"):
        root = np.sqrt(copies[block.where])
        once = (densities - densities.mean(axis=0)) * root
        information += once @ once.T
        if units:
            totals += units.totals((once * root).T, block.where)
        elif powers is not None:  # frequencies are independent copies, so only these powers count twice
            sampling += (whole := once * np.sqrt(powers[block.where])) @ whole.T
    if units:
        for pools, densities in _held_effects(fit, units, draws):
            information += densities @ densities.T
            np.add.at(totals, pools, densities.T)
        totals = units.centred(leverage_factors(fit)[:, None] * totals)
        sampling = totals.T @ totals
    batch = np.arange(len(draws)) * _BATCHES // len(draws)
    are_apart = batch[:, None] != batch
    if len(known) == _KEPT:
        known.clear()
    mask = are_apart / are_apart.sum()
    sampling = sampling if units or powers is not None else information
    known[key] = found = _Forms(sampling * mask, information * mask, totals / len(draws) if units else None)
    return found


def _held_effects(fit: Fit, units: Units, draws: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """A group within a cluster is sampled with it. So: their pools, and the centred log priors of their effects."""
    for grouping, own in zip(fit.data.groupings, fit.posterior.groups, strict=True):
        pools = units.holding(grouping.codes)
        effects = own.effects[draws][:, pools >= 0]
        if effects.size:
            effects = effects.reshape(*effects.shape[:3], -1)
            covariance = np.moveaxis(own.covariance[draws].reshape(len(draws), *[effects.shape[2]] * 2, -1), -1, 1)
            squares = np.einsum("slac,scab,slbc->sl", effects, np.linalg.inv(covariance), effects)
            densities = -(squares + np.linalg.slogdet(covariance)[1].sum(axis=1)[:, None]) / 2
            yield pools[pools >= 0], densities - densities.mean(axis=0)


def leverage_factors(fit: Fit) -> np.ndarray:
    """By pool. A fit follows part of each cluster's error, and these give that back (Bell and McCaffrey, 2002).

    The part is judged for a shift of the whole cluster. Centring allows for as much as an intercept follows.
    """
    units = units_of(fit)
    assert units is not None
    if "leverage" not in fit.memory:
        has_groups = any((units.holding(each.codes) >= 0).any() for each in fit.data.groupings)
        is_plain = has_groups or fit.data.design.cluster is None
        leverage = np.clip(
            0 if is_plain else _leverage(fit, units), np.full(len(units), 1 / len(units)), _MOST_LEVERAGE
        )
        fit.memory["leverage"] = np.sqrt((1 - 1 / len(units)) / (1 - leverage))
    return fit.memory["leverage"]  # type: ignore[no-any-return]


def _leverage(fit: Fit, units: Units) -> np.ndarray:
    rows, draws, copies = fit.data.rows(), fit.draws(_LEVERAGE_DRAWS), fit.family.powers(fit.data.observations())
    few = draws[:: max(len(draws) // _PARAMETER_DRAWS, 1)]
    mean = np.concatenate([block.predictor.mean(axis=0) for block in fit.blocks(rows, few, "conditional")])
    information = np.diagonal(score_and_information(fit, rows, mean.reshape(len(mean), -1), few)[1], axis1=1, axis2=2)
    weights = np.maximum(information, 0) * (1 if copies is None else copies[:, None])
    totals = np.zeros((len(units), weights.shape[1] * len(draws)))
    for where, _, predictor, _ in fit.blocks(rows, draws, "conditional"):
        if fit.posterior.shift is not None:
            predictor = predictor - fit.posterior.shift[draws, None]
        weighted = np.atleast_3d(predictor).transpose(1, 2, 0) * weights[where, :, None]
        totals += units.totals(weighted.reshape(len(weighted), -1), where)
    return (totals.reshape(len(units), -1, len(draws)).var(axis=2) / (units.totals(weights) + 1e-300)).max(axis=1)
