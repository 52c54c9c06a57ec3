"""A shifted logarithm for skewed columns, which an index may read in place of the raw values."""

import numpy as np

_SHIFTS = np.geomspace(0.02, 5, 16)  # of the column's least value from the logarithm's origin, in standard deviations
_LEAST_VALUES = 8
#: A logarithm sets in between these: of the skewness, less 1.5 standard errors, and of the deciles' lean.
_SKEWS, _LEANS = (0.25, 0.55), (0.05, 0.15)
_PLAIN = 0.8, 1.2  # the origin leaves 0 between these: of the skewness that log(x) has, over what chance would give


def find_origins(columns: np.ndarray, least: np.ndarray, most: np.ndarray) -> np.ndarray:
    """For a sample of each column (one to a row), where its logarithm starts: outside its range, or NaN for none.

    The origin recedes as the skew fades. A threshold would let one row change a column's scale, and would set apart
    near copies that fall on its two sides.
    """
    floor, low, middle, high, ceiling = np.quantile(columns, [0.02, 0.1, 0.5, 0.9, 0.98], axis=1)
    # Heavy tails alone make the third moment erratic, so it is taken without them, and the quantiles must agree.
    skew, origins = _skewness(np.clip(columns, floor[:, None], ceiling[:, None])), np.full(len(columns), np.nan)
    error, lean = np.sqrt(6 / columns.shape[1]), np.sign(skew) * (low + high - 2 * middle) / (high - low + 1e-300)
    strength = np.interp(np.abs(skew) - 1.5 * error, _SKEWS, (0, 1)) * np.interp(lean, _LEANS, (0, 1))
    for j in np.flatnonzero(strength):
        side, edge = (1, least[j]) if skew[j] > 0 else (-1, most[j])
        if len(np.unique(columns[j])) < _LEAST_VALUES:
            continue
        shifts = _SHIFTS * columns[j].std()
        left = _skewness(np.log(side * (columns[j] - edge) + shifts[:, None]))  # it rises with the shift
        shift = np.exp(np.interp(0, left, np.log(shifts)))
        if side * edge > 0:
            plain = np.interp(abs(_skewness(np.log(side * columns[j]))) / (0.05 + 2.5 * error), _PLAIN, (1, 0))
            shift = (side * edge) ** plain * shift ** (1 - plain)
        origins[j] = edge - side * shift / strength[j]
    return origins


def shifted_log(values: np.ndarray, origin: np.ndarray, edge: np.ndarray) -> np.ndarray:
    """Rises with the values. Past `edge`, the training value nearest the origin, it continues as a straight line."""
    excess = (values - edge) / (edge - origin)
    return np.sign(edge - origin) * (np.log1p(np.maximum(excess, 0)) + np.minimum(excess, 0))


def _skewness(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=-1, keepdims=True)
    squares = centred * centred
    return (squares * centred).mean(axis=-1) / (squares.mean(axis=-1) ** 1.5 + 1e-300)
