"""The probabilities that columns, variables and sets of them are in the model."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..._base.messages import Message, Term
from ..estimates import mcse
from ..fit import Fit

LEAST_INCLUSION = 0.1  # of a variable that is monitored and shown in the summary
_CLUSTERED_COLUMNS = 1000
_SETTLED = 0.95  # the probability at which a cluster stops growing


def inclusion_probs(fit: Fit) -> pd.Series:
    need, probs = fit.posterior.need, np.diff(fit.point.included.indptr) / fit.point.size
    probs = probs if need is None else np.where(np.isnan(need), probs, need)
    return pd.Series(np.maximum(probs, _through_keep(fit)), fit.data.columns, name="inclusion")


def block_variables(fit: Fit) -> dict[str, list[str]]:
    """Of each declared block that is not itself one variable."""
    return {name: own for name, own in fit.data.exog.encoder.declared.items() if own != [name]}


def members(fit: Fit, names: Iterable[str]) -> list[str]:
    """With each block's variables in place of its name."""
    blocks = block_variables(fit)
    return list(dict.fromkeys(own for name in names for own in blocks.get(name, [name])))


def by_block(fit: Fit, probs: pd.Series, parts: Mapping[str, list[str]]) -> pd.Series:
    """With each declared block's own probability in place of those of its `parts`."""
    owner = {own: name for name, names in parts.items() for own in names}
    probs = probs.rename(owner)
    probs = probs[~(probs.index.duplicated() & probs.index.isin(list(parts)))].copy()
    for block in fit.specification.blocks:
        if block.name in parts:
            probs[block.name] = np.mean(fit.point.includes(list(block.columns)) > 0)
    return probs


def block_inclusion(fit: Fit) -> pd.Series:
    """By column, but with one entry for each block, date and cyclic variable."""
    parts = {each.name: [fit.data.columns[j] for j in each.columns] for each in fit.specification.blocks}
    encoder = fit.data.exog.encoder
    cycles = {term.name: encoder.columns_of_term[term.name] for term in encoder.terms if term.cycle}
    parts |= {name: [encoder.columns[j] for j in columns] for name, columns in cycles.items()}
    probs = by_block(fit, inclusion_probs(fit), parts)
    for name, columns in cycles.items():
        probs[name] = chance_of_any(fit, columns)
    return probs


def term_inclusion(fit: Fit) -> pd.Series:
    """`variable_inclusion`, with one entry for each block."""
    return by_block(fit, variable_inclusion(fit), block_variables(fit)).sort_values(ascending=False, kind="stable")


def index_terms(fit: Fit) -> list[str]:
    """The blocks, and the variables that indices may use."""
    return [*block_variables(fit), *fit.data.exog.encoder.position]


def _through_keep(fit: Fit) -> np.ndarray:
    """By column: 1 if it is kept, and otherwise the probability that it acts through a propensity or pooled levels."""
    through = fit.point.posterior.through_propensity
    probs = np.zeros(len(fit.data.columns)) if through is None else through.astype(float)
    probs[_kept_columns(fit)] = 1
    return probs if fit.posterior.through_levels is None else np.maximum(probs, fit.posterior.through_levels)


def _kept_columns(fit: Fit) -> list[int]:
    return [j for columns in fit.specification.keep for j in columns]


def inclusion_table(fit: Fit) -> pd.DataFrame:
    table, prior = inclusion_probs(fit).to_frame(), fit.posterior.prior_inclusion(fit.specification)
    prior = np.full(len(table), np.nan) if prior is None else prior.astype(float)
    prior[_kept_columns(fit)] = 1
    odds = table.inclusion / (1 - table.inclusion)
    with np.errstate(divide="ignore"):
        return table.assign(prior=prior, bayes_factor=odds / (prior / (1 - prior)))


def chances(fit: Fit, columns: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """By draw: the probabilities that any, and that all, of the columns are in.

    For the columns of a background's kernel they come from the first search, and are the same in every draw.
    """
    blocks = np.array(columns, int)[np.unique(fit.data.exog.encoder.blocks[columns], return_index=True)[1]]
    least, size = _through_keep(fit)[blocks], fit.point.size
    if fit.posterior.need is not None and not np.isnan(fit.posterior.need[blocks]).any():
        need = np.maximum(fit.posterior.need[blocks], least)
        some, every = 1 - np.prod(1 - need), np.prod(need)
        if fit.posterior.needed is not None and len(blocks) > 1:
            drawn = np.maximum(fit.posterior.needed[:, blocks], least)
            some = np.clip(1 - np.prod(1 - drawn, axis=1).mean(), need.max(), min(need.sum(), 1))
            every = np.clip(np.prod(drawn, axis=1).mean(), 1 - (1 - need).sum(), need.min())
        return np.full(size, some), np.full(size, every)
    counts = fit.point.includes(columns)
    found = (counts > 0).astype(float), (counts == len(columns)).astype(float)
    floors = least.max(initial=0), least.prod()
    some, every = (
        each if each.mean() >= floor else np.full(size, floor) for each, floor in zip(found, floors, strict=True)
    )
    return some, every


def chance_of_any(fit: Fit, columns: list[int]) -> float:
    return float(chances(fit, columns)[0].mean())


def _index_columns(fit: Fit, names: Iterable[str]) -> list[int] | None:
    """None if one of the variables acts in every draw: as a linear term, a random slope or a part of the offset."""
    data, names = fit.data, members(fit, names)
    sides = filter(None, [data.linear, data.offset_term, *(groups.slopes for groups in data.groupings)])
    if any(name in side.encoder.position for side in sides for name in names):
        return None
    return [j for name in names for j in data.exog.encoder.columns_of_variable[name]]


def draws_using(fit: Fit, names: Iterable[str]) -> np.ndarray:
    """The draws in which any of the variables matters."""
    columns = _index_columns(fit, names)
    if columns is None or _through_keep(fit)[columns].any():
        return np.ones(fit.size, dtype=bool)
    return fit.includes(columns) > 0


def is_judged_apart(fit: Fit, names: Iterable[str]) -> bool:
    """Whether the variables act in every draw, in a background's kernel, and have their inclusion from its evidence."""
    columns, need = _index_columns(fit, names), fit.posterior.need
    if not columns or need is None:
        return False
    return not (np.isnan(need[columns]).any() or _through_keep(fit)[columns].any())


def variable_inclusion(fit: Fit) -> pd.Series:
    """The probability that each variable is in the model, falling; 1 for the linear ones."""
    by_column = inclusion_probs(fit).to_numpy()
    probs = {
        name: by_column[columns[0]] if len(columns) == 1 else chance_of_any(fit, columns)
        for name, columns in fit.data.exog.encoder.columns_of_variable.items()
    }
    probs |= dict.fromkeys(fit.data.linear.encoder.position, 1.0)
    return pd.Series(probs, dtype=float).sort_values(ascending=False, kind="stable")


def leading_variables(fit: Fit, most: int) -> list[str]:
    probs = term_inclusion(fit)
    return list(probs.index[probs >= LEAST_INCLUSION][:most])


def joint_inclusion(fit: Fit, sets: Mapping[Any, Any] | None, threshold: float) -> pd.DataFrame:
    names = fit.data.columns
    if sets is None:
        members = {f"cluster{k}": columns for k, columns in enumerate(_clusters(fit, threshold), 1)}
    elif isinstance(sets, Mapping):
        members = {key: fit.data.exog.encoder.find_columns(given, "sets") for key, given in sets.items()}
    else:
        example = Term("{'metals': ['lead', 'zinc']}", 'list(metals = c("lead", "zinc"))')
        raise TypeError(Message("sets must map labels to lists of names, as in ", example))
    rows = []
    for columns in members.values():
        numbers = [float(each) for chance in chances(fit, columns) for each in (chance.mean(), mcse(fit, chance))]
        rows.append(([names[j] for j in columns], *numbers))
    return pd.DataFrame(rows, list(members), ["columns", "any", "any_mcse", "all", "all_mcse"])


def _clusters(fit: Fit, threshold: float) -> list[list[int]]:
    """Sets of columns in which every pair has at least this absolute correlation, most probable first."""
    from scipy.cluster.hierarchy import linkage

    probs = inclusion_probs(fit).to_numpy()
    columns = np.sort(np.argsort(-probs, kind="stable")[:_CLUSTERED_COLUMNS])
    sample = fit.data.X[np.ix_(fit.some_rows(2000), columns)]
    varies = (np.ptp(sample, axis=0) > 0) & ~fit.is_pooled[columns]
    columns, sample = columns[varies], sample[:, varies]
    if len(columns) < 2:
        return []
    distance = 1 - np.abs(np.corrcoef(sample.T))[np.triu_indices(len(columns), 1)]
    growing, clusters = {k: [int(j)] for k, j in enumerate(columns)}, []
    for node, (left, right, height, _) in enumerate(linkage(np.maximum(distance, 0), "complete"), len(columns)):
        if height <= 1 - threshold and left in growing and right in growing:
            growing[node] = sorted(growing.pop(left) + growing.pop(right))
            if chance_of_any(fit, growing[node]) >= _SETTLED:
                clusters.append(growing.pop(node))
    clusters += [cluster for cluster in growing.values() if len(cluster) > 1]
    return sorted(clusters, key=lambda cluster: -chance_of_any(fit, cluster))
