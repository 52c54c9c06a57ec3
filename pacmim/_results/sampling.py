"""How much a posterior mean would vary between samples of rows that have sampling weights.

With weights w scaled to Kish's effective size, let c_i be the posterior covariance of a quantity with row i's log
likelihood. The infinitesimal jackknife (Giordano and Broderick, 2023) gives the sampling variance as the sum of
(w_i c_i)^2. It leaves out what the prior and any group effects contribute, which is the posterior variance less the
sum of w_i c_i^2. That part is added where it is positive.
"""

import numpy as np

from .fit import Fit

_BATCHES = 8
_KEPT = 4  # sets of draws whose matrices a fit remembers


def kish_weights(fit: Fit) -> np.ndarray | None:
    """The powers to which the rows' likelihoods are raised."""
    if (weights := fit.data.sample_weights) is None:
        return None
    weights = weights / weights.max()
    return weights * weights.sum() / (weights**2).sum()


def design_variance(fit: Fit, values: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Of each column of `values`, which has a row for each of `draws`."""
    if fit.includes_design:
        return values.var(axis=0)
    centred = values - values.mean(axis=0)
    sampling, information = (np.einsum("sk,sk->k", centred, form @ centred) for form in _forms(fit, draws))
    variance = centred.var(axis=0)
    total = sampling + np.maximum(variance - information, 0)
    return np.where(total > 0, total, variance)


def _forms(fit: Fit, draws: np.ndarray) -> np.ndarray:
    """The two sums, as quadratic forms in a quantity's centred draws.

    Squaring a covariance would add its Monte Carlo variance, so only products of different batches of draws count.
    """
    known, key = fit.memory.setdefault("design", {}), draws.tobytes()
    if key not in known:
        weights, forms = kish_weights(fit), np.zeros((2, len(draws), len(draws)))
        assert weights is not None
        for block, densities in fit.log_densities(slice(None), draws, "conditional"):
            densities = densities - densities.mean(axis=0)
            for form, root in zip(forms, (weights[block.where], np.sqrt(weights[block.where])), strict=True):
                weighted = densities * root
                form += weighted @ weighted.T
        batch = np.arange(len(draws)) * _BATCHES // len(draws)
        are_apart = batch[:, None] != batch
        if len(known) == _KEPT:
            known.clear()
        known[key] = forms * (are_apart / are_apart.sum())
    return known[key]
