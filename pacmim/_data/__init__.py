"""From what users bring (arrays, tables, formulas) to checked float64 arrays, and the same for new rows."""

from .dataset import Dataset
from .population import Population
from .read.design_matrix import ReadyMatrix, from_ready
from .read.inputs import ROLES, from_arrays, from_formula
from .rows import Rows

__all__ = ["ROLES", "Dataset", "Population", "ReadyMatrix", "Rows", "from_arrays", "from_formula", "from_ready"]
