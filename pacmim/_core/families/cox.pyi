from collections.abc import Sequence

from .smooth import Smooth

class Cox(Smooth):
    def __init__(self, starts: Sequence[float]) -> None: ...
