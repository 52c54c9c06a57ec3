import numpy as np

from .design import Design
from .prior import Prior
from .rows import Rows

class Evidence:
    work: float
    def __init__(self, design: Design, rows: Rows, prior: Prior, stop: np.ndarray) -> None: ...
    def is_stopped(self) -> bool: ...
