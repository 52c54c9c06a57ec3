from .smooth import Smooth

class Gamma(Smooth):
    def __init__(self) -> None: ...
