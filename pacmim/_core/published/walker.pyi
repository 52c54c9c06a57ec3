import numpy as np

from .point import Point, Target

class Walker:
    current: Point
    lam: float
    def __init__(self, target: Target, lam: float, generator: np.random.Generator) -> None: ...
    def load(self, W: np.ndarray, level: int, beta: np.ndarray) -> None: ...
