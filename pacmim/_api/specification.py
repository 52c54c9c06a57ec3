"""A model's options, checked against each other and against its data."""

from typing import Any

import numpy as np

from .._base.arguments import one_of, switch, whole
from .._contract.inputs import MAX_DIM, MAX_ORDER, Prior, Specification
from .._data import Dataset
from .._families import read_family
from .._steffen.prior import SteffenPrior
from .estimators import ESTIMATORS


def specify(
    data: Dataset,
    family: Any = "auto",
    dim: Any = None,
    max_dim: Any = None,
    indices: Any = None,
    basis: Any = "auto",
    interactions: Any = "auto",
    prior: Any = None,
    background: Any = True,
) -> Specification:
    family, quantile = read_family(family, data)
    dim = None if dim is None else whole(dim, "dim", 0, MAX_DIM)
    max_dim = None if max_dim is None else whole(max_dim, "max_dim", 1, MAX_DIM)
    if indices is not None:
        indices = _open_columns(indices, data)
        if dim not in (None, len(indices)):
            raise ValueError(f"dim is {dim}, but indices describes {len(indices)}")
        dim = len(indices)
    if dim is not None and max_dim is not None and dim > max_dim:
        raise ValueError(f"dim ({dim}) is above max_dim ({max_dim})")
    if isinstance(interactions, str):
        one_of(interactions, "interactions, if not a number,", ("auto",))
        interactions = MAX_ORDER
    if prior is not None and type(prior).__name__ not in ESTIMATORS:
        raise TypeError(f"prior must be None or a pacmim.{' or '.join(ESTIMATORS)}, not {prior!r}")
    if isinstance(prior, SteffenPrior):
        family = "gaussian" if family == "auto" else family  # its loss is the square
        if prior.link == "pursuit" and dim is None:  # Section 4's sampler keeps d fixed
            dim = min(max_dim or 2, len(data.columns))
    interactions = min(whole(interactions, "interactions", 1), MAX_ORDER)
    is_open = dim is None and interactions > 1 and not isinstance(prior, SteffenPrior)
    return Specification(
        family=family,
        quantile=quantile,
        dim=dim,
        max_dim=max_dim,
        basis=one_of(basis, "basis", ("auto", "hermite", "fourier", "wavelet")),
        interactions=interactions,
        prior=Prior() if prior is None else prior,
        indices=indices,
        background=switch(background, "background") and is_open,
    )


def _open_columns(indices: Any, data: Dataset) -> tuple[tuple[int, ...], ...]:
    if not isinstance(indices, list | tuple) or not 1 <= len(indices) <= MAX_DIM:
        raise ValueError(f"indices must be a list of 1 to {MAX_DIM} entries, such as [['x1', 'x2'], None]")
    blocks, varies = data.exog.encoder.blocks, np.not_equal(*data.exog.range)
    open_columns = []
    for number, names in enumerate(indices, 1):
        named = slice(None) if names is None else data.exog.encoder.find_columns(names, "indices")
        is_open = np.isin(blocks, blocks[named])
        if not (is_open & varies).any():
            raise ValueError(f"indices leaves index {number} no column that varies")
        open_columns.append(tuple(np.flatnonzero(is_open).tolist()))
    return tuple(open_columns)
