"""The levels of a baseline hazard, by stratum and period, as effects that are fitted beside the unshrunk terms.

A variable that differs between strata, or between early and late entrants, is partly confounded with those levels. With
them held still its interval would be too short, and they would keep part of what the prior took from it.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ..._families.hazards import Hazards
from ..fit import Fit

_PERIODS, _CELLS = 10, 400
_LOOSE = 0.1  # the prior precision of a level


@dataclass
class CutFit(Fit):
    """With each row cut where a period ends, which leaves the likelihood as it is."""

    cells: np.ndarray

    @property
    def count(self) -> int:
        return int(self.cells.max()) + 1

    def design(self) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(self.cells)), (np.arange(len(self.cells)), self.cells)))

    def root(self, columns: int) -> sparse.csr_array:
        """Of the levels' prior precision. Their mean over the events is held at 0, since the constant term has it."""
        events = np.bincount(self.cells, self.data.observations().importance * (self.data.y[:, 1] > 0)) + 0.5
        root = np.sqrt(_LOOSE) * np.eye(self.count)
        root[:, events.argmax()] = events * np.sqrt(100 / events.sum())
        return sparse.csr_array(sparse.kron(sparse.csr_array(root), sparse.eye_array(columns)))


def with_baselines(fit: Fit) -> Fit:
    data, (entry, strata) = fit.data, (fit.data.design.entry, fit.data.design.strata)
    if not isinstance(fit.family, Hazards) or not (entry or strata) or fit.posterior.serial:
        return fit
    cells = np.zeros(len(data.y), int) if strata is None else strata.values
    if entry is not None:
        knots, periods = fit.family.clock.knots, np.clip(_CELLS // (cells.max() + 1), 1, _PERIODS)
        step = -(-len(knots) // periods)
        edges = np.array([-np.inf, *knots[step - 1 : -1 : step], np.inf])
        start, stop = np.maximum(entry.values[:, None], edges[:-1]), np.minimum(data.y[:, :1], edges[1:])
        rows, period = np.nonzero(start < stop)
        data, start, stop = data.take(rows), start[rows, period], stop[rows, period]
        y = np.column_stack([stop, data.y[:, 1] * (stop == data.y[:, 0])])
        data = replace(data, y=y, design=replace(data.design, entry=replace(entry, values=start)))
        cells = np.unique(cells[rows] * periods + period, return_inverse=True)[1]
    return CutFit(data, fit.specification, fit.posterior, cells)
