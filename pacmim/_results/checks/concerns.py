"""What a user should be told about a fit, with what to do about each."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..._base.messages import ConvergenceWarning, warn
from ..._contract.inputs import MAX_DIM
from ..fit import Fit
from .monitor import ANSWERS, by_aspect, indices_are_resolved


def warn_of_concerns(fit: Fit, diagnostics: pd.DataFrame | None) -> None:
    for message, category in concerns(fit, diagnostics):
        warn(message, category)


def concerns(fit: Fit, diagnostics: pd.DataFrame | None) -> Iterator[tuple[str, type[Warning]]]:
    """`diagnostics` may be None for a fit whose predictions and effects are known to have converged."""
    if diagnostics is not None and (failed := [aspect for aspect in ANSWERS if not by_aspect(diagnostics)[aspect]]):
        yield _not_converged(fit, failed), ConvergenceWarning
    if message := _at_max_dim(fit):
        yield message, ConvergenceWarning
    if message := _duplicated_rows(fit):
        yield message, UserWarning
    y = fit.data.y
    if fit.specification.family == "auto" and ((y == y.min()) | (y == y.max())).all():
        yield "The response takes two values but was fitted as continuous: consider family='binomial'.", UserWarning


def unresolved_indices(fit: Fit, diagnostics: pd.DataFrame) -> str | None:
    """Said in the summary, and to whoever asks for weights."""
    if indices_are_resolved(fit, diagnostics):
        return None
    return (
        "The indices are unresolved: their number or their weights have not converged. Report effects or "
        f"principal_directions() instead, {_run_longer(fit)}, or fix dim."
    )


def _not_converged(fit: Fit, failed: list[str]) -> str:
    return (
        f"The {' and '.join(failed)} have not converged (see res.diagnostics): {_run_longer(fit)}, "
        "or simplify with dim or interactions."
    )


def _run_longer(fit: Fit) -> str:
    return f"run longer with res = res.extend({1000 * -(-fit.size // (1000 * fit.posterior.chains))})"


def _at_max_dim(fit: Fit) -> str | None:
    most, specification = fit.posterior.max_dim, fit.specification
    share = np.mean(fit.point.posterior.trace["dim"] == most)
    has_room = most <= fit.data.exog.encoder.blocks[-1]  # an index for each term is not a cap
    if specification.dim is not None or fit.posterior.in_background is not None or share < 0.1 or not has_room:
        return None
    remedy = "refit with a larger max_dim" if most < MAX_DIM else "move terms that act linearly into linear="
    return f"The number of indices is at max_dim = {most} with probability {share:.2f}: {remedy}."


def _duplicated_rows(fit: Fit) -> str | None:
    data = fit.data
    n, distinct = len(data.y), len(np.unique(data.y))
    if data.groups is not None or distinct > 0.8 * n or fit.specification.family in ("binomial", "negbinomial"):
        return None
    matrix, (lowest, highest) = data.X, data.exog.range
    mixture = np.random.default_rng(0).normal(size=len(lowest)) / np.where(highest > lowest, highest - lowest, 1)
    fingerprint = np.einsum("ij,j->i", matrix, mixture) + data.linear.matrix.sum(axis=1)
    count = n - len(np.unique(fingerprint + 1j * data.y))
    if count < 0.2 * n or distinct < min(20, (n - count) / 2):  # a coarse response repeats by chance
        return None
    return (
        f"{count} of {n} rows repeat another row exactly, which overstates the evidence for columns and indices: "
        "drop the copies, or pass groups= if they are repeated measures."
    )
