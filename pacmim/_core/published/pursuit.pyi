import numpy as np

from .point import Target
from .walker import Walker

ROWS: int
LEVEL: int

class PursuitWalker(Walker):
    def __init__(
        self, target: Target, lam: float, generator: np.random.Generator, step: float, spread: float
    ) -> None: ...
    def advance(self, steps: int, moves: int = ...) -> None: ...
