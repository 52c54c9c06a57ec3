"""The theory and the certificates, applied to a fit of MultiIndex."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._base.arguments import seed_of
from .._contract.posterior import Posterior
from .._data import Dataset
from .._papers.steffen.posterior import SteffenPosterior
from .._results.fit import Fit
from .._results.predictions.prediction import mean_response
from ..bounds._bound import Bound
from ..bounds._certificate import Certificate, certify_held_out
from ..bounds._oracle import oracle_inequality, theory_lambda
from ..bounds._pac_bayes import certify_by_split
from .estimators import estimator


def certify(
    fit: Fit, held_out: Any, clip: float, delta: float, linear: Any, offset: Any, rng: Any, wts: Any
) -> Certificate:
    if held_out is not None:
        return certify_held_out(fit.data, partial(mean_response, fit), held_out, clip, delta, linear, offset, wts)
    if linear is not None or offset is not None:
        raise ValueError("linear and offset describe held-out rows, so they need held_out")
    if wts is not None:
        raise ValueError("wts describes held-out rows, so it needs held_out")

    def refit(part: Dataset, generator: np.random.Generator) -> Posterior:
        specification = fit.specification
        if specification.lam is not None:  # the same noise, n / (2 lam), on fewer rows
            specification = replace(specification, lam=specification.lam * len(part.y) / len(fit.data.y))
        return estimator(specification).find_mode(part.observations(), specification, seed_of(generator))

    return certify_by_split(fit.data, refit, clip, delta, np.random.default_rng(seed_of(rng)))


def oracle_bound(fit: Fit, converged: bool, given: dict[str, float | None]) -> Bound:
    """Theorem 1 at the fit's most frequent (d, |I|, M). `given` holds the user's constants, None where unknown.

    The limits on d and M only raise the prior mass of the shapes that remain, so the theorem covers them.
    """
    posterior, (n, p), trace = fit.posterior, fit.data.X.shape, fit.point.posterior.trace
    covered = isinstance(posterior, SteffenPosterior) and posterior.prior.link == "wavelet"
    largest_x = max(1.0, float(np.abs(fit.data.exog.range).max()))
    largest_y = float(np.abs(fit.data.y - (0 if fit.data.offset is None else fit.data.offset)).max())
    known: dict[str, Any] = {"C": max(1.0, largest_y), "K": largest_x}
    known["sigma"] = float(np.sqrt(np.mean(trace["noise"] ** 2)))
    lam = math.nan
    if covered:
        assert isinstance(posterior, SteffenPosterior)
        prior, lam = posterior.prior, trace["lam"][0]
        covered = not prior.standardize and prior.ball_radius > 1
        stated = {"sigma": prior.sigma, "Gamma": prior.Gamma, "C": prior.ball_radius - 1 if covered else None}
        known |= _stated(stated) | {"shifts": prior.shifts, "base": prior.base}
    arguments: dict[str, Any] = known | _stated(given)
    levels = trace["level"] if covered else np.zeros(len(trace["dim"]))
    shapes, counts = np.unique(np.column_stack([trace["dim"], trace["size"], levels]), axis=0, return_counts=True)
    dim, size, level = shapes[counts.argmax()].astype(int).tolist()
    dim = min(max(dim, 1), p)
    size = min(max(size, dim), dim * p)
    bound = oracle_inequality(n, p, dim=dim, size=size, level=level, **arguments)
    theory = theory_lambda(n, C=arguments["C"], sigma=arguments["sigma"], Gamma=arguments.get("Gamma")).value
    assumptions = {
        "the prior is the theorem's: SteffenPrior with wavelets, not standardised, and radius C + 1": covered
        and math.isclose(arguments["C"], known["C"]),
        "lam = n / Q0": math.isclose(lam, theory, rel_tol=1e-6),
        "|X| <= K in the training rows": arguments["K"] >= largest_x,
        "|y| is no larger than C and the noise allow": largest_y <= arguments["C"] + _noise_reach(n, arguments),
        "the fit is draws whose diagnostics pass": fit.is_sampled and converged,
    }
    used = {name: arguments[name] for name in ("C", "sigma", "K")} | {"dim": dim, "size": size, "level": level}
    return replace(
        bound,
        assumptions=bound.assumptions | assumptions,
        terms=bound.terms | used | {"theory_lambda": theory},
        notes=(*bound.notes, "Constants that neither the call nor the prior states were read from the data."),
    )


def _noise_reach(n: int, constants: dict[str, Any]) -> float:
    """Under Assumption A, n errors all stay below this with probability 0.999 (Bernstein's inequality)."""
    t = math.log(2000 * n)
    return constants["sigma"] * math.sqrt(2 * t) + constants.get("Gamma", constants["sigma"]) * t


def _stated(values: dict[str, float | None]) -> dict[str, float]:
    return {name: value for name, value in values.items() if value is not None}
