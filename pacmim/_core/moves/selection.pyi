import numpy as np

from ..model.problem import SpikeAndSlab
from .move import Move

class Sizes(Move):
    def __init__(self, prior: SpikeAndSlab) -> None: ...

class Indicators(Move):
    visits: int
    def __init__(self, sizes: Sizes, prior: SpikeAndSlab, outputs: int, pairs: np.ndarray) -> None: ...
