from .basis import Basis

class Wavelet(Basis):
    order: int
    levels: int
    def __init__(self, order: int, levels: int) -> None: ...
