from .smooth import Smooth

class NegativeBinomial(Smooth):
    def __init__(self) -> None: ...
