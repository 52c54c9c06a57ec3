"""Henderson's equations for the coefficients of some terms, beside the effects of any groups.

Unknowns and right sides have a row for each term (or effect) and column of the predictor, the column changing fastest.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse.linalg import splu

from ..._contract.inputs import Grouping


def group_design(groupings: Sequence[Grouping], rows: int) -> sparse.csr_array:
    """Rows by the effects of each grouping in turn, a level at a time."""
    parts = [sparse.csr_array((rows, 0))]
    for codes, terms in groupings:
        k = terms.shape[1]
        entries = terms.ravel(), (k * codes[:, None] + np.arange(k)).ravel(), k * np.arange(rows + 1)
        parts.append(sparse.csr_array(entries, (rows, k * (codes.max() + 1))))
    return sparse.hstack(parts, format="csr")


class Equations:
    def __init__(
        self,
        terms: np.ndarray,
        groups: sparse.csr_array,
        information: np.ndarray,
        penalty: np.ndarray,
        group_precision: sparse.csr_array,
    ) -> None:
        """`information` is (rows, columns, columns), and `penalty` has the prior precision of each coefficient."""
        columns = information.shape[1]
        gram = np.empty((terms.shape[1], columns, terms.shape[1], columns))
        cross = np.empty((groups.shape[1], columns, terms.shape[1], columns))
        for c, e in product(range(columns), repeat=2):
            weighted = information[:, c, e, None] * terms
            gram[:, c, :, e], cross[:, c, :, e] = terms.T @ weighted, groups.T @ weighted
        self._cross, self._groups = cross.reshape(-1, len(penalty)), None
        if groups.shape[1]:
            wide, rows = sparse.kron(groups, sparse.eye_array(columns), "csr"), np.arange(len(terms) + 1)
            within = wide.T @ sparse.bsr_array((information, rows[:-1], rows)).tocsr() @ wide
            self._groups = splu((within + group_precision).tocsc())
        self._absorbed = self._within(self._cross)
        self._root = cho_factor(gram.reshape(len(penalty), -1) + np.diag(penalty) - self._cross.T @ self._absorbed)

    def _within(self, side: np.ndarray) -> np.ndarray:
        return side if self._groups is None else self._groups.solve(side)

    def solve(self, of_terms: np.ndarray, of_groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        coefficients = cho_solve(self._root, of_terms - self._absorbed.T @ of_groups)
        return coefficients, self._within(of_groups) - self._absorbed @ coefficients
