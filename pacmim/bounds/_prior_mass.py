"""Sizes, weights and divergences of the prior of Steffen (2025), Sections 2 and 6.3."""

import math
from functools import cache

import numpy as np

from .._base.arguments import between, whole
from .._core.bases.daubechies import STEPS_PER_UNIT, daubechies
from ._bound import Bound, counted, require_at_least, require_positive

LOG2 = math.log(2)
_FINE_LEVEL = 15


@cache
def wavelet_constant(order: int) -> float:
    """L of (7) for db`order`. It is sup |psi'|, whose peak is too sharp for the table's own grid."""
    import pywt

    table = daubechies(order)
    # psi(x) = 2^(J/2) sum_k c_k phi(2^J x - k), so its slope at the points m / 2^J needs phi' at the integers alone.
    c = pywt.upcoef("d", [1.0], f"db{order}", level=_FINE_LEVEL)
    slopes = 2 ** (1.5 * _FINE_LEVEL) * np.convolve(c, table.phi_slope[::STEPS_PER_UNIT])
    return max(1.0, *(float(np.abs(values).max()) for values in (*table, slopes)))


def terms_by_level(dim: int, level: int, shifts: int) -> list[int]:
    """How many members of the index set Z have l_1 = 0, ..., `level`; the scaling functions count at 0."""
    counts = [(2**dim - 1) * (2 ** (j + 1) * shifts + 1) ** dim for j in range(level + 1)]
    counts[0] += (2 * shifts + 1) ** dim
    return counts


def count_supports(p: int, dim: int, size: int) -> int:
    """|I_{d,i}|: the ways to place `size` entries in `dim` rows of length p with no row empty."""
    return sum((-1) ** k * math.comb(dim, k) * math.comb((dim - k) * p, size) for k in range(dim + 1))


def wavelet_ball(
    dim: int, level: int, *, radius: float, shifts: int = 6, wavelet: int = 3, L: float | None = None
) -> Bound:
    """The ball (7) of wavelet coefficients. Its value is the largest |g| in it, which (8) bounds by `radius`.

    `terms` has its number of coefficients, the paper's 16^d N^d 2^(dM), its log volume, and L, which is that of
    db`wavelet` unless it is given.

    Parameters
    ----------
    dim : int
        The number of indices.
    level : int
        The finest wavelet level, M.
    radius : float
        Of the ball.
    shifts : int, default 6
        N: the wavelets' translates cover [-N, N].
    wavelet : int, default 3
        The order of the Daubechies wavelet.
    L : float, optional
        The constant of (7).

    Returns
    -------
    Bound
        The largest |g|.
    """
    dim, level, shifts = counted("dim", dim), counted("level", level, 0), counted("shifts", shifts)
    wavelet = counted("wavelet", wavelet, 3)
    L = wavelet_constant(wavelet) if L is None else L
    require_positive(radius=radius, L=L)
    counts = terms_by_level(dim, level, shifts)
    size = sum(counts)
    log_weights = sum(count * (dim * math.log(L) + j * (dim / 2 + 1) * LOG2) for j, count in enumerate(counts))
    table = daubechies(wavelet)
    peak = max(np.abs(table.phi).max(), np.abs(table.psi).max())
    return Bound(
        "Steffen (2025), (7) and (8)",
        "sup |g| in the ball",
        float(radius * (peak / L) ** dim),
        terms={
            "coefficients": size,
            "printed_coefficients": (16 * shifts * 2**level) ** dim,
            "log_volume": size * math.log(2 * radius) - math.lgamma(size + 1) - log_weights,
            "L": L,
        },
    )


def prior_weight(n: float, p: int, *, dim: int, size: int, level: int, base: float = 2.0) -> Bound:
    """Lemma 9: log G, where 1 / G is the prior mass of one (d, I, M) with `size` entries in I.

    `terms` has the number of such supports and, for base 2, Lemma 7's upper bound T1.

    Parameters
    ----------
    n : float
        The number of rows.
    p : int
        The number of columns.
    dim : int
        The number of indices.
    size : int
        The number of non-zero weights, |I|.
    level : int
        The finest wavelet level, M.
    base : float, default 2.0
        Each further index, weight or level is this many times less likely.

    Returns
    -------
    Bound
        log G.
    """
    p, dim, size, level = counted("p", p), counted("dim", dim), counted("size", size), whole(level, "level", 0)
    require_at_least(1, n=n)
    between(base, "base", 1, math.inf)
    if dim > p or not dim <= size <= dim * p:
        raise ValueError(f"dim must be at most p, and size between dim and dim * p; got {p=}, {dim=}, {size=}")

    def log_inverse_mass(place: int, count: float) -> float:
        return place * math.log(base) + math.log((1 - base ** -float(count)) / (1 - 1 / base))

    log_supports = math.log(count_supports(p, dim, size))
    mixtures = log_inverse_mass(dim - 1, p) + log_inverse_mass(size - dim, dim * (p - 1) + 1)
    terms = {"log_supports": log_supports}
    if base == 2:
        terms["lemma_7"] = size * math.log(math.e * p) + (size + level + 2) * LOG2
    return Bound(
        "Steffen (2025), Lemma 9",
        "log G",
        mixtures + log_inverse_mass(level, n + 1) + log_supports,
        assumptions={"level <= n": level <= n},
        terms=terms,
    )


def prior_divergence(*, dim: int, size: int, level: int, eta: float, gamma: float, C: float, shifts: int = 6) -> Bound:
    """Lemmas 8, 10 and 11: the divergence of balls of radii `eta` (rows) and `gamma` (link) from their prior.

    The value counts the coefficients exactly; `terms["printed"]` is Lemma 8's T2.

    Parameters
    ----------
    dim : int
        The number of indices.
    size : int
        The number of non-zero weights, |I|.
    level : int
        The finest wavelet level, M.
    eta : float
        The radius of the ball around each row of weights.
    gamma : float
        The radius of the ball around the link's coefficients.
    C : float
        A bound on |f|, from 1.
    shifts : int, default 6
        N: the wavelets' translates cover [-N, N].

    Returns
    -------
    Bound
        On the divergence.
    """
    require_positive(eta=eta, gamma=gamma, C=C)
    dim, level, shifts = counted("dim", dim), counted("level", level, 0), counted("shifts", shifts)
    rows = counted("size", size, dim) * (math.log(5) - math.log(eta))
    per_coefficient = math.log(C + 1) - math.log(gamma)
    link = sum(terms_by_level(dim, level, shifts)) * per_coefficient
    printed = rows + (16 * shifts * 2**level) ** dim * per_coefficient
    return Bound(
        "Steffen (2025), Lemma 8",
        "Kullback-Leibler divergence at most",
        rows + link,
        assumptions={"eta <= 1": eta <= 1, "gamma <= 1": gamma <= 1},
        terms={"lemma_10": rows, "lemma_11": link, "printed": printed},
    )
