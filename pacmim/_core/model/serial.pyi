import numpy as np

from ..families.family import Family
from .factor import Factor
from .rows import Rows

SETTINGS: int

def first_path(gaps: np.ndarray) -> np.ndarray: ...
def longest_time_scale(gaps: np.ndarray) -> float: ...

class Serial(Factor):
    def __init__(self, gaps: np.ndarray, state: np.ndarray) -> None: ...
    def beside(self, family: Family, rows: Rows) -> None: ...
