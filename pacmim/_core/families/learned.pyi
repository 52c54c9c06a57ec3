import numpy as np

from .noise_model import NoiseModel

class Learned(NoiseModel):
    is_symmetric: bool
    beside_growth: float
    def __init__(self, outlier_sd: float, columns: int, tails: int = ..., is_wide: bool = ...) -> None: ...
    def start_from(self, scale: float, growth: np.ndarray) -> None: ...
