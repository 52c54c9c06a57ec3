from .smooth import Smooth

class Weibull(Smooth):
    def __init__(self, shape: float) -> None: ...
