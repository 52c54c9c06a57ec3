from .smooth import Smooth

class Binomial(Smooth):
    def __init__(self, is_augmented: bool) -> None: ...

class LinkedBinomial(Smooth):
    def __init__(self, link: int) -> None: ...
