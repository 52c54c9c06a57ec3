"""A quick test of whether a model's residuals hold anything smooth."""

import numpy as np

from ..._core.model.problem import Columns
from ..._core.numerics.matern import correlate
from ..._core.search.span import span
from ..._model.kernel import curve_terms
from ..search.editing import Draft

_CELLS, _JOINT_ROWS = 300_000, 500  # rows times functions, for lines and curves; rows, for a joint function
_CURVED = 40  # the most columns in which curves and a joint function are looked for


def remainder_score(draft: Draft, columns: Columns, order: np.ndarray) -> float:
    """The largest of a few score statistics, each about standard normal if the model is right.

    They are for the variance of straight lines, of curves in single columns, and of a joint function of all columns or
    of the indices' own. A long table gives only its first rows in this `order`.
    """
    draft.fit()
    return max(_output_score(draft, columns, order, output) for output in range(len(draft.space.rows)))


def _output_score(draft: Draft, columns: Columns, order: np.ndarray, output: int) -> float:
    p = len(columns.transformed_form)
    many = _Residuals(draft, columns, output, order[: max(_CELLS // (p + 3 * min(p, _CURVED)), _JOINT_ROWS)])
    scores = [many.score_of_functions(many.points)]
    if p <= _CURVED:
        scores.append(many.score_of_functions(curve_terms(many.points, 3, 1.5).reshape(3 * p, -1)))
        few, is_used = _Residuals(draft, columns, output, order[:_JOINT_ROWS]), draft.directions().any(axis=0)
        for points in [few.points] + [few.points[is_used]] * bool(1 < is_used.sum() < p):
            products = points.T @ points / len(points)
            correlate(products, products.diagonal().copy(), products.diagonal().copy())
            scores.append(few.score_of_kernel(products))
    return max(scores)


class _Residuals:
    """On some rows, whitened and clear of what the model could fit with other coefficients and weights."""

    def __init__(self, draft: Draft, columns: Columns, output: int, some: np.ndarray) -> None:
        rows, sample = draft.space.rows[output], columns.take(some)
        self.points, self._root = np.clip(sample.transformed, -4, 4), np.sqrt(rows.precision_array[some])
        terms, _, slopes, _ = span(draft.space, sample, output)
        tangents = [slope * self.points[own] for slope, (own, _, _) in zip(slopes, draft.indices(), strict=True)]
        self._fitted = np.linalg.qr((np.vstack([terms, *tangents]) * self._root).T)[0]
        values = self._cleared((rows.target_array - rows.fitted_array)[some])
        self._values = values * np.sqrt(len(some) - self._fitted.shape[1]) / (np.linalg.norm(values) + 1e-300)

    def _cleared(self, functions: np.ndarray) -> np.ndarray:
        functions = functions * self._root
        return functions - functions @ self._fitted @ self._fitted.T

    def score_of_functions(self, functions: np.ndarray) -> float:
        functions = self._cleared(functions)
        return _normal_score(np.sum((functions @ self._values) ** 2), functions @ functions.T)

    def score_of_kernel(self, kernel: np.ndarray) -> float:
        kernel = self._cleared(self._cleared(kernel).T)
        return _normal_score(self._values @ kernel @ self._values, kernel)


def _normal_score(statistic: float, gram: np.ndarray) -> float:
    """Of a quadratic form: Satterthwaite's chi-squared, made normal by a cube root (Wilson and Hilferty)."""
    mean = np.trace(gram)
    if mean < 1e-9:
        return 0.0
    spread = 2 * np.vdot(gram, gram) / (9 * mean**2)
    return float((np.cbrt(statistic / mean) - 1 + spread) / np.sqrt(spread))
