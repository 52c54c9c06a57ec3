"""The effects of groups, and how much they and the residuals vary."""

from itertools import combinations

import numpy as np
import pandas as pd

from ..._base.messages import Term
from ..estimates import EST, summarise, with_design
from ..fit import Fit, row_blocks
from ..scale import predictor_labels

_DRAWS = 1000


def random_intercepts(fit: Fit) -> pd.Series | pd.DataFrame | None:
    """Of the first grouping."""
    if not fit.data.groupings or not fit.data.groupings[0].has_intercept:
        return None
    means, labels = fit.point.posterior.groups[0].effects[:, :, 0].mean(axis=0), list(fit.data.group_labels)
    return pd.Series(means, labels) if means.ndim == 1 else pd.DataFrame(means, labels, _outcomes(fit))


def ranef(fit: Fit, alpha: float) -> pd.DataFrame:
    if not fit.data.groupings:
        raise ValueError("the model has no groups, and so no random effects: add a term such as (1 | g)")
    fit.require_group_draws(Term("ranef"))
    draws, tables = fit.draws(_DRAWS), []
    for column, outcome in enumerate(_outcomes(fit) or [None]):
        for groups, drawn, best in zip(
            fit.data.groupings, fit.posterior.groups, fit.point.posterior.groups, strict=True
        ):
            effects, at_best = (
                each.effects if outcome is None else each.effects[..., column] for each in (drawn, best)
            )
            for where in row_blocks(len(groups.labels), len(draws) * len(groups.term_names)):
                point = None if fit.is_sampled else at_best[0, where]
                found = summarise(fit, with_design(fit, effects[draws, where]), alpha, point)
                names = [(groups.name, level, term) for level in groups.labels[where] for term in groups.term_names]
                table = pd.DataFrame(names, columns=["group", "level", "term"])
                tables.append(_keyed(table, outcome).assign(**{name: found[name].ravel() for name in EST}))
    return pd.concat(tables, ignore_index=True)


def variance_components(fit: Fit, alpha: float) -> pd.DataFrame:
    names, values = component_draws(fit, fit.draws(4 * _DRAWS))
    point = None if fit.is_sampled else component_draws(fit.point, fit.point.draws(1))[1][0]
    found = summarise(fit, with_design(fit, values), alpha, point)
    return names.assign(**{name: found[name] for name in EST})


def component_draws(fit: Fit, draws: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """Their names, and their values as draws by components."""
    posterior, tables, values = fit.posterior, [], [np.empty((len(draws), 0))]
    for column, outcome in enumerate(_outcomes(fit) or [None]):
        names = []
        for groups, drawn in zip(fit.data.groupings, posterior.groups, strict=True):
            covariance = drawn.covariance[draws] if outcome is None else drawn.covariance[draws, ..., column]
            terms, sd = groups.term_names, np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))
            names += [(groups.name, f"sd({term})") for term in terms]
            values.append(sd)
            for j, k in combinations(range(len(terms)), 2):
                names.append((groups.name, f"cor({terms[j]}, {terms[k]})"))
                values.append(covariance[:, j, k] / np.maximum(sd[:, j] * sd[:, k], 1e-300))
        if fit.family.is_continuous:
            names.append(("Residual", "sd"))
            joint = posterior.residual_covariance
            values.append(posterior.trace["noise"][draws] if joint is None else np.sqrt(joint[draws, column, column]))
        tables.append(_keyed(pd.DataFrame(names, columns=["group", "term"]), outcome))
    return pd.concat(tables, ignore_index=True), np.column_stack(values)


def noise_variance(fit: Fit) -> float | pd.Series:
    posterior = fit.point.posterior
    if posterior.residual_covariance is None:
        return float(np.mean(posterior.trace["noise"] ** 2))
    return pd.Series(np.diag(posterior.residual_covariance.mean(axis=0)).copy(), _outcomes(fit))


def residual_correlation(fit: Fit) -> pd.DataFrame | None:
    if (covariance := fit.point.posterior.residual_covariance) is None:
        return None
    sd = np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))
    correlation = (covariance / (sd[:, :, None] * sd[:, None, :])).mean(axis=0)
    np.fill_diagonal(correlation, 1)
    return pd.DataFrame(correlation, _outcomes(fit), _outcomes(fit))


def _outcomes(fit: Fit) -> list[object]:
    return predictor_labels(fit.data, fit.family)


def _keyed(table: pd.DataFrame, outcome: object) -> pd.DataFrame:
    if outcome is not None:
        table.insert(0, "outcome", outcome)
    return table
