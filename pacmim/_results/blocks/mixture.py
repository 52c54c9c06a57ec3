"""The overall effect of a mixture: all of its columns at one quantile, against all at another."""

from typing import Any

import numpy as np
import pandas as pd

from ..._base.arguments import between
from ..._contract.inputs import DeclaredBlock
from ..effects.changes import Comparison, unshrunk
from ..effects.question import Question
from ..effects.variables import at_quantile
from ..estimates import EST
from ..structure.inclusion import members

_MOST_QUANTILES = 200


def mixture_effect(
    question: Question,
    blocks: list[DeclaredBlock],
    quantiles: Any,
    reference: Any,
    alpha: float,
    comparison: Comparison,
) -> pd.DataFrame:
    """Unshrunk, as a contrast is."""
    fit, names = question.fit, members(question.fit, [each.name for each in blocks])
    shares = [between(q, "quantiles") for q in (quantiles if np.ndim(quantiles) else [quantiles])]
    if not 0 < len(shares) <= _MOST_QUANTILES:
        raise ValueError(f"quantiles must be 1 to {_MOST_QUANTILES} numbers between 0 and 1")
    question.refuse_clashes(["quantile", *EST])
    settings = [at_quantile(fit, names, q) for q in (between(reference, "reference"), *shares)]
    answer = unshrunk(question, settings, names, comparison, [*names, *question.subgroups.columns])
    is_reference = np.array([each == settings[0] for each in settings[1:]])
    for values in (answer.draws, answer.point):  # rounding would leave a trace
        if values is not None:
            values[..., is_reference, :] = 0
    found = comparison.summarise(fit, answer, alpha)
    numbers = {name: found[name] for name in EST}
    return question.table(pd.DataFrame({"quantile": shares}), numbers, comparison.has_reference)
