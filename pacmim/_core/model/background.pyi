import numpy as np

from .rows import Rows

class Background:
    prior_power: float
    def __init__(
        self, values: np.ndarray, rows: Rows, most_integrated: int, usually_integrated: int, coefficients: np.ndarray
    ) -> None: ...
    def restrain(self, restraints: np.ndarray | None) -> None: ...
