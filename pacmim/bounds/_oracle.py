"""The oracle inequality of Steffen (2025) with explicit constants. Names are those of Assumptions A and B."""

import math

from ._bound import Bound, counted, require_at_least, require_fraction, require_positive
from ._prior_mass import prior_divergence, prior_weight, wavelet_constant

ASSUMPTION_A = "Assumes independent rows, |f| <= C, |X| <= K, and noise moments bounded through sigma and Gamma."
EXACT_DRAW = "It is about one draw from the exact Gibbs posterior."


def _constants(C: float, sigma: float, Gamma: float | None) -> dict[str, float]:
    Gamma = sigma if Gamma is None else Gamma
    require_positive(C=C, sigma=sigma, Gamma=Gamma)
    B = 2 * C + 1
    A, V = B**2 + 4 * sigma**2, 8 * B * max(Gamma, B)
    Q0 = V + 4 * A
    return {"A": A, "V": V, "Q0": Q0, "Q1": 4 * Q0 * (10 + math.log1p(sigma))}


def theory_lambda(n: float, *, C: float, sigma: float, Gamma: float | None = None) -> Bound:
    """The inverse temperature n / Q0 of Theorem 1. `Gamma` defaults to `sigma`, which suits Gaussian noise.

    `terms["remark_2"]` is the value that Remark 2 prints, which drops a factor 8 from V.

    Parameters
    ----------
    n : float
        The number of rows.
    C : float
        A bound on |f|, from 1.
    sigma : float
        The noise's scale in Assumption A; for Gaussian noise, its standard deviation.
    Gamma : float, optional
        The scale of the noise's higher moments in Assumption A; by default `sigma`.

    Returns
    -------
    Bound
        lambda, with the constants A, V, Q0 and Q1 in `terms`.
    """
    require_at_least(1, n=n)
    k = _constants(C, sigma, Gamma)
    return Bound(
        "Steffen (2025), Theorem 1",
        "lambda",
        n / k["Q0"],
        assumptions={"C >= 1": C >= 1},
        terms=k | {"remark_2": n / (k["V"] / 8 + 4 * k["A"])},
    )


def pac_bayes_bound(
    n: float,
    *,
    lam: float,
    divergence: float,
    mean_risk: float,
    C: float,
    sigma: float,
    Gamma: float | None = None,
    delta: float = 0.05,
) -> Bound:
    """Lemma 6, for a law with this `divergence` from the prior and this mean excess risk.

    The printed factors 3 and 4 are those of lam = n / Q0; here they follow `lam`.

    Parameters
    ----------
    n : float
        The number of rows.
    lam : float
        The inverse temperature.
    divergence : float
        The law's Kullback-Leibler divergence from the prior.
    mean_risk : float
        The excess risk, averaged over the law.
    C : float
        A bound on |f|, from 1.
    sigma : float
        The noise's scale in Assumption A; for Gaussian noise, its standard deviation.
    Gamma : float, optional
        The scale of the noise's higher moments in Assumption A; by default `sigma`.
    delta : float, default 0.05
        The chance that the bound fails.

    Returns
    -------
    Bound
        On the excess risk.
    """
    require_positive(n=n, lam=lam)
    require_at_least(0, divergence=divergence, mean_risk=mean_risk)
    require_fraction(delta=delta)
    k = _constants(C, sigma, Gamma)
    admissible = lam * (k["V"] + 2 * k["A"]) < n
    value, factors = math.inf, {}
    if admissible:
        c = 2 * k["A"] * lam / (n - k["V"] * lam)
        factors = {"risk_factor": (1 + c) / (1 - c), "divergence_factor": 2 / (1 - c)}
        complexity = (divergence + math.log(2 / delta)) / lam
        value = factors["risk_factor"] * mean_risk + factors["divergence_factor"] * complexity
    return Bound(
        "Steffen (2025), Lemma 6",
        "excess risk at most",
        value,
        1 - delta,
        vacuous=value >= C**2,
        assumptions={"C >= 1": C >= 1, "lam < n / (V + 2 A)": admissible},
        terms=factors,
        notes=(ASSUMPTION_A, EXACT_DRAW),
    )


def oracle_inequality(
    n: float,
    p: int,
    *,
    dim: int,
    size: int,
    level: int,
    C: float,
    sigma: float,
    Gamma: float | None = None,
    K: float = 1.0,
    shifts: int = 6,
    base: float = 2.0,
    oracle_risk: float = 0.0,
    delta: float = 0.05,
) -> Bound:
    """Theorem 1 at one (d, I, M) with `size` entries in I, with the constants that its proof gives.

    The value is the sum of the terms `oracle` (three times `oracle_risk`, the excess risk of the best model of
    that shape), `smoothing`, `structure`, `directions`, `coefficients` and `confidence`. For base 2,
    `printed_lemmas` is the value with Lemmas 7 and 8 as printed, and `printed_theorem` that of the theorem's own
    display. It is vacuous from C^2, which predicting 0 achieves.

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
    C : float
        A bound on |f|, from 1.
    sigma : float
        The noise's scale in Assumption A; for Gaussian noise, its standard deviation.
    Gamma : float, optional
        The scale of the noise's higher moments in Assumption A; by default `sigma`.
    K : float, default 1.0
        A bound on the entries of X, from 1.
    shifts : int, default 6
        N: the wavelets' translates cover [-N, N].
    base : float, default 2.0
        Each further index, weight or level is this many times less likely.
    oracle_risk : float, default 0.0
        The excess risk of the best model of this shape.
    delta : float, default 0.05
        The chance that the bound fails.

    Returns
    -------
    Bound
        On the excess risk.

    Examples
    --------
    >>> from pacmim import bounds
    >>> bounds.oracle_inequality(1600, 10, dim=2, size=4, level=0, C=3, sigma=0.1).vacuous
    True
    """
    require_at_least(2, n=n)
    require_positive(K=K)
    require_at_least(0, oracle_risk=oracle_risk)
    require_fraction(delta=delta)
    k = _constants(C, sigma, Gamma)
    weight = prior_weight(n, p, dim=dim, size=size, level=level, base=base)
    eta = 1 / (2 * dim * p * K * C * math.hypot(C, sigma)) / n  # Section 6.1
    balls = prior_divergence(dim=dim, size=size, level=level, eta=eta, gamma=1 / n, C=C, shifts=shifts)
    rate, confidence = 4 * k["Q0"] / n, math.log(2 / delta)
    terms = {
        "oracle": 3 * oracle_risk,
        "smoothing": 12 / n,
        "structure": rate * weight.value,
        "directions": rate * balls.terms["lemma_10"],
        "coefficients": rate * balls.terms["lemma_11"],
        "confidence": rate * confidence,
    }
    value = sum(terms.values())
    if base == 2:
        lemmas = weight.terms["lemma_7"] + balls.terms["printed"] + confidence
        display = size * math.log(max(p, n)) + (16 * shifts * 2**level) ** dim * math.log(n) + confidence
        terms["printed_lemmas"] = 3 * oracle_risk + 12 / n + rate * lemmas
        terms["printed_theorem"] = 3 * oracle_risk + k["Q1"] / n * display
    unknown = () if oracle_risk else ("The oracle's own excess risk is taken as 0, so the true bound is larger.",)
    return Bound(
        "Steffen (2025), Theorem 1",
        "excess risk at most",
        value,
        1 - delta,
        vacuous=value >= C**2,
        assumptions={"C >= 1": C >= 1, "K >= 1": K >= 1, "n >= max(5, C + 1, K)": n >= max(5, C + 1, K)}
        | weight.assumptions,
        terms=terms,
        notes=(ASSUMPTION_A, EXACT_DRAW, *unknown),
    )


def convergence_rate(
    n: float, *, alpha: float, dim: int, C: float = 1.0, shifts: int = 6, wavelet: int | None = None
) -> Bound:
    """Corollary 4: the rate (log n / n)^(2 alpha / (2 alpha + d)) for a link of smoothness `alpha`.

    `terms` has the level M that attains it, the radius xi of the ellipsoid (Definition 3) that must hold the link,
    and `oracle_risk`, the bound xi^2 2^(-2 alpha (M + 1)) on the oracle's excess risk for a density of at most 1.
    `wavelet` defaults to the first order above `alpha`. The rate has no constant; pass `level` and `oracle_risk`
    to `oracle_inequality` for a bound.

    Parameters
    ----------
    n : float
        The number of rows.
    alpha : float
        The link's smoothness.
    dim : int
        The number of indices.
    C : float, default 1.0
        A bound on |f|, from 1.
    shifts : int, default 6
        N: the wavelets' translates cover [-N, N].
    wavelet : int, optional
        The order of the Daubechies wavelet.

    Returns
    -------
    Bound
        The rate.
    """
    require_at_least(2, n=n)
    require_positive(alpha=alpha, C=C)
    dim, shifts = counted("dim", dim), counted("shifts", shifts)
    order = min(max(3, math.floor(alpha) + 1), 20) if wavelet is None else counted("wavelet", wavelet, 3)
    level = math.ceil(math.log2(n / math.log(n)) / (2 * alpha + dim))
    radius = C / (2 * (wavelet_constant(order) * math.sqrt(16 * shifts)) ** dim)
    return Bound(
        "Steffen (2025), Corollary 4",
        "rate of the excess risk",
        (math.log(n) / n) ** (2 * alpha / (2 * alpha + dim)),
        assumptions={"alpha > dim + 2": alpha > dim + 2, "wavelet > alpha": order > alpha, "C >= 1": C >= 1},
        terms={"level": level, "radius": radius, "oracle_risk": radius**2 * 2 ** (-2 * alpha * (level + 1))},
        notes=("Assumes Assumptions A and B, and a link in the ellipsoid. A rate, without its constant Q2.",),
    )
