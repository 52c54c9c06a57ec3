"""A PAC-Bayes certificate from the training rows alone.

The model is fitted again to a random half of the rows. With m the mean of S of that fit's draws and D their
deviations from it over sqrt(S), the prior P is the law of m + D v for v ~ N(0, I). The predictor's law Q has
v ~ N(mean, root root'), chosen on the other half. P and Q are explicit Gaussians, so KL(Q, P) and Q's empirical risk
are exact whatever the chains did, and Maurer's bound holds for every Q at once:

    kl(empirical risk / clip, risk / clip) <= (KL(Q, P) + log(2 sqrt(n) / delta)) / n.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from .._contract.posterior import Posterior
from .._data import Dataset
from .._data.read.checks import check_dataset
from ._certificate import INDEPENDENT, Certificate, check_request, constant_risk, invert_kl
from ._randomized import RandomizedPredictor, features

_DRAWS = 100
_LEAST_ROWS = 20  # Maurer's bound needs 8 in the half that it counts


def expected_clipped_square(mean: np.ndarray, sd: np.ndarray, clip: float) -> np.ndarray:
    """E min(e^2, clip) for e ~ N(mean, sd^2)."""
    edge = np.sqrt(clip)
    sd = np.maximum(sd, 1e-12 * edge)
    low, high = (-edge - np.abs(mean)) / sd, (edge - np.abs(mean)) / sd
    inside = ndtr(high) - ndtr(low)
    at_low, at_high = (np.exp(-(t**2) / 2) / np.sqrt(2 * np.pi) for t in (low, high))
    square = (mean**2 + sd**2) * inside + sd * ((np.abs(mean) - edge) * at_low - (np.abs(mean) + edge) * at_high)
    return np.clip(square + clip * (1 - inside), 0, clip)


def _refuse_learned_transforms(data: Dataset) -> None:
    from formulaic.transforms import TRANSFORMS

    expressions = [side.encoder.expressions for side in (data.exog, data.linear)]
    learned = any(any(code.transform_state.values()) for code in expressions if code)
    stateful = [name for name, transform in TRANSFORMS.items() if hasattr(transform, "__is_stateful_transform__")]
    if learned or any(f"{name}(" in data.response.name for name in stateful if name != "Q"):
        raise ValueError(
            "the formula has a transform, such as scale() or bs(), that learned from every row, so no row is left to "
            "certify it. Write it with fixed constants, or pass held_out"
        )


def check_split(data: Dataset, delta: float) -> None:
    """Whether a fit to half of the rows would owe nothing to the others."""
    check_request(data, delta)
    _refuse_learned_transforms(data)
    if data.imputation is not None and data.imputation.gaps:
        raise ValueError("the imputation learned from every row, so no row is left to certify the fit; pass held_out")
    if data.design.sample_strata:
        raise ValueError("rows in sample_strata are no simple random sample; pass held_out")


def has_every_level(part: Dataset) -> bool:
    """If so, the columns are coded as these rows alone would code them."""
    factors = {name: variable.levels for name, variable in part.variables.items() if variable.levels}
    return all(len(np.unique(part.observed(name))) == len(levels) for name, levels in factors.items())


def certify_by_split(
    data: Dataset,
    refit: Callable[[Dataset, np.random.Generator], Posterior],
    clip: float,
    delta: float,
    generator: np.random.Generator,
) -> Certificate:
    """`refit` must see nothing but the rows that it is given."""
    check_split(data, delta)
    if len(data.y) < _LEAST_ROWS:
        raise ValueError(f"a PAC-Bayes certificate needs at least {_LEAST_ROWS} rows, and there are {len(data.y)}")
    halves = np.array_split(generator.permutation(len(data.y)), 2)
    prior_part, counted = (data.take(np.sort(half)) for half in halves)
    try:
        check_dataset(prior_part)
    except ValueError as error:
        raise ValueError(f"in the half of the rows that fits the certificate's prior, {error}") from None
    posterior = refit(prior_part, generator)
    centre, deviations = features(posterior, counted.rows(), _DRAWS)
    bound, mean, root = _tightest(counted.y - centre, deviations, clip, delta)
    baseline = constant_risk(counted.y, prior_part.y, clip)
    return replace(
        bound,
        vacuous=bound.value >= baseline,
        assumptions={"the prior's half of the rows has every factor level": has_every_level(prior_part)},
        terms=bound.terms | {"constant_risk": baseline},
        predictor=RandomizedPredictor(data, posterior, mean, root),
    )


def _tightest(
    residual: np.ndarray, deviations: np.ndarray, clip: float, delta: float
) -> tuple[Certificate, np.ndarray, np.ndarray]:
    """Among the Gaussian updates of P by the unclipped rows, at a range of temperatures."""
    n, unclipped = len(residual), residual**2 < clip
    curvatures, axes = np.linalg.eigh(deviations[unclipped].T @ deviations[unclipped])
    along = deviations @ axes
    pull = residual[unclipped] @ along[unclipped]
    trials = []
    for precision in np.geomspace(0.1, 1000, 25) / clip:
        variance = 1 / (1 + precision * np.maximum(curvatures, 0))
        mean = precision * variance * pull
        divergence = float(np.sum(variance + mean**2 - 1 - np.log(variance)) / 2)
        risk = float(expected_clipped_square(residual - along @ mean, np.sqrt(along**2 @ variance), clip).mean())
        certificate = Certificate(
            "PAC-Bayes certificate",
            "clipped risk of the randomised predictor at most",
            clip * invert_kl(risk / clip, (divergence + np.log(2 * np.sqrt(n) / delta)) / n),
            1 - delta,
            terms={"clip": clip, "rows": n, "empirical_risk": risk, "divergence": divergence},
            notes=(INDEPENDENT, "The model's terms and settings must not have been chosen from these data."),
        )
        trials.append((certificate, axes @ mean, axes * np.sqrt(variance)))
    return min(trials, key=lambda trial: trial[0].value)
