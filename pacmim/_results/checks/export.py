"""The draws, in ArviZ's container."""

from typing import Any

import numpy as np

from ..._base.messages import import_extra
from ..fit import Fit
from ..predictions.simulation import simulate
from ..scale import predictor_labels
from ..structure.groups import component_draws
from .loo import log_likelihood


def to_arviz(fit: Fit, most: int) -> Any:
    arviz = import_extra("arviz", "arviz")
    posterior, data, draws = fit.posterior, fit.data, fit.draws(most)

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
    observed = {"y": data.y[:, 0], "event": data.y[:, 1]} if fit.family.is_censored else {"y": data.y}
    # Several responses have one joint density for each row, so their values go under a name of their own.
    name = "y" if observed["y"].ndim == 1 else "responses"
    observed[name] = observed.pop("y")
    dims |= {"event": ["row"], "responses": ["row", "outcome"]}
    groups = {
        "posterior": parameters,
        "log_likelihood": {"y": by_chain(log_likelihood(fit, draws))},
        "observed_data": observed,
    }
    if fit.family.has_noise_law:
        simulated = simulate(fit, data.rows(), draws, np.random.default_rng(0), own_groups=True)
        groups["posterior_predictive"] = {name: by_chain(simulated)}
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(**groups, coords=coords, dims=dims)
    return arviz.from_dict(groups, coords=coords, dims=dims)
