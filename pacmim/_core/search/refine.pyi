from collections.abc import Collection

from ..workspace import Workspace

class Refiner:
    def __init__(self, space: Workspace) -> None: ...
    def refine(self, indices: Collection[int], steps: int, extra: int) -> None: ...
