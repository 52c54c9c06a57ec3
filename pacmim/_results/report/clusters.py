"""Correlated columns that matter together: clusters, and the bands of a spectrum."""

import pandas as pd

from ..._summary import decimals_for, interval
from ..fit import LINEAR, Fit
from ..structure.bands import bands
from ..structure.inclusion import inclusion_probs, joint_inclusion
from .wording import distinct, few, level, short

_CLUSTERS, _BANDS = 3, 8


def band_table(fit: Fit, names: list[str], alpha: float) -> list[pd.DataFrame | list[str]]:
    if not names or not len(table := bands(fit, names, alpha)):
        return []
    table, shown = table.nlargest(_BANDS, "share").sort_index(), distinct(names, 20)
    decimals = decimals_for(table.estimate, table.lower, table.upper)
    columns = {
        "band": [" to ".join(dict.fromkeys([shown[row.first], shown[row.last]])) for row in table.itertuples()],
        f"slope [{level(alpha)}]": [
            interval(row.estimate, row.lower, row.upper, decimals) for row in table.itertuples()
        ],
        "share": [f"{share:.0%}" for share in table.share],
    }
    whose = f" of {short(axis.labels[0])}" if (axis := fit.axis(LINEAR)) else ""
    note = (
        f"The {len(names)} columns {shown[names[0]]} to {shown[names[-1]]} each nearly repeat the last, so they are "
        f"shown in bands. The slope is the predictor's{whose}, as all of a band rises by 1."
    )
    return [pd.DataFrame(columns), [note]]


def cluster_rows(fit: Fit, banded: list[str]) -> list[tuple[str, str, str]]:
    """Columns that are probable together though none is alone."""
    probs = inclusion_probs(fit)
    if not probs.between(0.02, 0.9).any():
        return []
    # Beside a background the prior holds the columns independent, and then enough of them are probable before any data.
    prior = None if fit.posterior.need is None else fit.posterior.prior_inclusion(fit.specification)
    unlikely = pd.Series(1.0 if prior is None else 1 - prior, probs.index)
    return [
        (f"any of {few(columns, 2)}", "(correlated)", f"{joint:.2f}")
        for columns, joint in joint_inclusion(fit, None, 0.9)[["columns", "any"]].to_numpy()
        if set(columns).isdisjoint(banded)
        and joint >= max(0.8, probs[columns].max() + 0.1, 1 - unlikely[columns].prod() / 5)
    ][:_CLUSTERS]
