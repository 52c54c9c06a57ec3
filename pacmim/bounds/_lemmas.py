"""The lemmas of Dudeja and Hsu (2018) that have a number to compute."""

import math

from ._bound import (
    Bound,
    counted,
    exp_or_inf,
    require_at_least,
    require_fraction,
    require_positive,
)

PAPER = "Dudeja and Hsu (2018)"


def truncation_condition(n: float, degree: int) -> dict[str, bool]:
    """Lemma 46 truncates at 2 sqrt(log n), and Lemma 45 needs that to be at least 8 l."""
    return {"n >= exp(16 l^2), which the proof of Theorem 48 needs": math.log(n) >= 16 * degree**2}


def good_degree(*, R2: float, mu: float, dim: int = 1) -> Bound:
    """Lemmas 13 and 16: the L of Algorithms 2 and 3. Some degree l <= L has l a_l^2 >= `terms["energy"]`.

    Parameters
    ----------
    R2 : float
        R^2 of Assumption 3, which bounds E g''^2.
    mu : float
        mu of Assumption 4, which E g'^2 is at least.
    dim : int, default 1
        The number of indices.

    Returns
    -------
    Bound
        The highest degree L.
    """
    require_at_least(0, R2=R2)
    require_positive(mu=mu)
    dim = counted("dim", dim)
    degree = max(1, math.ceil(2 * dim * R2 / mu + dim - 1 - 1e-9))
    name = f"{PAPER}, Lemma {13 if dim == 1 else 16}"
    return Bound(name, "degrees to try", degree, terms={"energy": mu * dim / (2 * degree)})


def random_start(
    p: int, *, delta: float, degree: int = 1, dim: int = 1, R2: float = 0.0, mu: float = 1.0, K_CW: float = 1.0
) -> Bound:
    """Lemma 43: the overlap of a random unit vector with a fixed one.

    `terms["lemma_26"]` is the least squared norm of the population gradient there, at a good `degree` of a link
    with `dim` indices and these `R2` and `mu`.

    Parameters
    ----------
    p : int
        The number of columns.
    delta : float
        The chance of failure that is allowed for each random event in the statement.
    degree : int, default 1
        The harmonic l.
    dim : int, default 1
        The number of indices.
    R2 : float, default 0.0
        R^2 of Assumption 3, which bounds E g''^2.
    mu : float, default 1.0
        mu of Assumption 4, which E g'^2 is at least.
    K_CW : float, default 1.0
        The Carbery-Wright constant.

    Returns
    -------
    Bound
        The least overlap.
    """
    require_fraction(delta=delta)
    require_positive(mu=mu, K_CW=K_CW)
    require_at_least(0, R2=R2)
    p, degree, dim = counted("p", p), counted("degree", degree), counted("dim", dim)
    closeness = (delta / (2 * dim * K_CW * max(degree - 1, 1) * math.sqrt(p))) ** (2 * degree - 2)
    gradient = closeness * mu**2 * 2.0 ** -(3 * degree + dim + 1) / (2 * R2 + mu)
    return Bound(
        f"{PAPER}, Lemma 43",
        "overlap at least",
        delta / math.sqrt(p),
        1 - delta - 2 * math.exp(-p / 32),
        terms={"sharp_probability": 1 - delta, "lemma_26": gradient},
    )


def hermite_bounds(degree: int, *, limit: float, dim: int = 1) -> Bound:
    """Lemma 34: the largest |H_`degree`| on [-`limit`, `limit`].

    `terms` has Lemma 35's bound on its monomial coefficients, and Lemma 36's on the least eigenvalue of the change
    from monomials to Hermite polynomials in `dim` variables.

    Parameters
    ----------
    degree : int
        The harmonic l.
    limit : float
        Half the interval's width.
    dim : int, default 1
        The number of indices.

    Returns
    -------
    Bound
        The largest absolute value.
    """
    require_positive(limit=limit)
    degree, dim = counted("degree", degree), counted("dim", dim)
    return Bound(
        f"{PAPER}, Lemma 34",
        "|H| at most",
        exp_or_inf(math.log(degree) + degree * math.log(limit) - math.lgamma(degree + 1) / 2),
        assumptions={"limit >= degree": limit >= degree},
        terms={"lemma_35": exp_or_inf(degree * math.log(2)), "lemma_36": 2.0 ** (-3 * degree - dim)},
    )


def gradient_deviation(n: float, p: int, *, degree: int, sup: float, sigma: float, delta: float = 0.01) -> Bound:
    """Theorem 48: how far the mean of y H_`degree`(<u, x>) x is from its expectation.

    Parameters
    ----------
    n : float
        The number of rows.
    p : int
        The number of columns.
    degree : int
        The harmonic l.
    sup : float
        A bound on |f|.
    sigma : float
        The noise's standard deviation.
    delta : float, default 0.01
        The chance of failure that is allowed for each random event in the statement.

    Returns
    -------
    Bound
        The largest distance.
    """
    require_at_least(2, n=n)
    require_positive(sup=sup)
    require_at_least(0, sigma=sigma)
    require_fraction(delta=delta)
    degree, width = counted("degree", degree, 0), max(counted("p", p), -math.log(delta))
    growth = exp_or_inf(degree * math.log(4 * math.log(n)) / 2)
    value = 100 * (sup + 4 * sigma) * growth * math.sqrt(width / n)
    return Bound(
        f"{PAPER}, Theorem 48",
        "deviation at most",
        value,
        1 - 2 * delta - 4 / n,
        vacuous=value >= sup * math.sqrt(2 * degree + 1),  # the expectation itself is no longer than this
        assumptions={"n > 9 max(p, log(1 / delta))": n > 9 * width} | truncation_condition(n, degree),
    )


def statistic_deviation(n: float, *, sup: float, sigma: float, delta: float = 0.01) -> Bound:
    """Lemma 49: how far Algorithm 2's statistic T_l on n test rows is from its expectation.

    Parameters
    ----------
    n : float
        The number of rows.
    sup : float
        A bound on |f|.
    sigma : float
        The noise's standard deviation.
    delta : float, default 0.01
        The chance of failure that is allowed for each random event in the statement.

    Returns
    -------
    Bound
        The largest distance.
    """
    require_positive(n=n, sup=sup)
    require_at_least(0, sigma=sigma)
    require_fraction(delta=delta)
    value = math.sqrt(2 * (sigma**2 + sup**2) / (delta * n))
    return Bound(f"{PAPER}, Lemma 49", "deviation at most", value, 1 - delta, vacuous=value >= sup)
