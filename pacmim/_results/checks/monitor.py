"""Whether the chains have converged, judged on quantities that no sign, order or mixing of the indices can change."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..._contract.inputs import Specification
from ..._contract.posterior import Posterior, Shortfall
from ..._data import Dataset, Rows
from .. import mixing
from ..effects.averages import is_defined, without_gaps
from ..effects.variables import at_end, typical_values
from ..fit import MEAN, Fit
from ..scale import Scale
from ..structure.inclusion import LEAST_INCLUSION, draws_using, index_terms, leading_variables, members, term_inclusion
from ..structure.indices import Indices, dim_probs

LEAST_ESS = 400
MOST_R_HAT = {"predictions": 1.05, "effects": 1.05, "structure": 1.01}
ANSWERS = ["predictions", "effects"]
EFFECTS = 12  # that a summary shows, besides those whose interval excludes 0
_TRACES: tuple[str, ...] = "dim", "size", "noise", "log_evidence"
_CLEAR = 0.9  # the share of an effect's draws on one side of 0; a summary's interval asks for more
#: Beside a background, the noise is waited for if the run need grow no more than this, or has few rows times draws.
_ALL_BUT, _CHEAP = 1.3, 2_000_000
_ROWS, _EFFECT_ROWS, _WEIGHTS = 10, 24, 10
_DRAWS, _SCREENING_DRAWS = 4000, 200

Quantity = tuple[str, str, np.ndarray]  # its name, its aspect, and its values as (chains, draws)


class Monitor:
    """The stopping rule of one run."""

    def __init__(self, data: Dataset, specification: Specification) -> None:
        self._model = data, specification
        self._last: tuple[Posterior, Shortfall] | None = None

    def shortfall(self, posterior: Posterior) -> Shortfall:
        if self._last is None or self._last[0] is not posterior:
            fit = Fit(*self._model, posterior)
            table = _measure(fit)
            answers = table.shortfall[table.aspect != "structure"].max()
            whole = table.shortfall[table.aspect == "structure"].max()
            is_near = whole <= _ALL_BUT or len(fit.data.y) * fit.size < _CHEAP
            structure = whole if is_near else _shortfall_of_indices(fit, table)
            self._last = posterior, Shortfall(answers, structure)
        return self._last[1]

    def has_answers(self, posterior: Posterior) -> bool:
        return posterior.mode is not None or self.shortfall(posterior).answers <= 1


def diagnose(fit: Fit) -> pd.DataFrame:
    """One row for each monitored quantity. A search has no chains, and so no rows."""
    types = {"aspect": object, "r_hat": float, "ess_bulk": float, "ess_tail": float, "passed": bool}
    if not fit.is_sampled:
        return pd.DataFrame(columns=list(types)).astype(types)
    table = _measure(replace(fit, posterior=fit.posterior.shifted(None)), is_final=True)  # as the chains were judged
    r_hat = table.r_hat if fit.posterior.chains > 1 else np.nan  # one chain is judged by its two halves
    return table.assign(r_hat=r_hat, passed=table.shortfall <= 1)[list(types)].astype(types)


def by_aspect(diagnostics: pd.DataFrame) -> pd.Series:
    return pd.Series({aspect: diagnostics.passed[diagnostics.aspect == aspect].all() for aspect in MOST_R_HAT})


def indices_are_resolved(fit: Fit, diagnostics: pd.DataFrame) -> bool:
    return _shortfall_of_indices(fit, diagnostics.assign(shortfall=np.where(diagnostics.passed, 0, np.inf))) <= 1


def _shortfall_of_indices(fit: Fit, table: pd.DataFrame) -> float:
    """Beside a background only their number and their weights are in question, and are judged as effects are."""
    table = table[table.aspect == "structure"]
    if fit.posterior.in_background is None:
        return float(table.shortfall.to_numpy().max(initial=0))
    weights = table.drop("noise", errors="ignore")
    as_effects = _shortfall(weights.r_hat.fillna(1), weights.ess_bulk, MOST_R_HAT["effects"])
    return float(np.minimum(weights.shortfall.to_numpy(), as_effects).max(initial=0))


def _measure(fit: Fit, is_final: bool = False) -> pd.DataFrame:
    """Weights and the screening of many variables are dear, so a run's checks leave them until the answers pass."""
    watched, others = _watched(fit)
    table = _table([*_predictions_and_structure(fit), *_effects(fit, watched)], is_final)
    for dear in (_screened_effects(fit, others), _reported_weights(fit)):
        if (is_final or table.shortfall[table.aspect != "structure"].max() <= 1) and (quantities := list(dear)):
            table = pd.concat([table, _table(quantities, is_final)])
    return table


def _table(quantities: list[Quantity], with_tails: bool) -> pd.DataFrame:
    names, aspects, values = zip(*quantities, strict=True)
    table = pd.DataFrame({"aspect": aspects}, list(names))
    for shape in {each.shape for each in values}:
        is_alike = [each.shape == shape for each in values]
        chains = np.array(list(compress(values, is_alike)))
        r_hat, ess = mixing.r_hat_and_ess(chains)
        # A probability is as precise as an effect from fewer draws, and the fewer the surer it is.
        worth = np.where(table.index[is_alike].str.startswith("inclusion["), 2 * chains.var(axis=(1, 2)), 1)
        shortfall = _shortfall(r_hat, ess / worth, table.aspect[is_alike].map(MOST_R_HAT))
        is_constant, is_fitted = mixing.is_constant(chains), (table.aspect[is_alike] == "predictions").to_numpy()
        is_stuck = is_fitted & is_constant[is_fitted].all()  # no posterior is sure of every prediction
        shortfall[is_constant & ~is_stuck & (chains[0].size > 1)] = 0
        tail = mixing.ess_tail(chains) if with_tails else ess * np.nan
        table.loc[is_alike, ["r_hat", "ess_bulk", "ess_tail", "shortfall"]] = np.column_stack(
            [r_hat, ess, tail, shortfall]
        )
    return table


def _shortfall(r_hat: ArrayLike, ess: ArrayLike, most_r_hat: ArrayLike) -> np.ndarray:
    """Both 1 / ESS and R-hat less 1 fall about as one over the chains' length."""
    r_hat, ess, most_r_hat = (np.asarray(each, float) for each in (r_hat, ess, most_r_hat))
    return np.nan_to_num(np.maximum((r_hat - 1) / (most_r_hat - 1), LEAST_ESS / ess), nan=np.inf)


def _predictions_and_structure(fit: Fit) -> Iterator[Quantity]:
    chains = fit.posterior.chains
    traces = _TRACES
    if fit.posterior.in_background is not None:  # as for inclusion, rare visits to another number decide nothing
        traces = ("dim", "noise") if dim_probs(fit).max() < 1 - LEAST_INCLUSION else ("noise",)
    for name in traces:
        yield name, "structure", fit.posterior.trace[name].reshape(chains, -1).astype(float)
    rows = fit.some_rows(_ROWS)
    fitted = fit.values(fit.data.rows_at(rows, {})._replace(completions=None), fit.draws(_DRAWS), _scale(fit))
    for k, row in enumerate(rows):  # the rows take turns among the outcomes
        yield f"fitted[{row}]", "predictions", fitted[:, k, k % fitted.shape[2]].reshape(chains, -1)


def _scale(fit: Fit) -> Scale:
    """The mean of a censored time is an integral; survival at one time costs less, and follows the baseline too."""
    return Scale("survival", (float(np.median(fit.data.y[:, 0])),)) if fit.family.is_censored else MEAN


def _effects(fit: Fit, names: list[str]) -> Iterator[Quantity]:
    chains = fit.posterior.chains
    for name, change in _changes(fit, names, fit.draws(_DRAWS)):
        yield f"effect[{name}]", "effects", change.reshape(chains, -1)
    for name in names:
        if LEAST_INCLUSION <= (is_in := draws_using(fit, [name])).mean() <= 1 - LEAST_INCLUSION:
            yield f"inclusion[{name}]", "effects", is_in.reshape(chains, -1).astype(float)


def shown_variables(inclusion: pd.Series) -> list[str]:
    """Of variables by falling inclusion, those that a summary shows whatever their intervals."""
    return list(inclusion.index[inclusion >= LEAST_INCLUSION][:EFFECTS])


def acting_variables(fit: Fit, names: Iterable[str]) -> list[str]:
    """Those that act in most draws. Only their intervals can exclude 0."""
    return [name for name in names if draws_using(fit, [name]).mean() > 0.5]


def _watched(fit: Fit) -> tuple[list[str], list[str]]:
    """The variables that a summary may show: those that are always watched, and any more that are screened first."""
    inclusion = term_inclusion(fit)
    in_indices = inclusion[inclusion.index.isin(index_terms(fit))]
    names = list(dict.fromkeys(leading_variables(fit, EFFECTS) + shown_variables(in_indices)))
    others = acting_variables(fit, inclusion.index.drop(names))
    return (names + others, []) if len(others) <= EFFECTS else (names, others)


def _screened_effects(fit: Fit, names: list[str]) -> Iterator[Quantity]:
    """Those that are unclear on a few rows are spared."""
    clear = [
        name
        for name, change in _changes(fit, names, fit.draws(_SCREENING_DRAWS))
        if len(typical_values(fit, name)) > 2 or max(np.mean(change > 0), np.mean(change < 0)) > _CLEAR
    ]
    yield from _effects(fit, clear)


def _changes(fit: Fit, variables: list[str], draws: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Each variable's effect on a few rows, by draw."""
    rows, scale = fit.some_rows(_EFFECT_ROWS), _scale(fit)
    for start in range(0, len(variables), EFFECTS):
        names = variables[start : start + EFFECTS]
        probes = _probes(fit, rows, names)
        is_known = is_defined(probes).reshape(len(names), 2, len(rows)).all(axis=1)
        values = fit.values(without_gaps(probes), draws, scale).reshape(len(draws), len(names), 2, len(rows), -1)
        shares = is_known / np.maximum(is_known.sum(axis=1, keepdims=True), 1)
        changes = np.einsum("svnk,vn->vsk", values[:, :, 1] - values[:, :, 0], shares)
        for name, change in zip(names, changes, strict=True):
            yield name, np.where(draws_using(fit, [name])[draws], change[:, change.std(axis=0).argmax()], 0)


def _reported_weights(fit: Fit) -> Iterator[Quantity]:
    """The largest, beside a background. The indices' own trade places with the background, and are not reported."""
    if fit.posterior.in_background is None or not fit.posterior.max_dim:
        return
    indices, chains = Indices(fit), fit.posterior.chains
    sizes = np.abs(indices.loadings).ravel()
    for position in np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _WEIGHTS)]:
        k, j = divmod(int(position), len(fit.data.columns))
        weights = indices.aligned_weights(k)[: len(indices.draws) // chains * chains, [j]].toarray().round(9)
        yield f"weight[{k + 1}, {fit.data.columns[j]}]", "structure", weights.reshape(chains, -1)


def _probes(fit: Fit, rows: np.ndarray, names: list[str]) -> Rows:
    """The rows with each variable at the start and at the end of its effect: one batch to predict."""
    copies = 2 * len(names)
    settings = {name: np.tile(fit.data.observed(name)[rows], copies) for name in members(fit, names)}
    for k, name in enumerate(names):
        start, *_, end = typical_values(fit, name)
        for copy, value in enumerate((start, end), 2 * k):
            for own, coded in at_end(fit, name, value).items():
                settings[own].reshape(copies, -1)[copy] = coded
    with np.errstate(all="ignore"):
        return fit.data.rows_at(np.tile(rows, copies), settings)._replace(completions=None)
