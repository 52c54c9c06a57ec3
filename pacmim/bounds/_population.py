"""A link's Hermite expansion, and the population objectives of Dudeja and Hsu (2018) that follow from it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._core.published.harmonics import hermite_table
from .._storage.pickles import public
from ._bound import counted, require_at_least, require_positive

REACH = 16  # the Gaussian density is below 1e-55 beyond it


@public("pacmim.bounds")
@dataclass(frozen=True)
class HermiteExpansion:
    """A link g in the orthonormal Hermite polynomials.

    Attributes
    ----------
    coefficients : ndarray
        a_0, a_1, ...
    second_moment : float
        E g^2, which Assumption 1 sets to 1.
    mu : float
        E g'^2 (Assumption 4); infinite if g jumps.
    R2 : float
        E g''^2 (Assumption 3); infinite if g has a kink.
    order_of_degeneracy : int or None
        The first l >= 1 with a_l != 0 (Definition 4); None if there is none among these.
    """

    coefficients: np.ndarray
    second_moment: float
    mu: float
    R2: float
    order_of_degeneracy: int | None


def _density(z: np.ndarray) -> np.ndarray:
    return np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)


def _derivative_energy(grid: np.ndarray, values: np.ndarray, order: int) -> float:
    """E (g^(order))^2 by differences on three grids; infinite where refining makes it grow ever faster."""
    energies = []
    for stride in (64, 8, 1):
        z, step = grid[::stride], grid[stride] - grid[0]
        slopes = np.diff(values[::stride], order) / step**order
        energies.append(float(step * slopes**2 @ _density(z[:-order] + order * step / 2)))
    coarse, middle, fine = energies
    if fine - middle > max(abs(middle - coarse), 1e-6 * fine, 1e-12 * float(values**2 @ _density(grid)) * step):
        return math.inf
    return max(fine + (fine - middle) / 63, 0.0)  # the error falls with the square of the step


def _mean(function: Callable[[float], ArrayLike]) -> np.ndarray:
    from scipy.integrate import quad_vec

    def weighted(z: float) -> np.ndarray:
        return np.asarray(function(z)) * _density(np.asarray(z))

    return quad_vec(weighted, -REACH, REACH, epsrel=1e-10, points=np.arange(-5.0, 5.5, 0.5))[0]


def hermite_expansion(link: Callable[[float], float], degree: int = 10, *, normalize: bool = False) -> HermiteExpansion:
    """Expand a function of one number up to `degree`, by quadrature; `normalize` first scales it to E g^2 = 1.

    Parameters
    ----------
    link : callable
        A function of one number.
    degree : int, default 10
        The highest harmonic.
    normalize : bool, default False
        Whether to scale the link to E g^2 = 1.

    Returns
    -------
    HermiteExpansion
        The coefficients and the constants of the assumptions.

    Examples
    --------
    >>> from pacmim import bounds
    >>> bounds.hermite_expansion(lambda z: z**2).order_of_degeneracy
    2
    """
    degree = counted("degree", degree)
    grid = np.linspace(-REACH, REACH, 2**17 + 1)
    values = np.vectorize(link, otypes=[float])(grid)
    if not np.isfinite(values).all() or not values.any():
        raise ValueError(f"the link must be finite on [-{REACH}, {REACH}], and not 0 everywhere")
    second_moment = float(_mean(lambda z: float(link(z)) ** 2))
    coefficients = _mean(lambda z: float(link(z)) * hermite_table(np.array([z]), degree)[0])
    coefficients[np.abs(coefficients) < 1e-9 * math.sqrt(second_moment)] = 0
    unit = second_moment if normalize else 1.0
    present = np.flatnonzero(coefficients[1:])
    return HermiteExpansion(
        coefficients / math.sqrt(unit),
        second_moment / unit,
        _derivative_energy(grid, values, 1) / unit,
        _derivative_energy(grid, values, 2) / unit,
        int(present[0]) + 1 if len(present) else None,
    )


def truncate_link(link: Callable[..., np.ndarray], cutoff: float) -> Callable[[ArrayLike], np.ndarray]:
    """Appendix D's bounded link: g up to `cutoff`, falling smoothly to 0 at twice that, scaled to E g^2 = 1.

    Parameters
    ----------
    link : callable
        A function of an array.
    cutoff : float
        Where the link starts to fall.

    Returns
    -------
    callable
        The bounded link, a function of an array.
    """
    require_positive(cutoff=cutoff)

    def tapered(z: ArrayLike) -> np.ndarray:
        t = np.clip(np.abs(z) / cutoff, 1, 2)
        return link(np.clip(z, -2 * cutoff, 2 * cutoff)) * np.where(t < 1.5, 1 - 2 * (t - 1) ** 2, 2 * (t - 2) ** 2)

    norm = math.sqrt(_mean(lambda z: tapered(z) ** 2))
    return lambda z: tapered(z) / norm


def least_squares_landscape(
    overlap: ArrayLike, coefficients: ArrayLike, *, degree: int | None = None, sigma: float = 0.0
) -> np.ndarray:
    """Theorem 5: the risk of the best polynomial of `degree` in a direction with this `overlap` <u, u*>.

    The `coefficients` beyond `degree` add the constant that the theorem omits.

    Parameters
    ----------
    overlap : array
        <u, u*>, between -1 and 1.
    coefficients : array
        The link's Hermite coefficients a_0, a_1, ...
    degree : int, optional
        Of the polynomial; by default all of `coefficients`.
    sigma : float, default 0.0
        The noise's standard deviation.

    Returns
    -------
    ndarray
        The risk at each overlap.
    """
    require_at_least(0, sigma=sigma)
    energy, t = np.asarray(coefficients, float) ** 2, np.asarray(overlap, float)
    if not (np.abs(t) <= 1).all():
        raise ValueError("overlap must be between -1 and 1")
    fitted = energy if degree is None else energy[: counted("degree", degree, 0) + 1]
    return sigma**2 + energy.sum() - np.polynomial.polynomial.polyval(t**2, fitted)


def harmonic_landscape(overlaps: ArrayLike, coefficients: ArrayLike, *, degree: int) -> np.ndarray:
    """Theorem 8: the objective F_`degree` in a direction with these `overlaps` <u, u*_1>, ..., <u, u*_k>.

    `coefficients[S_1, ..., S_k]` is a_S. For k > 1 the overlaps run along the last axis.

    Parameters
    ----------
    overlaps : array
        With each true index.
    coefficients : array
        With an axis for each index.
    degree : int
        The harmonic l.

    Returns
    -------
    ndarray
        The objective in each direction.
    """
    a, t, degree = np.asarray(coefficients, float), np.asarray(overlaps, float), counted("degree", degree, 0)
    t = t[..., None] if a.ndim == 1 else t
    if t.shape[-1:] != (a.ndim,) or not ((t**2).sum(axis=-1) <= 1 + 1e-12).all():
        raise ValueError(f"overlaps must have one entry for each of the {a.ndim} indices, and length at most 1")
    total = np.zeros(t.shape[:-1])
    for S in np.argwhere(a):
        if S.sum() == degree:
            multinomial = math.factorial(degree) / math.prod(map(math.factorial, S))
            total += a[tuple(S)] * math.sqrt(multinomial) * np.prod(t**S, axis=-1)
    return total


def mean_gradient(
    u: ArrayLike, truth: ArrayLike, coefficients: ArrayLike, *, degree: int, gradient: str = "corrected"
) -> np.ndarray:
    """The expectation of Algorithm 1's step at the unit vector `u`, for the index `truth` and these a_l.

    The corrected gradient points along `truth`; the printed one has a further term along `u`.

    Parameters
    ----------
    u : array
        Where the step is taken.
    truth : array
        The true index, of length 1.
    coefficients : array
        The link's Hermite coefficients a_0, a_1, ...
    degree : int
        The harmonic l.
    gradient : str, default "corrected"
        "corrected", or "printed" for the paper's.

    Returns
    -------
    ndarray
        A vector as long as `u`.
    """
    if gradient not in ("corrected", "printed"):
        raise ValueError(f"gradient must be 'corrected' or 'printed', not {gradient!r}")
    u, truth, degree = np.asarray(u, float), np.asarray(truth, float), counted("degree", degree)
    if u.shape != truth.shape or not np.allclose([u @ u, truth @ truth], 1):
        raise ValueError("u and truth must be unit vectors of one length")
    a, t = np.pad(np.asarray(coefficients, float), (0, degree + 1)), u @ truth
    mean = degree * a[degree] * t ** (degree - 1) * truth
    if gradient == "printed" and degree > 1:
        mean += math.sqrt(degree * (degree - 1)) * a[degree - 2] * t ** (degree - 2) * u
    return mean
