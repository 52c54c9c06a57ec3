import numpy as np

from .move import Move

class Hamiltonian(Move):
    def __init__(self, widths: np.ndarray, stride: float, rows: int) -> None: ...
