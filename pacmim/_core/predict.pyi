import numpy as np

from .model.problem import Columns
from .trace import Trace

def predictor(trace: Trace, columns: Columns, chosen: np.ndarray) -> np.ndarray: ...
def link(trace: Trace, draw: int, indices: Columns) -> np.ndarray: ...
