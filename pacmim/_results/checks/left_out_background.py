"""Each row's density with the background integrated out, given the other rows and the rest of a draw.

A background can follow single rows, so its draws say little of a fit without one of them. Its coefficients have a
standard normal prior, so one Newton step from a draw gives their law: exactly so under Gaussian noise. Taking a row's
own term out of that leaves its *cavity* (Vehtari, Mononen, Tolvanen, Sivula and Winther, 2016).
"""

from collections.abc import Iterator

import numpy as np

from ..fit import Block, Fit
from ..sampling import kish_weights

_MOST_ROWS = 5000  # all are read; with more, few rows have much influence
_STEP, _CURVATURE_DRAWS = 1e-3, 100  # of the differences, in the noise's standard deviation


def applies(fit: Fit) -> bool:
    """Not to classes or censored times: their rows' likelihoods are one-sided, and so far from Gaussian."""
    data, family = fit.data, fit.family
    is_plain = data.y.ndim == 1 and len(data.y) <= _MOST_ROWS and data.rows().completions is None
    has_background = fit.posterior.in_background is not None and not fit.posterior.groups
    return has_background and is_plain and family.has_noise_law and not family.is_probability


def integrated(
    fit: Fit, rows: slice | np.ndarray, draws: np.ndarray, blocks: Iterator[tuple[Block, np.ndarray]]
) -> Iterator[tuple[Block, np.ndarray, np.ndarray]]:
    """Adds those log densities to `Fit.log_densities`, and makes the predictor give the mean given the other rows."""
    posterior, everything, y = fit.posterior, fit.data.rows(), fit.data.y
    functions, coefficients, unseen, unseen_variance = posterior.background_terms(everything.X, draws)
    predictor = np.hstack([block.predictor for block in fit.blocks(everything, draws)]) - unseen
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


def _derivatives(fit: Fit, predictor: np.ndarray, draws: np.ndarray, few: slice) -> tuple[np.ndarray, np.ndarray]:
    """Each draw's slopes of the log density, and its mean curvatures over a few draws."""
    rows, step = fit.data.rows(), _STEP * fit.posterior.trace["noise"].mean()

    def at(shift: float, which: slice = slice(None)) -> np.ndarray:
        return fit.posterior.log_likelihood(fit.data.y, predictor[which] + shift, rows.X, rows.weights, draws[which])

    above, below = at(step), at(-step)
    curvature = np.mean(2 * at(0, few) - above[few] - below[few], axis=0) / step**2
    return (above - below) / (2 * step), np.maximum(curvature, 0)
