"""Whether the chains have converged, judged on quantities that no sign, order or mixing of the indices can change."""

from collections.abc import Iterator
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..._contract.inputs import Specification
from ..._contract.posterior import Posterior, Shortfall
from ..._data import Dataset, Rows
from .. import mixing
from ..effects.changes import typical_values
from ..fit import Fit
from ..structure.inclusion import draws_using, leading_variables

LEAST_ESS = 400
MOST_R_HAT = {"predictions": 1.05, "effects": 1.05, "structure": 1.01}
ANSWERS = ["predictions", "effects"]
EFFECTS = 12  # as many as a summary shows
_TRACES = ("dim", "size", "noise", "log_evidence")
_ROWS, _EFFECT_ROWS, _WEIGHTS = 10, 24, 10
_DRAWS = 4000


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
            self._last = posterior, Shortfall(answers, _shortfall_of_indices(fit, table))
        return self._last[1]

    def has_answers(self, posterior: Posterior) -> bool:
        return posterior.mode is not None or self.shortfall(posterior).answers <= 1


def diagnose(fit: Fit) -> pd.DataFrame:
    """One row for each monitored quantity. A search has no chains, and so no rows."""
    types = {"aspect": object, "r_hat": float, "ess_bulk": float, "ess_tail": float, "passed": bool}
    if not fit.is_sampled:
        return pd.DataFrame(columns=list(types)).astype(types)
    table = _measure(fit, with_tails=True)
    r_hat = table.r_hat if fit.posterior.chains > 1 else np.nan  # one chain is judged by its two halves
    return table.assign(r_hat=r_hat, passed=table.shortfall <= 1)[list(types)].astype(types)


def by_aspect(diagnostics: pd.DataFrame) -> pd.Series:
    return pd.Series({aspect: diagnostics.passed[diagnostics.aspect == aspect].all() for aspect in MOST_R_HAT})


def indices_are_resolved(fit: Fit, diagnostics: pd.DataFrame) -> bool:
    return _shortfall_of_indices(fit, diagnostics.assign(shortfall=np.where(diagnostics.passed, 0, np.inf))) <= 1


def _shortfall_of_indices(fit: Fit, table: pd.DataFrame) -> float:
    """Beside a background their form is held. Only their weights are in question, and are judged as effects are."""
    table = table[table.aspect == "structure"]
    if fit.posterior.in_background is None:
        return float(table.shortfall.to_numpy().max(initial=0))
    weights = table.drop(list(_TRACES), errors="ignore")
    as_effects = _shortfall(weights.r_hat.fillna(1), weights.ess_bulk, MOST_R_HAT["effects"])
    return float(np.minimum(weights.shortfall.to_numpy(), as_effects).max(initial=0))


def _measure(fit: Fit, with_tails: bool = False) -> pd.DataFrame:
    names, aspects, values = zip(*_quantities(fit), strict=True)
    table = pd.DataFrame({"aspect": aspects}, list(names))
    for shape in {each.shape for each in values}:
        is_alike = [each.shape == shape for each in values]
        chains = np.array(list(compress(values, is_alike)))
        r_hat, ess = mixing.r_hat_and_ess(chains)
        shortfall = _shortfall(r_hat, ess, table.aspect[is_alike].map(MOST_R_HAT))
        shortfall[mixing.is_constant(chains) & (chains[0].size > 1)] = 0
        tail = mixing.ess_tail(chains) if with_tails else ess * np.nan
        table.loc[is_alike, ["r_hat", "ess_bulk", "ess_tail", "shortfall"]] = np.column_stack(
            [r_hat, ess, tail, shortfall]
        )
    return table


def _shortfall(r_hat: ArrayLike, ess: ArrayLike, most_r_hat: ArrayLike) -> np.ndarray:
    """Both 1 / ESS and R-hat less 1 fall about as one over the chains' length."""
    r_hat, ess, most_r_hat = (np.asarray(each, float) for each in (r_hat, ess, most_r_hat))
    return np.nan_to_num(np.maximum((r_hat - 1) / (most_r_hat - 1), LEAST_ESS / ess), nan=np.inf)


def _quantities(fit: Fit) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each quantity's name, aspect and values as (chains, draws)."""
    chains = fit.posterior.chains
    is_held = fit.posterior.in_background is not None
    for name in _TRACES[
        : len(_TRACES) - is_held
    ]:  # the evidence tells forms apart, so a held form has its weights instead
        yield name, "structure", fit.posterior.trace[name].reshape(chains, -1).astype(float)
    if is_held:
        for name, weights in _held_weights(fit):
            yield name, "structure", weights.reshape(chains, -1)
    rows, draws, names = fit.some_rows(_ROWS), fit.draws(_DRAWS), leading_variables(fit, EFFECTS)
    for row, fitted in zip(rows, fit.responses(fit.data.rows_at(rows, {}), draws).T, strict=True):
        yield f"fitted[{row}]", "predictions", fitted.reshape(chains, -1)
    if names:
        rows = fit.some_rows(_EFFECT_ROWS)
        means = fit.responses(_probes(fit.data, rows, names), draws).reshape(len(draws), -1, len(rows)).mean(axis=2)
        for name, change in zip(names, (means[:, 1::2] - means[:, ::2]).T, strict=True):
            change = np.where(draws_using(fit, [name])[draws], change, 0)
            yield f"effect[{name}]", "effects", change.reshape(chains, -1)


def _held_weights(fit: Fit) -> Iterator[tuple[str, np.ndarray]]:
    """The largest weights of indices that keep their order and their signs."""
    weights = fit.posterior.weights.toarray().reshape(fit.size, -1)
    for position in np.argsort(-np.abs(weights[0]), kind="stable")[: min(np.count_nonzero(weights[0]), _WEIGHTS)]:
        k, j = divmod(int(position), len(fit.data.columns))
        yield f"weight[{k + 1}, {fit.data.columns[j]}]", weights[:, position].round(12)


def _probes(data: Dataset, rows: np.ndarray, names: list[str]) -> Rows:
    """The rows with each variable at the start and at the end of its effect: one batch to predict."""
    copies, settings = 2 * len(names), {}
    for k, name in enumerate(names):
        values, (start, *_, end) = np.tile(data.observed(name)[rows], (copies, 1)), typical_values(data, name)
        values[2 * k], values[2 * k + 1] = start, end
        settings[name] = values.ravel()
    return data.rows_at(np.tile(rows, copies), settings)
