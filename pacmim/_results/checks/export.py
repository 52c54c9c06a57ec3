"""The draws, in ArviZ's container."""

from typing import Any

import numpy as np

from ..._base.messages import import_extra, warn
from ..fit import Fit
from ..predictions.simulation import simulate
from ..scale import predictor_labels
from ..structure.groups import component_draws
from .loo import copies, weighted_log_likelihood

_MOST_VALUES, _LEAST_DRAWS = 50_000_000, 400  # of a table that frequency weights make long


def to_arviz(fit: Fit, most: int) -> Any:
    arviz = import_extra("arviz", "arviz")
    posterior, data = fit.posterior, fit.data
    room = most if data.freq_weights is None else _MOST_VALUES // fit.nobs
    has_room = room >= min(most, fit.size, _LEAST_DRAWS)
    draws, rows = (fit.draws(min(most, room)), copies(fit)) if has_room else (fit.draws(most), np.arange(len(data.y)))

    def by_chain(values: np.ndarray) -> np.ndarray:
        return values.reshape(posterior.chains, -1, *values.shape[1:])

    # ArviZ objects have attributes named "size" and "dim", which would hide variables of those names.
    renamed = {"size": "model_size", "dim": "n_indices"}
    parameters = {renamed.get(name, name): by_chain(values[draws]) for name, values in posterior.trace.items()}
    outcomes = predictor_labels(data, fit.family)
    coords = {"covariate": data.linear.encoder.columns} | ({"outcome": outcomes} if outcomes else {})
    dims = {"linear": ["covariate", "outcome"][: posterior.linear_coef.ndim - 1], "y": ["row"]}
    if data.linear.encoder.columns:
        parameters["linear"] = by_chain(posterior.linear_coef[draws])
    if data.groupings:
        names, values = component_draws(fit, draws)
        parameters["variance_components"], dims["variance_components"] = by_chain(values), ["component"]
        coords["component"] = [" ".join(map(str, row)) for row in names.to_numpy()]
    observed = {"y": data.y[rows, 0], "event": data.y[rows, 1]} if fit.family.is_censored else {"y": data.y[rows]}
    # Several responses have one joint density for each row, so their values go under a name of their own.
    name = "y" if observed["y"].ndim == 1 else "responses"
    observed[name] = observed.pop("y")
    dims |= {"event": ["row"], "responses": ["row", "outcome"]}
    groups = {"posterior": parameters, "observed_data": observed}
    if has_room:
        groups["log_likelihood"] = {"y": by_chain(weighted_log_likelihood(fit, draws, integrates_background=True))}
    else:
        warn(
            f"the frequency weights make {fit.nobs:,} rows, too many to repeat for ArviZ. So each row stands once, and "
            "there is no log_likelihood group: use loo()"
        )
    if fit.family.has_noise_model:
        simulated = simulate(fit, data.rows().take(rows), draws, np.random.default_rng(0), own_groups=True)
        groups["posterior_predictive"] = {name: by_chain(simulated)}
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(**groups, coords=coords, dims=dims)
    return arviz.from_dict(groups, coords=coords, dims=dims)
