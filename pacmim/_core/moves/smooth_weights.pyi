from .move import Move

class SmoothWeights(Move):
    def __init__(self, all_indices: bool, boldness: float = 1) -> None: ...
