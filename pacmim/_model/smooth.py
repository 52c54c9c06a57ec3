"""Smooth weights: a Matern process along a block's columns, written in cosines."""

import numpy as np

MOST_COSINES = 64
_CORNERS = 14  # frequencies past which the variances fall, from half a wave to beyond the last
_POWERS = (1, 3)  # of that fall: smoothness 1/2 and 5/2
_USUAL_CORNER = 4.0


def cosines(columns: int) -> np.ndarray:
    """The user's standardised columns by the core's. They are damped, so that the search's ridge favours smoothness."""
    frequency = np.arange(min(columns, MOST_COSINES))
    waves = np.cos(np.pi * np.outer(np.arange(columns) + 0.5, frequency) / columns)
    return waves / np.linalg.norm(waves, axis=0) * np.sqrt(_variances(len(frequency), _USUAL_CORNER, 1) / columns)


def precisions(width: int) -> np.ndarray:
    """Levels of roughness by the core's columns. Neighbouring levels are alike, for the moves between them."""
    corners = np.geomspace(0.5, 2 * width, _CORNERS)
    # Both series end in white noise, where they meet.
    levels = [(corner, _POWERS[1]) for corner in corners] + [(corner, _POWERS[0]) for corner in corners[-2::-2]]
    table = _variances(width, _USUAL_CORNER, 1) / np.array([_variances(width, *level) for level in levels])
    return table / np.exp(np.log(table[:, : max(width // 4, 4)]).mean(axis=1, keepdims=True))


def _variances(width: int, corner: float, power: float) -> np.ndarray:
    return (1 + (np.arange(width) / corner) ** 2) ** -power
