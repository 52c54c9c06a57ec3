"""What a user should be told about a fit, with what to do about each."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..._base.messages import ConvergenceWarning, Message, Term, warn
from ..._contract.inputs import MAX_DIM
from ..blocks.weights import index_counts
from ..fit import Fit
from . import proportional, suitability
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
    for check in (
        suitability.duplicated_rows,
        suitability.separation,
        suitability.discrete_response,
        proportional.concern,
    ):
        if message := check(fit):
            yield message, UserWarning


def unresolved_indices(fit: Fit, diagnostics: pd.DataFrame) -> str | None:
    """Said in the summary, and to whoever asks for weights."""
    if indices_are_resolved(fit, diagnostics):
        return None
    return Message(
        "The indices are unresolved: their number or their weights have not converged. Report effects or "
        "principal_directions() instead, ",
        _run_longer(fit),
        "." if fit.specification.blocks else ", or fix dim.",
    )


def _not_converged(fit: Fit, failed: list[str]) -> str:
    see = Term("res.diagnostics", "diagnostics(fit)")
    return Message(
        f"The {' and '.join(failed)} have not converged (see ",
        see,
        "): ",
        _run_longer(fit),
        f", or simplify with {'max_dim' if fit.specification.blocks else 'dim'} or interactions.",
    )


def _run_longer(fit: Fit) -> Message:
    draws = 1000 * -(-fit.size // (1000 * fit.posterior.chains))
    return Message("run longer with ", Term(f"res = res.extend({draws})", f"fit <- extend(fit, {draws})"))


def _at_max_dim(fit: Fit) -> str | None:
    most, specification = fit.posterior.max_dim, fit.specification
    dims, terms = fit.point.posterior.trace["dim"], fit.data.exog.encoder.blocks.max(initial=-1) + 1
    if specification.blocks:  # whose indices are apart from these
        dims = dims - sum(index_counts(fit.point, block) for block in specification.blocks)
        most, terms = specification.max_dim or most, terms - sum(len(block.columns) for block in specification.blocks)
    share, has_room = np.mean(dims == most), most < terms  # an index for each term is not a cap
    if specification.dim is not None or fit.posterior.in_background is not None or share < 0.1 or not has_room:
        return None
    remedy = (
        "refit with a larger max_dim"
        if most < MAX_DIM
        else Message("move terms that act linearly into ", Term("linear="))
    )
    return Message(f"The number of indices is at max_dim = {most} with probability {share:.2f}: ", remedy, ".")
