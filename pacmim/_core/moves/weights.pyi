import numpy as np

from .move import Move

class Weights(Move):
    def __init__(self, all_indices: bool, boldness: float = 1, openness: np.ndarray | None = None) -> None: ...
