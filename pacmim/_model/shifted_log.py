"""A shifted logarithm for skewed columns, which an index may read in place of the raw values."""

import numpy as np

_SHIFTS = np.geomspace(0.02, 5, 16)  # of the column's least value from the logarithm's origin, in standard deviations
_LEAST_VALUES = 8


def find_origins(columns: np.ndarray, least: np.ndarray, most: np.ndarray) -> np.ndarray:
    """For a sample of each column (one to a row), where its logarithm starts: outside its range, or NaN for none."""
    floor, low, middle, high, ceiling = np.quantile(columns, [0.02, 0.1, 0.5, 0.9, 0.98], axis=1)
    # Heavy tails alone make the third moment erratic, so it is taken without them, and the quantiles must agree.
    skew, origins = _skewness(np.clip(columns, floor[:, None], ceiling[:, None])), np.full(len(columns), np.nan)
    error = np.sqrt(6 / columns.shape[1])
    leans = np.sign(skew) * (low + high - 2 * middle) > 0.15 * (high - low)
    for j in np.flatnonzero(leans & (np.abs(skew) > 0.5 + 1.5 * error)):
        side, edge = (1, least[j]) if skew[j] > 0 else (-1, most[j])
        if len(np.unique(columns[j])) < _LEAST_VALUES:
            continue
        candidates = edge - side * _SHIFTS * columns[j].std()
        origins[j] = candidates[np.argmin(np.abs(_skewness(np.log(np.abs(columns[j] - candidates[:, None])))))]
        if side * edge > 0 and abs(_skewness(np.log(side * columns[j]))) < 0.05 + 2.5 * error:
            origins[j] = 0
    return origins


def shifted_log(values: np.ndarray, origin: np.ndarray, edge: np.ndarray) -> np.ndarray:
    """Rises with the values. Past `edge`, the training value nearest the origin, it continues as a straight line."""
    ratio = (values - origin) / (edge - origin)
    return np.sign(edge - origin) * (np.log(np.maximum(ratio, 1)) + np.minimum(ratio - 1, 0))


def _skewness(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=-1, keepdims=True)
    squares = centred * centred
    return (squares * centred).mean(axis=-1) / (squares.mean(axis=-1) ** 1.5 + 1e-300)
