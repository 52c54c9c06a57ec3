import numpy as np

from .draws import Draws
from .moves.move import Move
from .workspace import Workspace

def run(space: Workspace, moves: list[Move], draws: int, thin: int) -> tuple[Draws, np.ndarray]: ...
