import numpy as np

from ..model.problem import Laws
from .move import Move

class Birth(Move):
    def __init__(
        self, birth_share: float, interest: np.ndarray, laws: Laws, indices: np.ndarray, entries: np.ndarray
    ) -> None: ...
