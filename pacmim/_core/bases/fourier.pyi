from .basis import Basis

class Fourier(Basis):
    width: float
    def __init__(self, terms: int, width: float, decay: float) -> None: ...
