from .move import Move

class CrankNicolson(Move):
    def __init__(self, rows: int) -> None: ...
