"""The path of serial correlation as one more effect for each row, so that the unshrunk terms are fitted by GLS."""

import numpy as np
from scipy import sparse

from ..._contract.clock import noise_gaps, time_order
from ..fit import Fit

_LEAST_NOISE = 0.05  # of a row's variance, since its curvature with the path integrated out is only approximate


def path_root(fit: Fit, columns: int) -> sparse.csr_array:
    """Of the path's prior precision, in the rows' own order."""
    order, variances = time_order(fit.data.design), _variances(fit)
    assert fit.posterior.serial is not None
    one_step = np.exp(-1 / fit.posterior.serial.time_scale).mean()
    decay = one_step ** noise_gaps(fit.data.design.take(order))[0]
    size = 1 / np.sqrt(1 - decay**2)
    root = sparse.diags_array([size, -(size * decay)[1:]], offsets=[0, 1], format="csr")[order.argsort()]
    return sparse.csr_array(sparse.kron(root, sparse.diags_array(np.broadcast_to(variances**-0.5, columns))))


def given_path(fit: Fit, score: np.ndarray, information: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From rows whose noise includes the path, to the same working residuals under noise that does not."""
    values, axes = np.linalg.eigh(information)  # a row's own effect would run away on a negative curvature
    information = (axes * np.maximum(values, 0)[:, None]) @ axes.mT
    if fit.family.is_continuous:
        share = _variances(fit).max() / np.mean(fit.posterior.trace["noise"] ** 2)
    else:
        share = (np.diagonal(information, axis1=1, axis2=2) * _variances(fit)).mean(axis=1, keepdims=True)
    gain = 1 / np.maximum(1 - share, _LEAST_NOISE) * np.ones((len(score), 1))
    return gain * score, gain[..., None] * information


def _variances(fit: Fit) -> np.ndarray:
    assert fit.posterior.serial is not None
    return np.atleast_1d((fit.posterior.serial.sd**2).mean(axis=0))
