"""Which variables a question is about, and the values between which they move."""

from typing import Any

import numpy as np

from ..._base.arguments import between
from ..._base.messages import listing
from ..fit import Fit
from ..structure.inclusion import block_variables, members, term_inclusion, variable_inclusion

MOST_VARIABLES = 200


def chosen_variables(fit: Fit, variables: Any, what: str = "variables") -> list[str]:
    """The named variables, checked; by default the most probable, in the model's order."""
    if variables is None:
        kept = set(variable_inclusion(fit).index[:MOST_VARIABLES])
        return [name for name in fit.data.variables if name in kept]
    names, known = [str(name) for name in ([variables] if np.isscalar(variables) else variables)], movable(fit)
    if blocks := [name for name in names if name in block_variables(fit)]:
        raise ValueError(f"{what}: {blocks[0]!r} is a block; name its variables, or see mixture_effect()")
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"{what}: {unknown[0]!r} is not a variable of the model, which has {listing(known, 10)}")
    return names


def chosen_terms(fit: Fit, variables: Any, what: str = "variables") -> list[str]:
    """As `chosen_variables`, but blocks may be named, and by default they stand for their variables."""
    blocks = block_variables(fit)
    if variables is None:
        kept, owner = set(term_inclusion(fit).index[:MOST_VARIABLES]), {own: b for b in blocks for own in blocks[b]}
        return [name for name in dict.fromkeys(owner.get(own, own) for own in fit.data.variables) if name in kept]
    names = [str(name) for name in ([variables] if np.isscalar(variables) else variables)]
    chosen_variables(fit, [name for name in names if name not in blocks], what)
    return names


def at_quantile(fit: Fit, names: list[str], share: float) -> dict[str, float]:
    return {name: float(training_quantiles(fit, name, share)) for name in members(fit, names)}


def at_end(fit: Fit, name: str, value: float) -> dict[str, float]:
    """The setting for one of `typical_values`."""
    return at_quantile(fit, [name], value) if name in block_variables(fit) else {name: value}


def shown_end(fit: Fit, name: str, value: float) -> Any:
    return f"Q{4 * value:.0f}" if name in block_variables(fit) else movable(fit)[name].show(value)


def movable(fit: Fit) -> dict[str, Any]:
    """The model's variables, and any that only a random slope or the offset uses."""
    return fit.data.population().variables


def training_quantiles(fit: Fit, name: str, shares: Any) -> np.ndarray:
    return np.quantile(fit.data.population().observed(name), shares, weights=fit.row_weights, method="inverted_cdf")


def typical_values(fit: Fit, name: str) -> list[float]:
    """Where an effect starts and ends: a factor's levels, or a number's quartiles (wider, if those are tied).

    A block's are the shares at which each of its variables has its own quantile.
    """
    if name in block_variables(fit):
        return [0.25, 0.75]
    if levels := movable(fit)[name].levels:
        return list(range(len(levels))) if len(levels) > 1 else [0, 0]
    for tail in (0.25, 0.1, 0):
        start, end = training_quantiles(fit, name, [tail, 1 - tail])
        if start < end:
            break
    return [start, end]


def quantiles(fit: Fit, q: float, variables: Any) -> dict[str, float]:
    if variables is None:
        names = [variable.name for variable in fit.data.exog.encoder.variables if not variable.levels]
    else:
        names = members(fit, chosen_terms(fit, variables))
    if factors := [name for name in names if movable(fit)[name].levels]:
        raise ValueError(f"{factors[0]!r} is a factor, and has no quantiles")
    return {name: movable(fit)[name].show(training_quantiles(fit, name, between(q, "q"))) for name in names}


def jumps_in(fit: Fit, name: str) -> bool:
    """Whether the background has a step in the variable, so that a slope must be taken over some distance."""
    columns = fit.data.exog.encoder.columns_of_variable.get(name, [])
    return fit.posterior.in_steps is not None and bool(fit.posterior.in_steps[columns].any())
