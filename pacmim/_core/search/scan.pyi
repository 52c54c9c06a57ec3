import numpy as np

from ..workspace import Workspace

def column_scores(space: Workspace) -> np.ndarray: ...
