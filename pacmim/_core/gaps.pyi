import numpy as np

from .model.problem import Ways
from .workspace import Workspace

class Gaps:
    target_power: float
    way_array: np.ndarray
    def __init__(self, space: Workspace, ways: Ways, start: np.ndarray) -> None: ...
