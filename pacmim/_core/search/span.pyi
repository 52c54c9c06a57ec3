from typing import NamedTuple

import numpy as np

from ..model.problem import Columns
from ..workspace import Workspace

class Span(NamedTuple):
    terms: np.ndarray
    values: np.ndarray
    slopes: np.ndarray
    deviations: np.ndarray

def span(space: Workspace, columns: Columns, number: int) -> Span: ...
