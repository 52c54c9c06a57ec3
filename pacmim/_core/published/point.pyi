from typing import Any, final

import numpy as np

from .links import Links

@final
class Target:
    def __init__(self, X: np.ndarray, y: np.ndarray, links: Links, tables: Any) -> None: ...

@final
class Point:
    dim: int
    level: int
    risk: float
    def __init__(self, target: Target) -> None: ...
    def load(self, W: np.ndarray, level: int, beta: np.ndarray) -> None: ...
    def export(self) -> tuple[np.ndarray, int, np.ndarray, np.ndarray]: ...
