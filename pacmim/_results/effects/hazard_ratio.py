"""The contrast of two settings in the log hazard, reported as a ratio."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ..checks.proportional import require_hazards
from ..estimates import EST
from ..fit import Fit
from ..scale import LOG_HAZARD
from .changes import Comparison, contrast
from .question import ask


class _OfLogs(Comparison):
    """The averages are logarithms already."""

    def combine(self, means: Any) -> Any:
        return Comparison().combine(means)


def hazard_ratio(fit: Fit, a: Any, b: Any, alpha: float, times: Any, new: Any, by: Any, wts: Any) -> Any:
    require_hazards(fit, "hazard_ratio")
    question = ask(fit, new, by, wts, "linear" if times is None else "risk", times, None if new is None else "typical")
    question = replace(question, scale=question.scale._replace(which=LOG_HAZARD))
    found = contrast(question, a, b, alpha, _OfLogs("ratio"), needs_mcse=False)
    return found[EST] if isinstance(found, pd.Series) else found[[*question.key_names, *EST]]
