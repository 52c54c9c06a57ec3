from .family import Family

class NoiseLaw(Family):
    outlier_sd: float
    def __init__(self, outlier_sd: float) -> None: ...
