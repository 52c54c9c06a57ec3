from .basis import Basis

class Hermite(Basis):
    def __init__(self, degree: int) -> None: ...
