from .linearise import Linearisation

class Tangent:
    def __init__(self, linear: Linearisation) -> None: ...
