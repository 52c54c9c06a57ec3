"""Each row's density with the background integrated out, given the other rows and the rest of a draw.

A background can follow single rows, so its draws say little of a fit without one of them. Its coefficients have a
standard normal prior, so one Newton step from a draw gives their posterior: exactly so under Gaussian noise. Taking a
row's own term out of that leaves its *cavity* (Vehtari, Mononen, Tolvanen, Sivula and Winther, 2016). The effects
of groups can stand in for the background, so they go with it, as more functions, at their mean covariance.
"""

from collections.abc import Iterator

import numpy as np

from ..fit import Block, Fit
from ..sampling import kish_weights

_MOST_ROWS = 5000  # all are read; with more, few rows have much influence
_MOST_EFFECTS = 1000  # of groups; one matrix of this order is factorised
_STEP, _CURVATURE_DRAWS = 1e-3, 100  # of the differences, in the noise's standard deviation


def applies(fit: Fit) -> bool:
    """Not to classes, censored times or few trials: their rows' likelihoods are one-sided, and far from Gaussian."""
    data, family, groups = fit.data, fit.family, fit.posterior.groups
    if fit.posterior.in_background is None or not family.has_noise_model or data.y.ndim > 1 or len(data.y) > _MOST_ROWS:
        return False
    if family.parts:
        return False
    if fit.posterior.serial:  # the step would refit the background as if the rows were independent
        return False
    has_trials = family.weights_are_trials and data.weights is not None
    is_amount = not family.is_probability or (has_trials and np.median(data.weights * data.y * (1 - data.y)) >= 1)
    has_room = sum(each.effects[0].size for each in groups) <= _MOST_EFFECTS
    return bool(is_amount) and has_room and data.rows().completions is None


def integrated(
    fit: Fit, rows: slice | np.ndarray, draws: np.ndarray, blocks: Iterator[tuple[Block, np.ndarray]]
) -> Iterator[tuple[Block, np.ndarray, np.ndarray]]:
    """Adds those log densities to `Fit.log_densities`, and makes the predictor give the mean given the other rows."""
    posterior, everything, y = fit.posterior, fit.data.rows(), fit.data.y
    functions, coefficients, unseen, unseen_variance = posterior.background_terms(everything.X, draws)
    for (codes, terms), groups in zip(everything.groupings, posterior.groups, strict=True):
        root = np.linalg.cholesky(groups.covariance.mean(axis=0))
        added = np.zeros((*groups.effects.shape[1:], len(y)))
        added[codes, :, np.arange(len(y))] = terms @ root
        functions = np.vstack([functions, added.reshape(-1, len(y))])
        whitened = groups.effects[draws] @ np.linalg.inv(root).T
        coefficients = np.hstack([coefficients, whitened.reshape(len(draws), -1)])
    predictor = np.hstack([block.predictor for block in fit.blocks(everything, draws, "conditional")]) - unseen
    few = slice(None, None, max(len(draws) // _CURVATURE_DRAWS, 1))
    slope, curvature = _derivatives(fit, predictor, draws, few)
    own = np.ones(len(y)) if (powers := kish_weights(fit)) is None else powers
    counts = own if fit.data.freq_weights is None else own * fit.data.freq_weights
    # A draw's curvatures are taken as a multiple of their means, so that one set of axes serves all draws.
    sharpness = posterior.trace["noise"][draws, None] ** -2.0
    sharpness /= sharpness[few].mean()
    information, axes = np.linalg.eigh((functions * (counts * curvature)) @ functions.T)
    functions, variances = axes.T @ functions, 1 / (1 + sharpness * information)
    step = ((slope * counts) @ functions.T - coefficients @ axes) * variances

    chosen = np.arange(len(y))[rows]
    for block, in_sample in blocks:
        some = chosen[block.where]
        shift, variance = step @ functions[:, some], variances @ functions[:, some] ** 2
        precision = sharpness * (own * curvature)[some]
        variance /= 1 - precision * variance
        mean = predictor[:, some] + shift - variance * (own[some] * slope[:, some] - precision * shift)
        spread = np.sqrt(variance + unseen_variance[some])
        densities = posterior.log_marginal(y[some], mean, block.rows.X, block.rows.weights, draws, spread)
        yield block._replace(predictor=mean + (fit.family.link == "log") * spread**2 / 2), in_sample, densities


def seen_densities(fit: Fit, y: np.ndarray, block: Block, draws: np.ndarray, densities: np.ndarray) -> np.ndarray:
    """Those that the chains saw: without the waves, which are drawn from the prior and owe nothing to a row."""
    if fit.posterior.in_background is None or block.predictor.ndim > 2:
        return densities
    rows, unseen = block.rows, fit.posterior.background_terms(block.rows.X, draws).unseen
    seen = fit.posterior.log_likelihood(y, block.predictor - unseen, rows.X, rows.weights, draws, block.unseen)
    if rows.completions is not None:
        seen[:, rows.completions.rows] = densities[:, rows.completions.rows]
    return seen


def _derivatives(fit: Fit, predictor: np.ndarray, draws: np.ndarray, few: slice) -> tuple[np.ndarray, np.ndarray]:
    """Each draw's slopes of the log density, and its mean curvatures over a few draws."""
    rows, step = fit.data.rows(), _STEP * fit.posterior.trace["noise"].mean()

    def at(shift: float, which: slice = slice(None)) -> np.ndarray:
        return fit.posterior.log_likelihood(fit.data.y, predictor[which] + shift, rows.X, rows.weights, draws[which])

    above, below = at(step), at(-step)
    curvature = np.mean(2 * at(0, few) - above[few] - below[few], axis=0) / step**2
    return (above - below) / (2 * step), np.maximum(curvature, 0)
