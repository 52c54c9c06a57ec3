import numpy as np

from .smooth import Smooth

def log_series(parameters: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray: ...

class Tweedie(Smooth):
    def __init__(self, amount: float, power: float) -> None: ...
