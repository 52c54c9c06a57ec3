"""From what users bring (arrays, tables, formulas) to checked float64 arrays, and the same for new rows."""

from .build import from_arrays, from_formula
from .dataset import Dataset, Rows
from .ready import ReadyMatrix, from_ready

__all__ = ["Dataset", "ReadyMatrix", "Rows", "from_arrays", "from_formula", "from_ready"]
