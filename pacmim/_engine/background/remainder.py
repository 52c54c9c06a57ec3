"""A quick test of whether a model's residuals hold anything smooth."""

import numpy as np

from ..._core.problem import Columns
from ..._core.search.span import span
from ..search.editing import Draft
from .kernel import curve_terms

_CELLS = 400_000  # rows times functions
_WAVES = 48
_CURVED = 40  # the most columns whose curves and joint function are looked at


def remainder_score(draft: Draft, columns: Columns) -> float:
    """The largest of three score statistics, each about standard normal if the model is right.

    They are for the variances of straight lines, of curves in single columns and of a joint function.
    """
    rows, p, generator = draft.space.rows, len(columns.straight_form), np.random.default_rng(0)
    some = np.sort(generator.permutation(len(rows.y_array))[: max(_CELLS // (p + 3 * min(p, _CURVED) + 2 * _WAVES), 500)])
    draft.fit()
    sample, root = columns.take(some), np.sqrt(rows.precision_array[some])
    terms, _, slopes = span(draft.space, sample)
    points = np.clip(sample.straightened, -4, 4)
    tangents = [slope * points[own] for slope, (own, _, _) in zip(slopes, draft.indices(), strict=True)]
    fitted = np.linalg.qr((np.vstack([terms, *tangents]) * root).T)[0]
    if (free := len(some) - fitted.shape[1]) < 5:
        return np.inf
    residual = (rows.target_array - rows.fitted_array)[some] * root
    residual -= fitted @ (residual @ fitted)
    residual *= np.sqrt(free) / (np.linalg.norm(residual) + 1e-300)
    kinds = [points]
    if p <= _CURVED:
        angles = generator.normal(size=(_WAVES, p)) @ points * np.sqrt(2 / p)
        kinds += [curve_terms(points, 3).reshape(-1, len(some)), np.vstack([np.cos(angles), np.sin(angles)])]
    scores = []
    for functions in kinds:
        functions = functions * root
        functions -= functions @ fitted @ fitted.T
        gram = functions @ functions.T
        mean, squares = np.trace(gram), max((gram**2).sum(), 1e-300)
        # Satterthwaite's chi-squared, made normal by a cube root (Wilson and Hilferty).
        spread = 2 * squares / (9 * mean**2 + 1e-300)
        scores.append((np.cbrt(np.sum((functions @ residual) ** 2) / (mean + 1e-9)) - 1 + spread) / np.sqrt(spread))
    return float(max(scores))
