"""How well the algorithms of Dudeja and Hsu (2018) recover a direction.

Throughout, `sup` bounds |f|, `sigma` is the noise's standard deviation, and `R2` and `mu` are R^2 and mu of
Assumptions 3 and 4. `unbiased=True` asserts that a_{l-2} = 0 at each degree l that is used: only then has the
printed gradient the mean that the proofs give it.
"""

import math
from dataclasses import replace

from .._base.arguments import between
from ._bound import (
    Bound,
    counted,
    exp_or_inf,
    require_at_least,
    require_fraction,
    require_positive,
)
from ._inverse import least_size
from ._lemmas import PAPER, good_degree, truncation_condition

LOG2 = math.log(2)
MODEL = "Assumes x ~ N(0, I), independent Gaussian noise, and E g^2 = 1."
UNBIASED = "the printed gradient is unbiased: a_{l-2} = 0 at each degree l used"


def _check(n: float, p: int, sup: float, sigma: float, delta: float) -> None:
    require_at_least(2, n=n)
    counted("p", p)
    require_positive(sup=sup)
    require_at_least(0, sigma=sigma)
    require_fraction(delta=delta)


def _two_step_bound(
    n: float, p: int, degree: int, delta: float, log_factor: float, log_threshold: float
) -> tuple[float, float]:
    """The form that Theorems 10 and 14 share: the bound on 1 - overlap, and the n from which it is claimed."""
    log_width = math.log(max(p, -math.log(delta)))
    log_needed = log_threshold + log_width + 2 * degree * LOG2 + (degree - 1) * (math.log(p) - 2 * math.log(delta))

    def log_effective(rows: float) -> float:
        return math.log(rows) - degree * math.log(math.log(rows))

    value = exp_or_inf(log_factor + 2 * degree * LOG2 + (log_width - log_effective(n)) / 2)
    return value, least_size(lambda rows: log_effective(rows) >= log_needed)


def harmonic_bound(
    n: float,
    p: int,
    *,
    degree: int,
    coefficient: float,
    sup: float,
    sigma: float,
    delta: float = 0.01,
    unbiased: bool = False,
) -> Bound:
    """Theorem 10: Algorithm 1 with the printed gradient, for a link with a_`degree` = `coefficient`.

    `terms` has the n from which the theorem applies, and its probability without 2 exp(-p / 32), which is not needed.

    Parameters
    ----------
    n : float
        The number of rows.
    p : int
        The number of columns.
    degree : int
        The harmonic l.
    coefficient : float
        The link's Hermite coefficient at that harmonic.
    sup : float
        A bound on |f|.
    sigma : float
        The noise's standard deviation.
    delta : float, default 0.01
        The chance of failure that is allowed for each random event in the statement.
    unbiased : bool, default False
        Asserts that a_{l-2} = 0 at each degree l that is used.

    Returns
    -------
    Bound
        On 1 - overlap.
    """
    _check(n, p, sup, sigma, delta)
    require_positive(coefficient=abs(between(coefficient, "coefficient", -math.inf, math.inf)))
    degree = counted("degree", degree)
    log_ratio = math.log((sup + 4 * sigma) / (degree * abs(coefficient)))
    log_factor, log_threshold = math.log(200 * math.sqrt(2)) + log_ratio, math.log(32e4) + 2 * log_ratio
    value, n_min = _two_step_bound(n, p, degree, delta, log_factor, log_threshold)
    sharp = 1 - 5 * delta - 8 / n
    return Bound(
        f"{PAPER}, Theorem 10",
        "1 - overlap at most",
        value,
        sharp - 2 * math.exp(-p / 32),
        vacuous=value >= 1,
        assumptions={"n >= n_min": n >= n_min, UNBIASED: unbiased or degree == 1} | truncation_condition(n, degree),
        terms={"n_min": n_min, "sharp_probability": sharp},
        notes=(MODEL,),
    )


def corrected_bound(
    n: float, p: int, *, degree: int, coefficient: float, sup: float, sigma: float, delta: float = 0.01
) -> Bound:
    """Algorithm 1 with the corrected gradient, for any bounded link: Markov's inequality on each of its two steps.

    Parameters
    ----------
    n : float
        The number of rows.
    p : int
        The number of columns.
    degree : int
        The harmonic l.
    coefficient : float
        The link's Hermite coefficient at that harmonic.
    sup : float
        A bound on |f|.
    sigma : float
        The noise's standard deviation.
    delta : float, default 0.01
        The chance of failure that is allowed for each random event in the statement.

    Returns
    -------
    Bound
        On the sine of the angle to the true index.
    """
    _check(n, p, sup, sigma, delta)
    require_positive(coefficient=abs(between(coefficient, "coefficient", -math.inf, math.inf)))
    degree = counted("degree", degree)
    deviation = math.sqrt(2 * (sup**2 + sigma**2) * degree * (p + degree - 1) / (n * delta))
    log_ratio = math.log(deviation / (degree * abs(coefficient)))
    first = exp_or_inf(log_ratio - (degree - 1) * math.log(delta / math.sqrt(p)))
    value = exp_or_inf(log_ratio - (degree - 1) / 2 * math.log1p(-(first**2))) if first < 1 else math.inf
    return Bound(
        "Algorithm 1 with the corrected gradient",
        "sine of the angle at most",
        value,
        1 - 3 * delta,
        vacuous=value >= 1,
        assumptions={"first_step < 1": first < 1},
        terms={"deviation": deviation, "first_step": first},
        notes=(MODEL,),
    )


def single_index_bound(
    n: float, p: int, *, R2: float, mu: float, sup: float, sigma: float, delta: float = 0.01, unbiased: bool = False
) -> Bound:
    """Theorem 14: Algorithm 2 with n training rows and `terms["test_rows"]` more, trying degrees up to L.

    `R2` is raised until L = 2 R^2 / mu is a whole number, 1 or more.

    Parameters
    ----------
    n : float
        The number of rows.
    p : int
        The number of columns.
    R2 : float
        R^2 of Assumption 3, which bounds E g''^2.
    mu : float
        mu of Assumption 4, which E g'^2 is at least.
    sup : float
        A bound on |f|.
    sigma : float
        The noise's standard deviation.
    delta : float, default 0.01
        The chance of failure that is allowed for each random event in the statement.
    unbiased : bool, default False
        Asserts that a_{l-2} = 0 at each degree l that is used.

    Returns
    -------
    Bound
        On 1 - overlap.
    """
    _check(n, p, sup, sigma, delta)
    degree = int(good_degree(R2=R2, mu=mu).value)
    R2 = degree * mu / 2
    log_factor = math.log(3200 * (sup + 4 * sigma) * R2**2 / mu**2.5)
    log_threshold = math.log(1024e4 * (sup + 4 * sigma) ** 2 * R2**2 / mu**3)
    value, n_min = _two_step_bound(n, p, degree, delta, log_factor, log_threshold)
    test_rows = exp_or_inf(2 * degree * LOG2 + math.log(256 * R2**2 * (sigma**2 + sup**2) / (delta * mu**3)))
    sharp = 1 - 6 * degree * delta - 8 * degree / n
    return Bound(
        f"{PAPER}, Theorem 14",
        "1 - overlap at most",
        value,
        sharp - 2 * degree * math.exp(-p / 32),
        vacuous=value >= 1,
        assumptions={"n >= n_min": n >= n_min, UNBIASED: unbiased or degree == 1} | truncation_condition(n, degree),
        terms={"degree": degree, "n_min": n_min, "test_rows": test_rows, "sharp_probability": sharp},
        notes=(MODEL,),
    )


def multi_index_bound(
    n: float,
    p: int,
    *,
    dim: int,
    R2: float,
    mu: float,
    sup: float,
    sigma: float,
    delta: float = 0.01,
    K_CW: float = 1.0,
    unbiased: bool = False,
) -> Bound:
    """Theorem 17 in its explicit form, Theorem 27, solved for epsilon: Algorithm 3 with K_max = `dim`.

    The Carbery-Wright constant `K_CW` exceeds 1 but has no published value, so the default understates the bound.

    Parameters
    ----------
    n : float
        The number of rows.
    p : int
        The number of columns.
    dim : int
        The number of indices.
    R2 : float
        R^2 of Assumption 3, which bounds E g''^2.
    mu : float
        mu of Assumption 4, which E g'^2 is at least.
    sup : float
        A bound on |f|.
    sigma : float
        The noise's standard deviation.
    delta : float, default 0.01
        The chance of failure that is allowed for each random event in the statement.
    K_CW : float, default 1.0
        The Carbery-Wright constant.
    unbiased : bool, default False
        Asserts that a_{l-2} = 0 at each degree l that is used.

    Returns
    -------
    Bound
        On the distance from the index space.
    """
    _check(n, p, sup, sigma, delta)
    require_at_least(1, K_CW=K_CW)
    degree = int(good_degree(R2=R2, mu=mu, dim=dim).value)
    power = dim * (2 * R2 / mu + 1)
    inner = 256 * math.log(n) * power**4 * K_CW**2 * -math.log(delta) * p / delta**2
    log_needed = math.log(4e4 * (sup + 4 * sigma) ** 2 * (2 * R2 + mu) / mu**2) + power * math.log(inner)
    log_value = (log_needed - math.log(n)) / 2
    return Bound(
        f"{PAPER}, Theorem 17 (27)",
        "distance from the index space at most",
        exp_or_inf(log_value),
        1 - 2 * delta * power - 4 * power / n - 2 * math.exp(-p / 32),
        vacuous=log_value >= 0,
        assumptions={"K_CW > 1": K_CW > 1, UNBIASED: unbiased or degree == 1} | truncation_condition(n, degree),
        terms={"degree": degree, "log10_value": log_value / math.log(10)},
        notes=(MODEL,),
    )


def unbounded_link_bound(
    n: float,
    p: int,
    *,
    growth: tuple[float, float, float],
    R2: float,
    mu: float,
    sigma: float,
    dim: int = 1,
    delta: float = 0.01,
    K_CW: float = 1.0,
    unbiased: bool = False,
) -> Bound:
    """Theorem 32: Theorem 14 (`dim` 1) or 17 for a link that is `growth` = (d, T, C)-polynomially bounded.

    `terms` adds the cut-off t, Lemma 30's `sup`, `mu` and `R2` of the truncated link, and Lemma 31's total variation.

    Parameters
    ----------
    n : float
        The number of rows.
    p : int
        The number of columns.
    growth : tuple of float
        (d, T, C), such that |g(z)| <= C |z|^d beyond T.
    R2 : float
        R^2 of Assumption 3, which bounds E g''^2.
    mu : float
        mu of Assumption 4, which E g'^2 is at least.
    sigma : float
        The noise's standard deviation.
    dim : int, default 1
        The number of indices.
    delta : float, default 0.01
        The chance of failure that is allowed for each random event in the statement.
    K_CW : float, default 1.0
        The Carbery-Wright constant.
    unbiased : bool, default False
        Asserts that a_{l-2} = 0 at each degree l that is used.

    Returns
    -------
    Bound
        That of the theorem which it extends.
    """
    power, threshold, constant = growth
    require_positive(R2=R2, mu=mu, growth=min(growth))
    _check(n, p, constant, sigma, delta)
    dim = counted("dim", dim)
    log_inner = math.log(256 * constant**2 * (R2 + 1) * (mu + 1) * dim * p / (mu * R2 * delta)) + math.log(n)
    cutoff = max(threshold, 8 * power, math.sqrt(4 * max(log_inner, 0)))
    sup, R2, mu = 2 * constant * (2 * cutoff) ** power, 10 * R2, mu / 2
    if dim == 1:
        bound = single_index_bound(n, p, R2=R2, mu=mu, sup=sup, sigma=sigma, delta=delta, unbiased=unbiased)
    else:
        bound = multi_index_bound(
            n, p, dim=dim, R2=R2, mu=mu, sup=sup, sigma=sigma, delta=delta, K_CW=K_CW, unbiased=unbiased
        )
    distance = math.exp(math.log(2 * p) + math.log(n) - cutoff**2 / 2)
    return replace(
        bound,
        name=f"{bound.name}, through Theorem 32",
        probability=bound.probability - delta,
        terms=bound.terms | {"cutoff": cutoff, "sup": sup, "mu": mu, "R2": R2, "total_variation": distance},
    )
