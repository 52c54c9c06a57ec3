import numpy as np

from .draws import Draws
from .evidence import Evidence
from .families.family import Family
from .problem import Problem
from .rng import Rng
from .rows import Rows

class Workspace:
    rows: Rows
    evidence: Evidence
    rng: Rng
    family: Family
    def __init__(self, problem: Problem, family: Family, generator: np.random.Generator, stop: np.ndarray) -> None: ...
    def use(self, family: Family) -> None: ...
    def restore(self, state: Draws, effects: np.ndarray) -> None: ...
