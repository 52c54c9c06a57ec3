from .smooth import Smooth

class Quasi(Smooth):
    def __init__(self, is_proportion: bool, dispersion: float, is_learned: bool) -> None: ...
