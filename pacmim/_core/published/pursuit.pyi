from typing import final

import numpy as np

from .point import Target
from .walker import Walker

ROWS: int
LEVEL: int

@final
class PursuitWalker(Walker):
    def __init__(
        self, target: Target, lam: float, generator: np.random.Generator, step: float, spread: float
    ) -> None: ...
    def advance(self, steps: int, moves: int = ...) -> None: ...
