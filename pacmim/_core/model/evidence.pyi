import numpy as np

from .design import Design
from .output import Output
from .prior import Prior

class Evidence:
    work: float
    outputs: list[Output]
    def __init__(self, design: Design, prior: Prior, outputs: list[Output], stop: np.ndarray) -> None: ...
    def is_stopped(self) -> bool: ...
