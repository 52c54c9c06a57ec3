import numpy as np

from .noise_model import NoiseModel

class Learned(NoiseModel):
    is_symmetric: bool
    def __init__(self, outlier_sd: float, columns: int, tails: int = ..., bound: float = ...) -> None: ...
    def start_from(self, scale: float, growth: np.ndarray) -> None: ...
