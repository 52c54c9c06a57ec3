"""The draws, in ArviZ's container."""

from typing import Any

import numpy as np

from ..._base.messages import import_extra
from ..fit import Fit
from ..predictions.prediction import simulate
from .loo import log_likelihood


def to_arviz(fit: Fit, most: int) -> Any:
    arviz = import_extra("arviz", "arviz")
    posterior, data, draws = fit.posterior, fit.data, fit.draws(most)

    def by_chain(values: np.ndarray) -> np.ndarray:
        return values.reshape(posterior.chains, -1, *values.shape[1:])

    # ArviZ objects have attributes named "size" and "dim", which would hide variables of those names.
    renamed = {"size": "model_size", "dim": "n_indices"}
    parameters = {renamed.get(name, name): by_chain(values[draws]) for name, values in posterior.trace.items()}
    if data.linear.encoder.columns:
        parameters["linear"] = by_chain(posterior.linear_coef[draws])
    groups = {
        "posterior": parameters,
        "log_likelihood": {"y": by_chain(log_likelihood(fit, draws))},
        "observed_data": {"y": data.y},
    }
    if fit.has_noise_law:
        groups["posterior_predictive"] = {"y": by_chain(simulate(fit, data.rows(), draws, np.random.default_rng(0)))}
    labels = {"coords": {"covariate": data.linear.encoder.columns}, "dims": {"linear": ["covariate"], "y": ["row"]}}
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(**groups, **labels)
    return arviz.from_dict(groups, **labels)
