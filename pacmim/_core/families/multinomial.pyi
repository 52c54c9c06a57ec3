import numpy as np

from .smooth import Smooth

class Multinomial(Smooth):
    def __init__(self, contrasts: np.ndarray) -> None: ...
