import numpy as np

from .cox import Cox

class VaryingCox(Cox):
    def __init__(
        self,
        starts: np.ndarray,
        spans: np.ndarray,
        trend: np.ndarray,
        shares: np.ndarray,
        levels: np.ndarray,
        basis: np.ndarray,
        centres: np.ndarray,
        log_odds: float,
    ) -> None: ...
