from .family import Family

class Quantile(Family):
    q: float
    def __init__(self, q: float) -> None: ...
