"""A model's options, checked against each other and against its data."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._base.arguments import one_of, switch, whole
from .._base.messages import Message, Term, warn
from .._contract.family import FAMILIES
from .._contract.inputs import MAX_BLOCK, MAX_DIM, MAX_LINEAR, MAX_ORDER, Prior, Specification
from .._data import Dataset
from .._data.blocks import Block, declare, listed, with_kept
from .._data.cycles import with_periods
from .._data.pooling import MayPool
from .._data.read.tables import without_r
from .._families import read_family
from .._families.links import read_link
from .._papers.steffen.prior import SteffenPrior
from .._results.units import check_units
from .estimators import ESTIMATORS

_PRIORS = Term("None or a pacmim.Prior or SteffenPrior", "NULL, or made by pacmim_prior() or steffen_prior()")


def may_pool(dim: Any, indices: Any, prior: Any, keep: Any) -> MayPool:
    """Options that say what the indices are, or that a factor is not to be shrunk, ask for its columns."""
    kept = set(map(str, [keep] if isinstance(keep := without_r(keep), str) or not np.iterable(keep) else keep))
    return lambda name: dim is None and indices is None and not isinstance(prior, SteffenPrior) and name not in kept


def _too_many_levels(data: Dataset, name: str, what: str) -> ValueError:
    return ValueError(
        f"column {name!r} has {len(data.variables[name].levels):,} levels; {what} the limit is {MAX_BLOCK}"
    )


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
    keep: Any = None,
    link: Any = None,
    blocks: Any = None,
    cyclic: Any = None,
    proportional: Any = False,
) -> tuple[Dataset, Specification]:
    """The data too, since the family decides whether a response of numbers holds classes."""
    if switch(proportional, "proportional") and not data.is_censored:
        raise ValueError(Message(Term("proportional"), " needs a survival model, as in Surv(time, event) ~ x"))
    if isinstance(family, str) and family in FAMILIES and FAMILIES[family].is_categorical:
        data = data.with_classes()
    data, asked = data.with_weights_as_counts() if data.is_censored else data, family
    family, quantile = read_family(family, data, not isinstance(prior, SteffenPrior))
    if FAMILIES[family].weights_are_trials:
        _warn_of_doubtful_trials(data)
    if cyclic is not None:
        exog, linear = with_periods([data.exog, data.linear], cyclic)
        data = replace(data, exog=exog, linear=linear)
    if data.design.time is not None:
        _refuse_beside_time(data, family, prior)
        family = "gaussian" if FAMILIES[family].learns_noise else family  # the path would hide its shape
    if data.past is not None:
        blocks = [
            *(Block(each.columns, name=each.column, weights="smooth") for each in data.past.blocks),
            *listed(blocks),
        ]
    blocks, keep = with_kept(declare(data.exog, blocks, set(data.variables)), keep, data.exog.encoder)
    if blocks and (dim is not None or indices is not None or isinstance(prior, SteffenPrior)):
        other = "dim" if dim is not None else "indices" if indices is not None else "Steffen's prior"
        raise ValueError(f"blocks have indices of their own, so they cannot be used with {other}")
    check_units(data)
    data = data if keep is None else data.keeping(keep)
    dim = None if dim is None else whole(dim, "dim", 0, MAX_DIM)
    max_dim = None if max_dim is None else whole(max_dim, "max_dim", 1, MAX_DIM)
    if indices is not None:
        indices = _open_columns(indices, data)
        if dim not in (None, len(indices)):
            raise ValueError(f"dim is {dim}, but indices describes {len(indices)}")
        dim = len(indices)
    if dim is not None and max_dim is not None and dim > max_dim:
        raise ValueError(f"dim ({dim}) is above max_dim ({max_dim})")
    if len(data.columns) == len(pooled := data.exog.encoder.pooled):
        if dim:
            raise ValueError(f"dim is {dim}, but the model has no predictors for its indices")
        dim = 0
    if isinstance(interactions, str):
        one_of(interactions, "interactions, if not a number,", ("auto",))
        interactions = MAX_ORDER
    if prior is not None and type(prior).__name__ not in ESTIMATORS:
        raise TypeError(Message("prior must be ", _PRIORS, f", not {prior!r}"))
    if isinstance(prior, SteffenPrior):
        for name in pooled:
            raise _too_many_levels(data, name, "under Steffen's prior")
        family = "gaussian" if FAMILIES[family].learns_noise else family  # its loss is the square
        if prior.link == "pursuit" and dim is None:  # Section 4's sampler keeps d fixed
            dim = min(max_dim or 2, len(data.columns))
    interactions = min(whole(interactions, "interactions", 1), MAX_ORDER)
    is_open = dim is None and not blocks and interactions > 1 and not isinstance(prior, SteffenPrior)
    return data, Specification(
        family=family,
        quantile=quantile,
        link=read_link(family, link),
        dim=dim,
        max_dim=max_dim,
        basis=one_of(basis, "basis", ("auto", "hermite", "fourier", "wavelet")),
        interactions=interactions,
        prior=Prior() if prior is None else prior,
        indices=indices,
        background=switch(background, "background") and is_open,
        keep=_kept_columns(data),
        blocks=blocks,
        proportional=bool(proportional),
        is_family_guessed=asked != family and FAMILIES[family].is_discrete and not data.response.levels,
    )


def _refuse_beside_time(data: Dataset, family: str, prior: Any) -> None:
    """With these, the noise has no model of which serial correlation could be a part."""
    conflicts = {
        "several responses": data.y.ndim > 1 and not data.is_censored,
        "a quantile": not FAMILIES[family].has_noise_model,
        f"{family}; use 'negbinomial', 'binomial' or 'beta'": FAMILIES[family].is_quasi,
        "cluster": data.design.cluster is not None,
        "sample_strata": data.design.sample_strata is not None,
        "Steffen's prior": isinstance(prior, SteffenPrior),
        "freq_weights": data.freq_weights is not None,
        "sample_weights": data.sample_weights is not None,
    }
    for what in filter(conflicts.get, conflicts):
        raise ValueError(Message(Term("time="), f" cannot be used with {what}"))


def _warn_of_doubtful_trials(data: Dataset) -> None:
    if data.weights is not None and np.isin(data.y, (0, 1)).all() and np.count_nonzero(data.weights > 1) >= 10:
        warn(
            f"weights are trials, {data.weights.sum():,.0f} in all, yet no row has both a success and a failure. "
            "If they are a survey's weights, pass them as sample_weights; if they count rows, as freq_weights"
        )


def _kept_columns(data: Dataset) -> tuple[tuple[int, ...], ...]:
    """A variable with a linear term of its own has its main effect already."""
    found = []
    for name in data.kept:
        if data.variables[name].is_pooled:
            raise _too_many_levels(data, name, "in keep")
        if not data.linear.encoder.columns_made_of(name):
            if not (columns := data.exog.encoder.columns_made_of(name)):
                raise ValueError(f"keep names {name!r}, which has no term of its own; add one to the formula")
            if not np.ptp(data.X[:, columns], axis=0).any():
                raise ValueError(f"keep names {name!r}, which is constant")
            found.append(tuple(columns))
    if sum(map(len, found)) + len(data.linear.encoder.columns) > (limit := min(MAX_LINEAR, data.units - 2)):
        raise ValueError(f"keep and linear have more columns together than the limit, {limit}")
    return tuple(found)


def _open_columns(indices: Any, data: Dataset) -> tuple[tuple[int, ...], ...]:
    if not isinstance(indices, list | tuple) or not 1 <= len(indices) <= MAX_DIM:
        example = Term("[['x1', 'x2'], None]", 'list(c("x1", "x2"), NULL)')
        raise ValueError(Message(f"indices must be a list of 1 to {MAX_DIM} entries, such as ", example))
    blocks, varies = data.exog.encoder.blocks, np.not_equal(*data.exog.range)
    open_columns = []
    for number, names in enumerate(indices, 1):
        named = slice(None) if names is None else data.exog.encoder.find_columns(names, "indices")
        is_open = np.isin(blocks, blocks[named])
        for name, column in data.exog.encoder.pooled.items():
            if names is not None and is_open[column]:
                raise _too_many_levels(data, name, "in an index")
            is_open[column] = False
        if not (is_open & varies).any():
            raise ValueError(f"indices leaves index {number} no column that varies")
        open_columns.append(tuple(np.flatnonzero(is_open).tolist()))
    return tuple(open_columns)
