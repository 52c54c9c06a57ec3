import numpy as np

from .move import Move

class Interaction(Move):
    def __init__(self, order: int, add_share: float, shape_probs: np.ndarray) -> None: ...
