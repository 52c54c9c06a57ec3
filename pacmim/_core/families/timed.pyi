from collections.abc import Sequence

import numpy as np

from .smooth import Smooth

class Timed(Smooth):
    def __init__(self, parameters: Sequence[float], spans: np.ndarray) -> None: ...
