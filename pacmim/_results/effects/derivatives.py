"""Average derivatives of the response."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ..fit import Fit
from .changes import average_changes, average_over_rows, row_changes, typical_values, with_mcse


@dataclass(frozen=True)
class MarginalEffects:
    """Average derivatives of the response; for a factor, the average change from its first level to each other."""

    _fit: Fit
    _variables: list[str]

    def summary_frame(self, alpha: float = 0.05, *, mcse: bool = False) -> pd.DataFrame:
        """`dy/dx`, `se`, `lower` and `upper`, by variable; with `mcse`, the Monte Carlo error too."""
        fit, labels = self._fit, []
        rows: list[tuple[float, ...]] = []
        for name in self._variables:
            if levels := fit.data.variables[name].levels:
                settings = [{name: code} for code in typical_values(fit.data, name)]
                found = fit.estimate(partial(average_changes, settings=settings), alpha)
                labels += [f"{name}[T.{level}]" for level in levels[1:] or levels]
            else:
                found = fit.estimate(partial(_average_derivative, name=name), alpha)
                labels.append(name)
            rows += zip(*found.values(), strict=True)
        return with_mcse(pd.DataFrame(rows, labels, ["dy/dx", "se", "lower", "upper", "mcse"]), mcse)

    def summary(self, alpha: float = 0.05) -> pd.DataFrame:
        """The same table."""
        return self.summary_frame(alpha)

    @property
    def margeff(self) -> np.ndarray:
        return self.summary_frame()["dy/dx"].to_numpy()

    @property
    def margeff_se(self) -> np.ndarray:
        return self.summary_frame()["se"].to_numpy()

    def __repr__(self) -> str:
        return repr(self.summary_frame())


def _average_derivative(fit: Fit, name: str) -> np.ndarray:
    values = fit.data.observed(name)
    lowest, highest = values.min(), values.max()
    if lowest == highest:
        return np.zeros((1, 1))
    if ((values == lowest) | (values == highest)).all():
        return average_changes(fit, [{name: lowest}, {name: highest}]) / (highest - lowest)
    step = 1e-3 * np.ptp(typical_values(fit.data, name))

    def slopes(rows: np.ndarray, draws: np.ndarray) -> np.ndarray:
        start, end = np.maximum(values[rows] - step, lowest), np.minimum(values[rows] + step, highest)
        return (row_changes(fit, name, rows, draws, start, end) / (end - start)).mean(axis=1, keepdims=True)

    return average_over_rows(fit, [name], 1, slopes)
