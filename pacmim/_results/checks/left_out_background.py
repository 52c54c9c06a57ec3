"""Each row's density with the background and the link's coefficients integrated out, given the other rows.

A background can follow single rows, so its draws say little of a fit without one of them. Given the rest of a draw the
model is a regression with a Gaussian prior. With a Gaussian site for each row, taking out a row's own leaves its cavity
(Vehtari, Mononen, Tolvanen, Sivula and Winther, 2016): exactly so under Gaussian noise. The effects of groups can stand
in for the background, so they go with it, as more functions, at their mean covariance. Importance sampling is left
with the noise, the family's other parameters, and what the functions do not span.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ..._data import Rows
from ..._model.gaussian_terms import GaussianTerms
from ..._model.index_posterior import IndexPosterior
from ..._model.priors import default_priors
from ..fit import LINEAR, Block, Fit, evenly
from .left_out_groups import powers
from .left_out_sites import Sites, information, propagate

_MOST_ROWS = 5000  # all are read; with more, few rows have much influence
_MOST_EFFECTS, _MOST_FUNCTIONS = 1000, 2000  # of groups, and in all; matrices of this order are factorised
_WAYS, _FEW_DRAWS, _SITE_DRAWS = 16, 100, 4
_STEP = 0.05  # of the differences, in the posterior's standard deviation


class _Regression(NamedTuple):
    """In the user's units. The predictor has a last axis, even of one column."""

    functions: np.ndarray  # by rows by columns
    coefficients: np.ndarray  # draws by functions
    predictor: np.ndarray  # draws by rows by columns, without the waves
    waves: np.ndarray  # rows by columns by columns: their variance
    gaps: np.ndarray  # the same, of the ways to fill a row's gaps
    spent: float  # degrees of freedom, on the kernel's settings


def applies(fit: Fit) -> bool:
    data, family, posterior, columns = fit.data, fit.family, fit.posterior, fit.width(LINEAR)
    if not isinstance(posterior, IndexPosterior) or posterior.in_background is None or len(data.y) > _MOST_ROWS:
        return False
    if posterior.serial:  # the step would refit the background as if the rows were independent
        return False
    effects = sum(each.effects[0].size for each in posterior.groups)
    has_room = effects <= _MOST_EFFECTS * (columns == 1) and posterior.draws.background.shape[1] <= _MOST_FUNCTIONS
    return has_room and family.has_noise_model and (columns == 1 or not family.is_continuous)


def integrated(
    fit: Fit, rows: slice | np.ndarray, draws: np.ndarray, blocks: Iterator[tuple[Block, np.ndarray]]
) -> Iterator[tuple[Block, np.ndarray, np.ndarray]]:
    """Adds those log densities to `Fit.log_densities`, and makes the predictor give the mean given the other rows."""
    plain = replace(fit, posterior=fit.posterior.shifted(None))
    model, own = _regression(plain, draws), powers(fit)
    counts = own if fit.data.freq_weights is None else own * fit.data.freq_weights
    slope, curvature, sharpness = _sites(plain, model, draws, own, counts)
    # A draw's curvatures are a multiple of the sites', so that one set of axes serves all draws.
    values, axes = np.linalg.eigh(information(model.functions, counts[:, None, None] * curvature))
    functions, variances = np.tensordot(axes.T, model.functions, 1), 1 / (1 + sharpness * np.maximum(values, 0))
    step = (np.tensordot(slope * counts[:, None], functions, ((1, 2), (1, 2))) - model.coefficients @ axes) * variances

    def cavity(some: np.ndarray, chosen: slice | np.ndarray = slice(None)) -> tuple[np.ndarray, ...]:
        """The rows' means given all rows, the pull of each on its own, and its variance without that."""
        part, lent = functions[:, some], chosen if len(variances) > 1 else slice(None)
        shift = np.tensordot(step[chosen], part, 1)
        variance = np.tensordot(variances[lent], part[..., None] * part[:, :, None], 1)
        precision = sharpness[lent, None, None] * own[some, None, None] * curvature[some]
        pull = own[some, None] * slope[chosen][:, some] - np.einsum("...ce,...e->...c", precision, shift)
        return shift, pull, variance @ _inverse(np.eye(part.shape[-1]) - precision @ variance)

    # The kernel's settings followed every row too. As in Akaike's criterion, each of their degrees of freedom costs 1
    # in log density, so the step away from a row is lengthened until it costs that much more.
    _, pull, variance = cavity(np.arange(len(own)), evenly(len(draws), _SITE_DRAWS))
    cost = np.einsum("snc,snce,sne->n", pull, variance, pull) @ (counts / own**2) / len(pull)
    reach = 1 + model.spent / max(cost, model.spent, 1e-300)
    chosen, level = (
        np.arange(len(own))[rows],
        np.zeros(1) if fit.posterior.shift is None else fit.posterior.shift[draws, None],
    )
    for block, in_sample in blocks:
        shift, pull, variance = cavity(some := chosen[block.where])
        mean = model.predictor[:, some] + shift - reach * np.einsum("...ce,...e->...c", variance, pull)
        mean, spread = mean.reshape(block.predictor.shape), _root(variance + model.waves[some] + model.gaps[some])
        spread = spread[..., 0, 0] if mean.ndim == 2 else spread
        densities = _log_density(plain, fit.data.y[some], block.rows, mean, draws, spread)
        yield block._replace(predictor=level + mean + _stand_in(fit, spread, len(draws))), in_sample, densities


def _inverse(matrices: np.ndarray) -> np.ndarray:
    return 1 / np.maximum(matrices, 1e-12) if matrices.shape[-1] == 1 else np.linalg.inv(matrices)


def _root(matrices: np.ndarray) -> np.ndarray:
    return np.sqrt(matrices + 1e-300) if matrices.shape[-1] == 1 else np.linalg.cholesky(matrices)


def _stand_in(fit: Fit, spread: np.ndarray, draws: int) -> np.ndarray:
    """An effect at which the family's mean is its mean over the cavity: exactly, or over all the draws together."""
    if fit.family.is_continuous or (fit.family.link == "log" and not fit.family.is_censored and spread.ndim == 2):
        return (fit.family.link == "log") * spread**2 / 2
    from scipy.stats import qmc  # slow to import

    scores = ndtri(qmc.Halton(1 if spread.ndim == 2 else spread.shape[-1], seed=0).random(draws))
    return spread * scores if spread.ndim == 2 else (spread @ scores[:, None, :, None])[..., 0]


def _log_density(
    fit: Fit, y: np.ndarray, rows: Rows, predictor: np.ndarray, draws: np.ndarray, spread: np.ndarray | None = None
) -> np.ndarray:
    if spread is None:
        return fit.posterior.log_likelihood(y, predictor, rows.X, rows.weights, draws, rows=rows)
    return fit.posterior.log_marginal(y, predictor, rows.X, rows.weights, draws, spread, rows)


def _regression(fit: Fit, draws: np.ndarray) -> _Regression:
    posterior, rows = fit.posterior, fit.data.rows()
    assert isinstance(posterior, IndexPosterior)
    priors = default_priors(fit.specification, posterior.frame.scaling)
    terms = GaussianTerms(posterior, draws, priors, not fit.specification.blocks)

    def at(rows: Rows) -> list[np.ndarray]:
        shared, waves, turns = terms.at(rows.X, rows.linear)
        predictor = np.atleast_3d(np.hstack([block.predictor for block in fit.blocks(rows, draws, "conditional")]))
        predictor = predictor - (terms.mixing @ terms.waves @ waves).mT
        return [shared, (waves**2).sum(axis=0)[None], (terms.mixing @ turns).mT, predictor]

    shared, waves, turns, predictor = found = at(rows._replace(completions=None))
    gaps = np.zeros((len(rows.X), *terms.mixing.shape))
    if (ways := rows.completions) is not None:  # a row stands at its mean over the ways, which add to its variance
        incomplete, count = rows.take(ways.rows)._replace(completions=None), min(len(ways.X), _WAYS)
        totals, few = [0.0] * len(found), []
        for X, linear in zip(ways.X[:count], ways.linear[:count], strict=True):
            own = at(incomplete._replace(X=X, linear=linear))
            totals = [total + each / count for total, each in zip(totals, own, strict=True)]
            few.append(own[-1][evenly(len(draws), _FEW_DRAWS)])
        for whole, total in zip(found, totals, strict=True):
            whole[:, ways.rows] = total
        away = np.array(few) - np.mean(few, axis=0)
        gaps[ways.rows] = np.einsum("wsnc,wsne->nce", away, away) / ((count - 1) * away.shape[1])
    functions = [np.einsum("dn,ce->ednc", shared, terms.mixing).reshape(-1, *predictor.shape[1:]), turns]
    coefficients = [terms.coefficients.reshape(len(draws), -1), terms.turned]
    for (codes, slopes), groups in zip(rows.groupings, posterior.groups, strict=True):
        root = np.linalg.cholesky(groups.covariance.mean(axis=0))
        added = np.zeros((*groups.effects.shape[1:], len(codes)))
        added[codes, :, np.arange(len(codes))] = slopes @ root
        functions.append(added.reshape(-1, len(codes), 1))
        coefficients.append((groups.effects[draws] @ np.linalg.inv(root).T).reshape(len(draws), -1))
    waves = waves[0, :, None, None] * (terms.mixing @ terms.mixing.T)
    return _Regression(np.vstack(functions), np.hstack(coefficients), predictor, waves, gaps, terms.spent)


def _sites(
    fit: Fit, model: _Regression, draws: np.ndarray, own: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Their slopes at each draw's predictor, their curvatures, and each draw's multiple of those."""
    rows, centre, few = fit.data.rows(), model.predictor.mean(axis=0), evenly(len(draws), _FEW_DRAWS)
    away, columns = model.predictor - centre, centre.shape[1]
    sharpness = fit.posterior.trace["noise"][draws, None] ** -2.0 if fit.family.is_continuous else np.ones((1, 1))
    # The draws whose noise is nearest to the mean lend the family's parameters.
    nearest = np.argsort(np.abs(sharpness[:, 0] - sharpness.mean()))[:_SITE_DRAWS]
    sharpness /= sharpness[nearest].mean()
    typical = draws[nearest if fit.family.is_continuous else evenly(len(draws), _SITE_DRAWS if columns == 1 else 1)]
    spread = np.sqrt(model.gaps[None, :, 0, 0] + 1e-300) if model.gaps.any() and fit.family.is_continuous else None

    def at(moved: np.ndarray, lenders: np.ndarray) -> np.ndarray:
        predictor = np.broadcast_to(centre + moved, (len(lenders), *centre.shape))
        return _log_density(fit, fit.data.y, rows, predictor if columns > 1 else predictor[..., 0], lenders, spread)

    def likelihood(moved: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.fmax(np.mean([at(moved, np.full(len(moved), draw)) for draw in typical], axis=0), -1e100)

    steps = _STEP * away.std(axis=0) * np.eye(columns)[:, None]
    slopes = np.dstack([likelihood(away[few] + step) - likelihood(away[few] - step) for step in steps])
    slopes /= 2 * steps.sum(axis=0)
    # Stein's lemma: the slopes' regression on the draws is their mean curvature.
    rough = -np.linalg.solve(
        np.einsum("snc,sne->nce", away[few], away[few]),
        np.einsum("snc,sne->nce", away[few], slopes - slopes.mean(axis=0)),
    )
    values, axes = np.linalg.eigh(rough + rough.mT)
    sites = Sites(slopes.mean(axis=0), (axes * np.maximum(values / 2, 0)[:, None]) @ axes.mT)
    slope, curvature = propagate(sites, model.functions, model.coefficients.mean(axis=0), likelihood, own, counts)
    slope = sharpness[..., None] * (slope - np.einsum("nce,sne->snc", curvature, away))
    if columns == 1 and not fit.family.is_continuous:  # a draw's cuts or baseline move its sites
        slope[..., 0] += (at(steps, draws) - at(-steps, draws) - likelihood(steps) + likelihood(-steps)) / (
            2 * steps[..., 0]
        )
    return slope, curvature, sharpness


def seen_densities(fit: Fit, y: np.ndarray, block: Block, draws: np.ndarray, densities: np.ndarray) -> np.ndarray:
    """Those that the chains saw: without the waves, which are drawn from the prior and owe nothing to a row."""
    if fit.posterior.in_background is None or block.predictor.ndim > 2:
        return densities
    rows, unseen = block.rows, fit.posterior.background_terms(block.rows.X, draws).unseen
    seen = fit.posterior.log_likelihood(y, block.predictor - unseen, rows.X, rows.weights, draws, block.unseen, rows)
    if rows.completions is not None:
        seen[:, rows.completions.rows] = densities[:, rows.completions.rows]
    return seen
