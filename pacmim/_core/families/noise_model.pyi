from .family import Family

class NoiseModel(Family):
    outlier_sd: float
    def __init__(self, outlier_sd: float, is_wide: bool) -> None: ...
