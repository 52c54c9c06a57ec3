"""The theory and the certificates, applied to a fit of MultiIndex."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._base.arguments import seed_of
from .._base.messages import Message, Term
from .._contract.posterior import Posterior
from .._data import Dataset
from .._data.read.held_out import training_rows
from .._papers.steffen.posterior import SteffenPosterior
from .._results.calibration import calibrated
from .._results.fit import Fit
from .._results.predictions.prediction import mean_response
from .._results.scale import Scale
from .._results.validation.folds import held_rows, random_half, require_fit, seen_rows
from .._results.validation.forecast import horizons
from ..bounds._bound import Bound
from ..bounds._certificate import Certificate, certify_held_out, certify_rows
from ..bounds._losses import read_loss
from ..bounds._oracle import oracle_inequality, theory_lambda
from ..bounds._pac_bayes import certify_by_split, check_split, has_every_level
from .estimators import estimator


def certify(
    fit: Fit,
    held_out: Any,
    loss: Any,
    clip: Any,
    times: Any,
    delta: float,
    given: tuple[Any, Any, Any],
    rng: Any,
    results: Callable[[Fit], Any],
) -> Certificate:
    """`given` has the held-out rows' linear covariates, offset and weights."""
    data, family, (linear, offset, wts) = fit.data, fit.family, given
    if family.is_censored and (times is None or np.size(times) != 1):
        raise ValueError(Message("a certificate is of the risk by one time, fixed in advance: give ", Term("times")))
    times = horizons(data, family, times)
    are_classes = family.is_categorical or family.is_censored or family.weights_are_trials
    loss = read_loss(data, are_classes, loss, clip, times[0] if times else None)
    scale = Scale("risk" if times else "mean", times, "marginal")
    if held_out is not None:
        return certify_held_out(data, partial(mean_response, fit, scale=scale), held_out, loss, delta, *given)
    if linear is not None or offset is not None:
        raise ValueError("linear and offset describe held-out rows, so they need held_out")
    if wts is not None:
        raise ValueError("wts describes held-out rows, so it needs held_out")

    def refit(part: Dataset, generator: np.random.Generator) -> Posterior:
        specification = fit.specification
        if specification.lam is not None:  # the same noise, n / (2 lam), on fewer rows
            specification = replace(specification, lam=specification.lam * part.units / data.units)
        return estimator(specification).find_mode(part.observations(), specification, seed_of(generator))

    generator, rows = np.random.default_rng(seed_of(rng)), training_rows(data)
    is_square = loss.kind == "squared" or (loss.kind == "brier" and np.isin(data.y, (0, 1)).all())
    if is_square and data.y.ndim == 1 and not data.outcomes and rows.units is None and rows.counts is None:
        return certify_by_split(data, refit, loss.most, delta, generator)
    check_split(data, delta)
    fold = random_half(data, generator)
    require_fit(data, fold, family.is_categorical)
    part = seen_rows(data, fold)
    half, held = calibrated(Fit(part, fit.specification, refit(part, generator))), held_rows(data, fold)
    found = certify_rows(part, held, mean_response(half, held.rows, scale), loss, delta)
    return replace(
        found,
        name="Split certificate",
        quantity=f"{loss.title} of the fit to half of the rows at most",
        assumptions={"the fitted half of the rows has every factor level": has_every_level(part)},
        notes=(*found.notes, "The model's terms and settings must not have been chosen from these data."),
        predictor=results(half),
    )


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
