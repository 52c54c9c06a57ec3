"""The shapes of learned noise: mixtures of five Gaussians with mean 0, on a grid of tails and skews."""

import numpy as np

SHARES = np.array([0.15, 0.35, 0.32, 0.15, 0.03])
RUNGS = np.array([-1.35, -0.55, 0.3, 1.2, 2.35])
TAILS = np.array([0, 0.2, 0.35, 0.5, 0.65, 0.8, 1, 1.25])
SKEWS = np.array([-2.6, -2, -1.5, -1, -0.6, -0.3, 0, 0.3, 0.6, 1, 1.5, 2, 2.6])
OUTLIERS = np.array([0, 0.001, 0.004, 0.012, 0.03, 0.06, 0.1])  # their share of the rows


def _distribution(grid: np.ndarray, at_zero: float) -> np.ndarray:
    return np.where(grid == 0, at_zero, (1 - at_zero) / (len(grid) - 1))


TAIL_PROBS, SKEW_PROBS, OUTLIER_PROBS = (
    _distribution(TAILS, 0.8),
    _distribution(SKEWS, 0.5),
    _distribution(OUTLIERS, 0.9),
)

# By tail, skew and component. Skew moves the wide components one way and the narrow ones the other.
SDS = np.exp(TAILS[:, None, None] * RUNGS) * np.ones((len(SKEWS), 1))
MEANS = SKEWS[:, None] * (SDS - (SDS @ SHARES)[..., None])
VARIANCES = (SDS**2 + MEANS**2) @ SHARES
CENTRES = (MEANS / SDS**2) @ SHARES / (SDS**-2 @ SHARES)  # the location that the data pin down best
