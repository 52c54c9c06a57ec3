"""The line on serial correlation."""

import numpy as np

from ..._contract.clock import noise_gaps, time_order
from ..._summary import interval
from ..estimates import summarise
from ..fit import Fit
from .wording import counted, short


def serial(fit: Fit, alpha: float) -> list[str]:
    if (time := fit.data.design.time) is None:
        return []

    def shown(name: str) -> str:
        found = summarise(fit, fit.posterior.trace[name], alpha)
        return interval(float(found["estimate"]), float(found["lower"]), float(found["upper"]))

    gaps, step = noise_gaps(fit.data.design.take(time_order(fit.data.design)))
    where = f"Serial correlation in {short(time.name)}"
    if fit.data.design.series is not None:
        where += f", within {counted(int(np.isinf(gaps).sum()), 'series', 'series')}"
    if fit.family.is_continuous:
        return [f"{where}: the noise has autocorrelation {shown('autocorrelation')} at {step}"]
    return [
        f"{where}: noise in the predictor has SD {shown('serial_sd')},",
        f"  and autocorrelation {shown('autocorrelation')} at {step}",
    ]
