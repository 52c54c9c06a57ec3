import numpy as np

from .timed import Timed

class Cox(Timed):
    def __init__(
        self,
        starts: np.ndarray,
        spans: np.ndarray,
        trend: np.ndarray,
        shares: np.ndarray,
        levels: np.ndarray,
        more: int = 0,
    ) -> None: ...
