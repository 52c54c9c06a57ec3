import numpy as np

from .move import Move

class Perturb(Move):
    def __init__(self, role: int, holds_support: bool = False) -> None: ...

class BlockBirth(Move):
    def __init__(self, role: int, shape_probs: np.ndarray) -> None: ...
