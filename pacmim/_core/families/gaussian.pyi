from .family import Family

class Gaussian(Family):
    def __init__(self, sd: float | None = None, outputs: int = 1) -> None: ...
