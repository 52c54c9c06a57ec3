from .move import Move

class Split(Move):
    def __init__(self) -> None: ...
