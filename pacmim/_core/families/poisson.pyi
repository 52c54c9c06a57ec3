from .smooth import Smooth

class Poisson(Smooth):
    def __init__(self) -> None: ...
