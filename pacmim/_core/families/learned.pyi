from .noise_law import NoiseLaw

class Learned(NoiseLaw):
    is_symmetric: bool
    def __init__(self, outlier_sd: float, columns: int) -> None: ...
