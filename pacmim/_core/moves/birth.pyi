import numpy as np

from ..model.problem import Priors
from .move import Move

class Birth(Move):
    def __init__(
        self, birth_share: float, interest: np.ndarray, priors: Priors, indices: np.ndarray, entries: np.ndarray
    ) -> None: ...
