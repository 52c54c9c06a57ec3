import numpy as np

from .channel import Channel
from .design import Design
from .prior import Prior

class Evidence:
    work: float
    channels: list[Channel]
    def __init__(self, design: Design, prior: Prior, channels: list[Channel], stop: np.ndarray) -> None: ...
    def is_stopped(self) -> bool: ...
