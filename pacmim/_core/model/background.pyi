import numpy as np

from .rows import Rows

class Background:
    prior_power: float
    coefficient_array: np.ndarray
    def __init__(self, values: np.ndarray, rows: Rows, most_integrated: int) -> None: ...
