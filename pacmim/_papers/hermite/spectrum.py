"""How the variance of y divides among the Hermite degrees of the indices."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ..._core.published.harmonics import hermite_design
from .least_squares import sandwich
from .polynomial import Polynomial, Regression, differentiation, highest_degree, inverse_gram, powers

_DEGREES = 6
_LEVEL = 1e-3


def hermite_spectrum(Z: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    """From the least-squares polynomial, whose coefficients estimate the a_S when Z is standard Gaussian."""
    n, dim = Z.shape
    link, unexplained = Regression(Z, y, min(_DEGREES, highest_degree(dim, n))).fit()
    table = powers(dim, link.degree)
    covariance = sandwich(lambda rows: hermite_design(Z[rows], table), y - link(Z), len(table))
    covariance += _standardisation_covariance(link, dim) / n
    totals, records = table.sum(axis=1), []
    for degree in range(1, totals.max() + 1):
        a, V = link.coefficients[totals == degree], covariance[np.ix_(totals == degree, totals == degree)]
        energy = max(a @ a - np.trace(V), 0)
        records.append((a[0], np.sqrt(V[0, 0]), energy, chdtrc(len(a), a @ inverse_gram(V) @ a)))
    index = pd.RangeIndex(1, len(records) + 1, name="degree")
    spectrum = pd.DataFrame(records, index, ["coefficient", "se", "share", "pvalue"], dtype=float)
    return spectrum.assign(share=spectrum.share / (spectrum.share.sum() + unexplained))


def _standardisation_covariance(link: Polynomial, dim: int) -> np.ndarray:
    """The indices are centred and scaled by the sample, whose errors move energy down by one and two degrees."""
    D = differentiation(dim, link.degree).transpose(1, 0, 2)
    shifts = D @ link.coefficients  # of d g / d z_k
    stretches = np.einsum("jst,kt->jks", D + D.transpose(0, 2, 1), shifts)  # of z_j d g / d z_k
    stretches = (stretches + stretches.transpose(1, 0, 2)).reshape(dim * dim, len(link.coefficients))
    return shifts.T @ shifts + stretches.T @ stretches / 8


def order_of_degeneracy(spectrum: pd.DataFrame) -> int | None:
    present = spectrum.index[spectrum.pvalue < _LEVEL]
    return int(present[0]) if len(present) else None
