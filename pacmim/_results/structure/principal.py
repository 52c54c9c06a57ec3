"""The directions in which the fitted predictor changes most: eigenvectors of the mean outer product of its gradient."""

import numpy as np
import pandas as pd

from ..._data import Dataset
from ..._model.shifted_log import find_origins, shifted_log
from ..effects.averages import is_defined, without_gaps
from ..effects.variables import MOST_VARIABLES, jumps_in
from ..estimates import equal_tails, with_design
from ..fit import LINEAR, Fit
from .inclusion import draws_using, variable_inclusion

_DRAWS, _ROWS, _PROBES = 200, 400, 5000
_STEP, _WIDE_STEP = 1e-3, 0.5  # of a standard deviation; the second where the predictor jumps
_FEW = 10  # distinct values: the rows say nothing of the slope at one, so the step is to the next


def numeric_variables(data: Dataset) -> list[str]:
    """A factor has no gradient, unless it has two levels and so is a column of zeros and ones."""
    return [name for name, variable in data.variables.items() if len(variable.levels) <= 2]


def principal_directions(fit: Fit, count: int, alpha: float) -> pd.DataFrame:
    """`count` is cut to the number of variables."""
    return directions_and_origins(fit, count, alpha)[0]


def directions_and_origins(fit: Fit, count: int, alpha: float) -> tuple[pd.DataFrame, dict[str, float]]:
    """With the origin of the logarithm of each variable that is read on a log scale."""
    names = numeric_variables(fit.data)
    if not names:
        raise ValueError("principal directions need a numeric variable, and the model has only factors")
    inclusion = variable_inclusion(fit)[names] - [name not in fit.data.exog.encoder.position for name in names]
    inclusion = inclusion.sort_values(ascending=False, kind="stable")
    moving = [name for name in inclusion.index[:MOST_VARIABLES] if draws_using(fit, [name]).any()]
    moving += [name for name in inclusion.index[:count] if name not in moving]
    count, gradients = min(count, len(names)), gradients_of(fit, moving, holds_linear=True)
    fitted = (gradients if fit.is_sampled else gradients_of(fit.point, moving, holds_linear=True)).mean(axis=0)
    rows, origins = _probed_rows(fit, moving), {}
    for j, name in enumerate(moving):
        # A skewed variable's slope per SD is huge where its values crowd, however little the fit changes there. The
        # mean squared slope overstates the change on any scale (Poincare's inequality), so the lesser is the truer.
        if np.isfinite(origin := _origin(fit, name)):
            values = fit.data.observed(name)
            stretch = np.abs(values[rows] - origin) * spread_of(fit, _logged(values, origin)) / spread_of(fit, values)
            stretch = np.repeat(stretch, fit.width(LINEAR))
            if np.sum((fitted[j] * stretch) ** 2) < np.sum(fitted[j] ** 2):
                gradients[:, j], fitted[j], origins[name] = gradients[:, j] * stretch, fitted[j] * stretch, origin
    mean, cross = fitted @ fitted.T, gradients @ fitted.T
    strengths, axes = (each[..., : -count - 1 : -1] for each in np.linalg.eigh(mean))
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)])
    # A draw's own outer product would count its roughness as slope, so it is taken to first order about the fit's.
    drawn = np.linalg.eigh(cross + cross.transpose(0, 2, 1) - mean)[1][..., : -count - 1 : -1]
    drawn = drawn * np.where((drawn * axes).sum(axis=1, keepdims=True) < 0, -1, 1)
    drawn = with_design(fit, drawn)
    lower, upper = equal_tails(drawn, alpha)
    numbers = {"estimate": axes, "se": drawn.std(axis=0), "lower": np.minimum(lower, axes)}
    numbers["upper"] = np.maximum(upper, axes)
    table = {
        "direction": np.repeat(np.arange(count) + 1, len(names)),
        "share": np.repeat(np.maximum(strengths, 0) / (np.trace(mean) or 1), len(names)),
        "variable": names * count,
    }
    for column, values in numbers.items():
        table[column] = pd.DataFrame(values, moving).reindex(names, fill_value=0.0).to_numpy().T.ravel() + 0.0
    return pd.DataFrame(table), origins


def _origin(fit: Fit, name: str) -> float:
    """Of the logarithm that takes a variable's skew away; NaN if it has none."""
    values = fit.data.observed(name)
    return float(find_origins(values[None, fit.typical_rows(2000)], values.min()[None], values.max()[None])[0])


def _logged(values: np.ndarray, origin: float) -> np.ndarray:
    return shifted_log(values, np.array(origin), values[np.abs(values - origin).argmin()])


def spread_of(fit: Fit, values: np.ndarray) -> float:
    return float(np.sqrt(np.cov(values, aweights=fit.row_weights, ddof=0)))


def scores(fit: Fit) -> pd.DataFrame:
    """The training rows' positions along the first two directions, each labelled with its share."""
    columns, (table, origins) = {}, directions_and_origins(fit, 2, 0.05)
    for number, rows in table.groupby("direction"):
        total = np.zeros(len(fit.data.y))
        for name, weight in rows[rows.estimate != 0][["variable", "estimate"]].to_numpy():
            values = fit.data.observed(name)
            values = _logged(values, origins[name]) if name in origins else values
            total += weight * (values - np.average(values, weights=fit.row_weights)) / (spread_of(fit, values) or 1)
        columns[f"direction {number} ({rows.share.iloc[0]:.0%})"] = total
    return pd.DataFrame(columns)


def _probed_rows(fit: Fit, names: list[str]) -> np.ndarray:
    return fit.typical_rows(max(min(_ROWS, _PROBES // len(names) // fit.width(LINEAR)), 50))


def gradients_of(fit: Fit, names: list[str], holds_linear: bool = False) -> np.ndarray:
    """Draws by variables by rows, per standard deviation. A predictor's further columns count as further rows."""
    draws, rows = fit.draws(_DRAWS), _probed_rows(fit, names)

    def predictor(settings: dict[str, np.ndarray]) -> np.ndarray:
        with np.errstate(all="ignore"):
            moved = fit.data.rows_at(rows, settings)._replace(offset=None, completions=None)
        if holds_linear:
            moved = moved._replace(linear=fit.data.linear.matrix[rows])
        values = fit.values(without_gaps(moved), draws, LINEAR) / fit.family.scale
        return np.where(is_defined(moved)[:, None], values, np.nan)

    base = predictor({})
    gradients = np.zeros((len(draws), len(names), *base.shape[1:]))
    for j, name in enumerate(names):
        everywhere = fit.data.observed(name)
        values, low, high, sd = everywhere[rows], everywhere.min(), everywhere.max(), spread_of(fit, everywhere)
        if low < high and (name in fit.data.exog.encoder.position or not holds_linear):
            step = np.where(values < (low + high) / 2, 1, -1)  # inwards, so as to stay within the data
            if len(grid := np.unique(everywhere)) <= _FEW:
                step = grid[np.searchsorted(grid, values) + step] - values
            else:
                step = step * (_WIDE_STEP if jumps_in(fit, name) else _STEP) * sd
            gradients[:, j] = np.nan_to_num(predictor({name: values + step}) - base) * (sd / step)[:, None]
    return gradients.reshape(len(draws), len(names), -1)
