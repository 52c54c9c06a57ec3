from collections.abc import Sequence

from .smooth import Smooth

class Beta(Smooth):
    def __init__(self, has_zeros: bool, has_ones: bool, parameters: Sequence[float]) -> None: ...
