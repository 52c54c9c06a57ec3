import numpy as np

from .model.problem import Columns
from .tape import Tape

def predictor(tape: Tape, columns: Columns, chosen: np.ndarray) -> np.ndarray: ...
def link(tape: Tape, draw: int, indices: Columns) -> np.ndarray: ...
