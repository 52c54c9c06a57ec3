from .family import Family

class NegativeBinomial(Family):
    def __init__(self) -> None: ...
