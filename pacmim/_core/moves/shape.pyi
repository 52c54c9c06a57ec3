import numpy as np

from .move import Move

class Shape(Move):
    def __init__(self, neighbours: np.ndarray) -> None: ...
