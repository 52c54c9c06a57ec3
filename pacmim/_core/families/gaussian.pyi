from .family import Family

class Gaussian(Family):
    def __init__(self, sd: float | None = None, channels: int = 1) -> None: ...
