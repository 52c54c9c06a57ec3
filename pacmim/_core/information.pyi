import numpy as np

from .workspace import Workspace

class Information:
    def __init__(self, functions: int, outputs: int) -> None: ...
    def log_ratios(self, space: Workspace, variances: np.ndarray) -> list[float]: ...
