from .linearise import Linearisation

class SupportOdds:
    def __init__(self, linear: Linearisation) -> None: ...
