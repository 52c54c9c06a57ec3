"""What the parts of MultiIndexResults share."""

from functools import cached_property

import pandas as pd

from ..._base.messages import ConvergenceWarning, warn
from ..._results.checks import monitor
from ..._results.checks.concerns import unresolved_indices
from ..._results.fit import Fit
from ..._results.structure.indices import Indices


class Base:
    def __init__(self, fit: Fit) -> None:
        self._fit = fit

    @cached_property
    def _diagnostics(self) -> pd.DataFrame:
        return monitor.diagnose(self._fit)

    @cached_property
    def _indices(self) -> Indices:
        return Indices(self._fit)

    @property
    def _weighed_indices(self) -> Indices:
        """For whoever asks for weights."""
        if self._indices.dim and (message := unresolved_indices(self._fit, self._diagnostics)):
            warn(message, ConvergenceWarning)
        return self._indices
