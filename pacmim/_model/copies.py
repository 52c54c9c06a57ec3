"""Rows with frequency weights, written out, so that scales and noise are learned from them as from repeated rows.

Where the rows would be too many, the weights stay powers of the likelihood. Noise to learn is worth more rows.
"""

from dataclasses import replace

import numpy as np

from .._contract.family import FAMILIES
from .._contract.inputs import Completions, Grouping, Observations, Specification

_CHEAP_ROWS, _CHEAP_GROWTH = 5000, 3


def written_out(data: Observations, specification: Specification) -> Observations:
    most = max(_CHEAP_ROWS * FAMILIES[specification.family].is_continuous, _CHEAP_GROWTH * len(data.y))
    if data.freq_weights is None or data.freq_weights.sum() > most:
        return data
    source, completions = np.repeat(np.arange(len(data.y)), data.freq_weights.round().astype(int)), data.completions
    if completions is not None:
        rows = np.flatnonzero(np.isin(source, completions.rows))
        among = np.searchsorted(completions.rows, source[rows])
        completions = Completions(rows, *(table[:, among] for table in completions[1:]))
    by_row = {name: getattr(data, name) for name in ("y", "X", "linear", "weights", "offset", "sample_weights")}
    return replace(
        data,
        **{name: values[source] for name, values in by_row.items() if values is not None},
        groupings=tuple(Grouping(codes[source], terms[source]) for codes, terms in data.groupings),
        freq_weights=None,
        completions=completions,
        design=data.design.take(source),
    )
