"""The number of indices, the form of the link, and the table of weights."""

from collections import Counter

import numpy as np
import pandas as pd

from ..._base.messages import Message, Term
from ..fit import Fit, evenly
from ..structure.background import background_share
from ..structure.indices import Indices, dim_probs
from ..structure.parameters import Parameters
from ..structure.principal import directions_and_origins, numeric_variables
from .wording import counted, distinct, few, level

_WEIGHT_ROWS = 10
_INDICES = 4
_DIRECTION_WEIGHTS, _LEAST_SHARE = 4, 0.02


def directions(fit: Fit, alpha: float) -> list[str]:
    if fit.specification.blocks or len(fit.data.exog.encoder.position.keys() & numeric_variables(fit.data)) < 2:
        return []
    lines, names, logged = [], distinct(numeric_variables(fit.data), 18), list[str]()
    table, origins = directions_and_origins(fit, 2, alpha)
    for number, rows in table.groupby("direction"):
        if (share := rows.share.iloc[0]) >= _LEAST_SHARE:
            largest = rows.loc[rows.estimate.abs().nlargest(_DIRECTION_WEIGHTS).index]
            largest = largest[largest.estimate.abs() >= 0.15 * largest.estimate.abs().max()]
            terms = ", ".join(f"{row.estimate:z.2f} {names[row.variable]}" for row in largest.itertuples())
            more = ", ..." if (largest.estimate**2).sum() < 0.95 else ""
            lines.append(f"Principal direction {number} ({share:.0%}): {terms}{more}")
            logged += [name for name in largest.variable if name in origins and name not in logged]
    return lines + [f"These read on a log scale: {few(logged, 8)}"] * bool(logged)


def structure(fit: Fit, indices: Indices, alpha: float) -> list[str]:
    probs = dim_probs(fit).sort_values(ascending=False, kind="stable")
    likely = ", ".join(map(str, sorted(probs.index[: int((probs.cumsum() < 0.9).sum()) + 1])))
    shown = probs[probs >= 0.005].sort_index().items()
    posterior = ["Posterior of their number: " + ", ".join(f"P({dim}) {chance:.2f}" for dim, chance in shown)]
    if fit.posterior.in_background is not None:
        share = background_share(fit)
        line = f"Indices: {indices.dim}, counting only strong ones: a smooth background explains {share:.0%} of the fit"
        if fit.posterior.holds_dim:
            posterior = ["Their number is held at what a search found, so it has no posterior"] * fit.is_sampled
    elif fit.specification.dim is not None or not fit.is_sampled:
        line, posterior = f"Indices: {indices.dim}" + (", fixed" if fit.specification.dim is not None else ""), []
    else:
        line = f"Indices: mode {indices.dim} (probability {probs.iloc[0]:.2f}), 90% set {{{likely}}}"
    if not indices.dim:
        return [line, *posterior]
    if indices.rank < indices.dim:
        line += f", spanning only {counted(indices.rank, 'direction')}"
    radius = f"{level(alpha)} radius of the index space: {indices.credible_radius(alpha):.1f} degrees"
    return [line, *posterior, *_open_terms(fit), _link(indices), radius]


def _link(indices: Indices) -> str:
    """Each index's most frequent basis, and the interactions that most draws have."""
    bases: list[Counter[str]] = [Counter() for _ in range(indices.dim)]
    interactions: Counter[tuple[int, ...]] = Counter()
    chosen, additive = evenly(len(indices.draws), 200), 0
    for s in chosen:
        reported, parts = np.argsort(indices.order[s]), indices.fit.posterior.parts(int(indices.draws[s]))
        interactions.update({tuple(sorted(reported[list(part.members)])) for part in parts if len(part.members) > 1})
        additive += all(len(part.members) == 1 for part in parts)
        for part in parts:
            for member, basis in zip(part.members, part.bases, strict=True):
                bases[reported[member]][basis] += part.terms
    usual = [counts.most_common(1)[0][0] if counts else "flat" for counts in bases]
    line = f"Link: {usual[0] if len(set(usual)) == 1 else few(usual, 6)}"
    if indices.dim == 1:
        return line
    common = [members for members, count in interactions.most_common() if count > len(chosen) / 2]
    named = [" x ".join(indices.names[k] for k in members) for members in common]
    if named:
        return f"{line}; interactions {few(named, 3)}"
    return f"{line}; {'additive' if additive > len(chosen) / 2 else 'which indices interact is uncertain'}"


def weights(indices: Indices, alpha: float) -> list[pd.DataFrame | list[str]]:
    in_blocks = [j for each in indices.fit.specification.blocks for j in each.columns]  # which have their own lines
    others = [k for k in range(indices.dim) if np.abs(indices.loadings[k]).argmax() not in in_blocks]
    if not (shown := others[:_INDICES]):
        return []
    table, columns = indices.table, indices.fit.data.columns
    lower, upper = Parameters(indices).loading_intervals(alpha)
    size = np.abs(indices.loadings[shown])
    matters = (size >= 0.05) | (lower[shown] > 0) | (upper[shown] < 0) | (size == size.max(axis=1, keepdims=True))
    matters[:, in_blocks] = False
    candidates = np.flatnonzero(matters.any(axis=0))
    kept = candidates[np.argsort(-size.max(axis=0)[candidates], kind="stable")][:_WEIGHT_ROWS]

    def cell(k: int, j: int) -> str:
        if not matters[shown.index(k), j]:
            return "."
        ends = "unstable" if table.unstable.iloc[k] else f"{lower[k, j]:z.2f}, {upper[k, j]:z.2f}"
        return f"{indices.loadings[k, j]:z.2f} [{ends}]"

    rows = [["contribution", *(f"{table.contribution.iloc[k]:.0%}" for k in shown)]]
    names = distinct(columns, 24)
    for j in sorted(kept, key=lambda j: size[:, j].argmax()):
        rows.append([names[columns[j]], *(cell(k, j) for k in shown)])
    left_out = {("more column",): len(candidates) - len(kept), ("more index", "more indices"): len(others) - len(shown)}
    more = " and ".join(counted(count, *nouns) for nouns, count in left_out.items() if count)
    notes: list[str] = [Message(f"{more}: see ", Term("loadings", 'coef(fit, "loadings")'))] if more else []
    if table.log_scale.any():
        used = (np.abs(indices.loadings[table.log_scale.to_numpy()]) >= 0.05).any(axis=0)
        if skewed := [columns[j] for j in np.flatnonzero(used & indices.fit.posterior.skewed)]:
            notes.append(f"On a log scale in {few(list(table.index[table.log_scale]))}: {few(skewed)}")
    return [pd.DataFrame(rows, columns=["per SD", *(indices.names[k] for k in shown)]), notes]


def _open_terms(fit: Fit) -> list[str]:
    """What `indices=` left to each index."""
    terms, lines = fit.data.exog.encoder.columns_of_term, []
    for k, columns in enumerate(map(set, fit.specification.indices or ()), 1):
        if len(columns) < len(fit.data.columns):
            lines.append(f"index{k} to {few([name for name, own in terms.items() if columns.intersection(own)], 3)}")
    return [f"Restricted: {'; '.join(lines[:_INDICES])}"] if lines else []
