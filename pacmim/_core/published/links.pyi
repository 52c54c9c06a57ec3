from typing import final

import numpy as np

MAX_AXES: int
MAX_WIDTH: int

class Links:
    def weights(self, dim: int, level: int) -> np.ndarray: ...
    def evaluate(self, Z: np.ndarray, level: int, beta: np.ndarray) -> np.ndarray: ...

@final
class Wavelets(Links):
    def __init__(self, phi: np.ndarray, psi: np.ndarray, steps: int, shifts: int, L: float) -> None: ...

@final
class TensorFourier(Links): ...

@final
class AdditiveFourier(Links): ...
