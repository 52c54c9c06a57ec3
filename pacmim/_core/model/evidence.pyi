import numpy as np

from .background import Background
from .design import Design
from .prior import Prior
from .rows import Rows

class Evidence:
    work: float
    background: Background
    def __init__(self, design: Design, rows: Rows, prior: Prior, background: Background, stop: np.ndarray) -> None: ...
    def is_stopped(self) -> bool: ...
