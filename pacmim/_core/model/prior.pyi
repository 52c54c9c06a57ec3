from .problem import Priors

class Prior:
    def __init__(self, priors: Priors) -> None: ...
