import numpy as np

from .timed import Timed

class Weibull(Timed):
    def __init__(self, shape: float, spans: np.ndarray, shares: np.ndarray, levels: np.ndarray) -> None: ...
