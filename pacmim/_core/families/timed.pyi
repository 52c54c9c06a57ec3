from collections.abc import Sequence

import numpy as np

from .smooth import Smooth

class Timed(Smooth):
    def __init__(self, own: Sequence[float], spans: np.ndarray, shares: np.ndarray, levels: np.ndarray) -> None: ...
    def carry(self, carried: np.ndarray) -> None: ...
