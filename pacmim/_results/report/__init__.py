"""What summary() says. Every table is cut to a few rows, besides those whose interval excludes 0."""

import pandas as pd

from ..._base.messages import Message
from ..._summary import Summary
from ..checks.concerns import concerns, unresolved_indices
from ..structure.indices import Indices
from .blocks import blocks
from .effects import coefficients, effects
from .noise import groups, noise, pooled_factors
from .overview import accuracy, heading, mixing, verdict
from .serial import serial
from .structure import directions, structure, weights
from .survival import survival


def summarise(indices: Indices, diagnostics: pd.DataFrame, alpha: float) -> Summary:
    fit = indices.fit
    return Summary(
        [
            [*heading(fit), *accuracy(fit), verdict(fit, diagnostics)],
            *effects(fit, alpha),
            blocks(fit, alpha),
            *survival(fit, alpha),
            *coefficients(fit, alpha),
            [*noise(fit, alpha), *serial(fit, alpha), *pooled_factors(fit, alpha)],
            *groups(fit, alpha),
            directions(fit, alpha),
            [*structure(fit, indices, alpha), *filter(None, [unresolved_indices(fit, diagnostics)])],
            *weights(indices, alpha),
            [*mixing(fit, diagnostics), *(Message("Warning: ", message) for message, _ in concerns(fit, diagnostics))],
        ]
    )
