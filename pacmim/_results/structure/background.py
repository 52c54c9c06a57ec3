"""How much of the fit is the background's."""

import numpy as np

from ..fit import Fit


def background_share(fit: Fit) -> float:
    """Its variance over the training rows, as a share of that plus the rest of the predictor's."""
    if fit.posterior.in_background is None:
        return 0.0
    point, rows = fit.point, fit.data.rows_at(fit.typical_rows(2000), {})
    draws = point.draws(200)
    background = point.posterior.background_values(rows.X, draws).mean(axis=0)
    rest = point.posterior.predictor(rows.X, rows.linear, draws).mean(axis=0) - background
    return float(np.mean(background.var(axis=0) / (background.var(axis=0) + rest.var(axis=0))))
