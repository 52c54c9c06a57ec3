from collections.abc import Sequence

from .family import Family

class Smooth(Family):
    def __init__(self, parameters: Sequence[float]) -> None: ...
