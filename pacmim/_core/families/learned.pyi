import numpy as np

from .noise_law import NoiseLaw

class Learned(NoiseLaw):
    is_symmetric: bool
    def __init__(self, outlier_sd: float, columns: int, tails: int = ...) -> None: ...
    def start_from(self, scale: float, growth: np.ndarray) -> None: ...
