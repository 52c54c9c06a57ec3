from .move import Move

class Nudge(Move):
    def __init__(self, rows: int) -> None: ...
