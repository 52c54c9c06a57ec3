"""Tables of Daubechies' scaling function and wavelet, exact at dyadic points."""

from functools import cache
from typing import NamedTuple

import numpy as np

STEPS_PER_UNIT = 1024


class WaveletTable(NamedTuple):
    """Values at 0, 1 / STEPS_PER_UNIT, ..., 2 order - 1, which is the whole support."""

    phi: np.ndarray
    psi: np.ndarray
    phi_slope: np.ndarray
    psi_slope: np.ndarray


def _two_scale(taps: np.ndarray, values: np.ndarray, steps: int) -> np.ndarray:
    """sum_k taps[k] f(2x - k) on a grid of 2 `steps` points per unit, from f on `steps` points per unit."""
    finer = np.zeros(2 * len(values) - 1)
    for shift, tap in enumerate(taps):
        finer[shift * steps : shift * steps + len(values)] += tap * values
    return finer


def _refine(low: np.ndarray, high: np.ndarray, derivative: int) -> tuple[np.ndarray, np.ndarray]:
    low, high = low * 2**derivative, high * 2**derivative
    size = len(low)
    # At the integers the two-scale relation is an eigenproblem, scaled so that phi reproduces 1 and x.
    relation = np.column_stack([_two_scale(low, unit, 1)[::2] for unit in np.eye(size)]) - np.eye(size)
    moment = (-np.arange(size)) ** derivative
    phi = np.zeros(size)
    phi[1:-1] = np.linalg.lstsq(np.vstack([relation, moment])[:, 1:-1], np.eye(size + 1)[-1], rcond=None)[0]
    steps = 1
    while 2 * steps < STEPS_PER_UNIT:
        phi, steps = _two_scale(low, phi, steps), 2 * steps
    return _two_scale(low, phi, steps), _two_scale(high, phi, steps)


@cache
def daubechies(order: int) -> WaveletTable:
    """The table of db`order`; order 3 is the first with a continuous derivative."""
    import pywt

    wavelet = pywt.Wavelet(f"db{order}")
    low, high = np.sqrt(2) * np.array(wavelet.rec_lo), np.sqrt(2) * np.array(wavelet.rec_hi)
    return WaveletTable(*_refine(low, high, 0), *_refine(low, high, 1))
