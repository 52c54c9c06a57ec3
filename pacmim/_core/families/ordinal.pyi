from collections.abc import Sequence

from .smooth import Smooth

class Ordinal(Smooth):
    def __init__(self, anchor: int, cuts: Sequence[float]) -> None: ...

class LinkedOrdinal(Ordinal):
    def __init__(self, anchor: int, cuts: Sequence[float], link: int) -> None: ...
