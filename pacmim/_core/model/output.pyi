import numpy as np

from .background import Background
from .design import Design
from .prior import Prior

class Output:
    background: Background
    def __init__(
        self, number: int, closed: int, design: Design, prior: Prior, background: Background, coefficients: np.ndarray
    ) -> None: ...
