from .linearise import Linearisation

class Switchboard:
    def __init__(self, linear: Linearisation) -> None: ...
