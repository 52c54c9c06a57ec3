import numpy as np

from .draws import Draws
from .families.family import Family
from .model.evidence import Evidence
from .model.problem import Columns, Problem
from .model.rows import Rows
from .numerics.rng import Rng
from .trace import Trace

class Workspace:
    rows: list[Rows]
    columns: Columns
    evidence: Evidence
    rng: Rng
    family: Family
    def __init__(
        self,
        problem: Problem,
        family: Family,
        generator: np.random.Generator,
        stop: np.ndarray,
        most_integrated: int = ...,
        usually_integrated: int = ...,
    ) -> None: ...
    def use(self, family: Family) -> None: ...
    def blank_trace(self, capacity: int) -> Trace: ...
    def restore(self, state: Draws) -> None: ...
