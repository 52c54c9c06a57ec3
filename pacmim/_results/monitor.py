"""Whether the chains have converged, judged on quantities that no sign, order or mixing of the indices can change."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .._data import Dataset, Rows
from .._engine.inputs import Specification
from .._engine.posterior import Posterior
from . import mixing
from .effects import typical_values
from .fit import Fit
from .inclusion import draws_using, leading_variables

LEAST_ESS = 400
MOST_R_HAT = {"predictions": 1.05, "effects": 1.05, "structure": 1.01}
_TRACES = ("dim", "size", "noise", "log_evidence")
_ROWS = 10
_EFFECTS = 10
_DRAWS = 4000


class Monitor:
    """The stopping rule of one run."""

    def __init__(self, data: Dataset, specification: Specification) -> None:
        self._model = data, specification
        self._last: tuple[Posterior, bool] | None = None

    def is_converged(self, posterior: Posterior) -> bool:
        """Stops at the first quantity that fails; the cheap ones come first."""
        if self._last is None or self._last[0] is not posterior:
            quantities = _quantities(Fit(*self._model, posterior))
            passed = all(_passes(aspect, chains, *mixing.r_hat_and_ess(chains)) for _, aspect, chains in quantities)
            self._last = posterior, passed
        return self._last[1]


def diagnose(fit: Fit) -> pd.DataFrame:
    """One row for each monitored quantity. A search has no chains, and so no rows."""
    rows = {}
    for name, aspect, chains in _quantities(fit) if fit.is_sampled else ():
        r_hat, ess = mixing.r_hat_and_ess(chains)
        passed = _passes(aspect, chains, r_hat, ess)  # one chain is judged by its two halves
        rows[name] = (aspect, r_hat if len(chains) > 1 else np.nan, ess, mixing.ess_tail(chains), passed)
    types = {"aspect": object, "r_hat": float, "ess_bulk": float, "ess_tail": float, "passed": bool}
    return pd.DataFrame(list(rows.values()), list(rows), list(types)).astype(types)


def by_aspect(diagnostics: pd.DataFrame) -> pd.Series:
    return pd.Series({aspect: diagnostics.passed[diagnostics.aspect == aspect].all() for aspect in MOST_R_HAT})


def _passes(aspect: str, chains: np.ndarray, r_hat: float, ess: float) -> bool:
    return (r_hat <= MOST_R_HAT[aspect] and ess >= LEAST_ESS) or (chains.size > 1 and mixing.is_constant(chains))


def _quantities(fit: Fit) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each quantity's name, aspect and values as (chains, draws), computed only when it is reached."""
    chains = fit.posterior.chains
    for name in _TRACES:
        yield name, "structure", fit.posterior.trace[name].reshape(chains, -1).astype(float)
    rows, draws, names = fit.some_rows(_ROWS), fit.draws(_DRAWS), leading_variables(fit, _EFFECTS)
    responses = fit.responses(_probes(fit.data, rows, names), draws).reshape(len(draws), -1, len(rows))
    for row, fitted in zip(rows, responses[:, 0].T, strict=True):
        yield f"fitted[{row}]", "predictions", fitted.reshape(chains, -1)
    changes = (responses[:, 2::2] - responses[:, 1::2]).mean(axis=2)
    for name, change in zip(names, changes.T, strict=True):
        yield f"effect[{name}]", "effects", np.where(draws_using(fit, [name])[draws], change, 0).reshape(chains, -1)


def _probes(data: Dataset, rows: np.ndarray, names: list[str]) -> Rows:
    """The rows as they are, then with each variable at the start and at the end of its effect: one batch to predict."""
    copies, settings = 1 + 2 * len(names), {}
    for k, name in enumerate(names):
        values, (start, *_, end) = np.tile(data.observed(name)[rows], (copies, 1)), typical_values(data, name)
        values[2 * k + 1], values[2 * k + 2] = start, end
        settings[name] = values.ravel()
    return data.rows_at(np.tile(rows, copies), settings)
