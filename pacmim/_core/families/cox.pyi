from collections.abc import Sequence

import numpy as np

from .timed import Timed

class Cox(Timed):
    def __init__(self, starts: Sequence[float], spans: np.ndarray, trend: np.ndarray) -> None: ...
