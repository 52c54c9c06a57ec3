import numpy as np

from .move import Move

class Glide(Move):
    def __init__(self, widths: np.ndarray, stride: float, rows: int) -> None: ...
