from typing import final

from .coefficients import CoefficientWalker

COEFFICIENTS: int
ROTATION: int
ENTRY: int
JUMP_ROTATION: int
JUMP_ENTRY: int
JUMP_LEVEL: int
JUMP_DIM: int
ALL_MOVES: int

@final
class BallWalker(CoefficientWalker):
    def advance(self, sweeps: int, moves: int = ...) -> None: ...
