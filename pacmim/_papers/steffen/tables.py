"""The prior as the tables of logarithms that the samplers read."""

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.special import betaln, gammaln, logsumexp

from ..._core.bases.daubechies import STEPS_PER_UNIT, daubechies
from ..._core.published.links import MAX_AXES, MAX_WIDTH, AdditiveFourier, Links, TensorFourier, Wavelets
from ...bounds._prior_mass import terms_by_level, wavelet_constant
from .prior import SteffenPrior

MAX_SIZE = 256  # entries of W


def make_links(prior: SteffenPrior) -> Links:
    if prior.link != "wavelet":
        return TensorFourier() if prior.link == "fourier" else AdditiveFourier()
    table = daubechies(prior.wavelet)
    return Wavelets(table.phi, table.psi, STEPS_PER_UNIT, prior.shifts, wavelet_constant(prior.wavelet))


def count_terms(prior: SteffenPrior, dim: int, level: int) -> int:
    if prior.link == "wavelet":
        return sum(terms_by_level(dim, level, prior.shifts))
    return (level + 1) ** dim if prior.link == "fourier" else 1 + dim * level


def count_levels(prior: SteffenPrior, dim: int, n: int) -> int:
    """The levels 0, 1, ... that are within the limits; none if `dim` itself is not."""
    published = n + 1 if prior.link == "wavelet" else n  # M = 0, ..., n, and m = M + 1 = 1, ..., n
    levels = range(min(MAX_WIDTH, published) if dim <= MAX_AXES else 0)
    return sum(count_terms(prior, dim, level) <= prior.max_terms for level in levels)


def _log_support_counts(widths: np.ndarray, most: int) -> np.ndarray:
    """log |I_{d,i}| for i = 0, ..., `most`, when the rows choose among this many columns each and none is empty."""
    sizes = np.arange(most + 1)

    def one_row(width: int) -> np.ndarray:
        log_choices = gammaln(width + 1) - gammaln(sizes + 1) - gammaln(np.maximum(width - sizes, 0) + 1)
        return np.where((sizes > 0) & (sizes <= width), log_choices, -np.inf)

    def convolve(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        rest = sizes[:, None] - sizes
        return logsumexp(np.where(rest >= 0, first + second[rest], -np.inf), axis=1)

    return reduce(convolve, map(one_row, widths))


@dataclass(frozen=True)
class PriorTables:
    """Minus infinity marks what the limits exclude: the prior is the paper's, conditioned on the rest."""

    radius: float
    max_terms: int  # of the largest link
    norm: int  # of the rows of W
    open: np.ndarray  # (dim, p) uint8: the columns that each row may use
    log_support: np.ndarray  # [dim, size]: the mass of d and of one support I, up to a constant
    log_level: np.ndarray  # [dim, level]: that of the level
    log_volume: np.ndarray  # [dim, level]: of the ball
    #: [k]: (a, b), where a further entry t beside k others has the log density a + b log(1 - |t|^norm)
    entry_density: np.ndarray

    @classmethod
    def of(cls, prior: SteffenPrior, n: int, dims: range, open_columns: np.ndarray) -> "PriorTables":
        links, log_base, norm = make_links(prior), math.log(prior.base), 1 if prior.link == "fourier" else 2
        widths = open_columns.sum(axis=1)
        sizes = np.arange(min(widths.sum(), MAX_SIZE) + 1)
        log_support = np.full((dims.stop, len(sizes)), -np.inf)
        log_level, log_volume = np.full((2, dims.stop, MAX_WIDTH), -np.inf)
        for dim in dims:
            log_counts = _log_support_counts(widths[:dim], len(sizes) - 1)
            possible = np.isfinite(log_counts)
            log_total = math.log1p(-(prior.base ** -float(widths[:dim].sum() - dim + 1)))
            # base^-d for the dimension, and base^-(i - d) / total for the size: Section 2
            log_support[dim, possible] = -log_base * sizes[possible] - log_total - log_counts[possible]
            for level in range(count_levels(prior, dim, n)):
                weights = links.weights(dim, level)
                log_level[dim, level] = -log_base * level
                log_volume[dim, level] = np.log(2 * prior.ball_radius / weights).sum() - math.lgamma(len(weights) + 1)
        shape = np.maximum(sizes, 1) / norm  # |t|^norm is Beta(1 / norm, k / norm)
        entry_density = np.column_stack([math.log(norm / 2) - betaln(1 / norm, shape), shape - 1])
        most = max(count_terms(prior, dim, level) for dim, level in np.argwhere(np.isfinite(log_level)).tolist())
        is_open = open_columns.astype(np.uint8)
        return cls(prior.ball_radius, most, norm, is_open, log_support, log_level, log_volume, entry_density)
