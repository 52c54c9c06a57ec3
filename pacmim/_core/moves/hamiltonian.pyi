import numpy as np

from .move import Move

def length_shape(size: int) -> float: ...

class Hamiltonian(Move):
    def __init__(
        self,
        factor: np.ndarray,
        widths: np.ndarray,
        functions: range,
        turns: bool,
        stride: float,
        distance: float,
        shape: tuple[int, int],
    ) -> None: ...
