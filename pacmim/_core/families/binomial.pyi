from .family import Family

class Binomial(Family):
    def __init__(self) -> None: ...
