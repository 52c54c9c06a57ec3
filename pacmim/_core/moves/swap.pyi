import numpy as np

from .move import Move

class Swap(Move):
    def __init__(self, sketch: np.ndarray) -> None: ...
