"""Sparse multi-index regression, y = g(Wx) + noise."""

from typing import TYPE_CHECKING, Any

from . import _messages
from ._engine.inputs import Prior
from ._families import Quantile
from ._messages import ConvergenceWarning
from ._model import MultiIndex
from ._results.results import MultiIndexResults
from ._storage import load

if TYPE_CHECKING:
    from ._regressor import MultiIndexRegressor as MultiIndexRegressor

__version__ = "0.1.0"

# MultiIndexRegressor is left out so that `from pacmim import *` works without scikit-learn.
__all__ = [
    "ConvergenceWarning",
    "MultiIndex",
    "MultiIndexResults",
    "Prior",
    "Quantile",
    "load",
]


def __getattr__(name: str) -> Any:
    if name == "MultiIndexRegressor":
        _messages.import_extra("sklearn.base", "sklearn")
        from ._regressor import MultiIndexRegressor

        return MultiIndexRegressor
    raise AttributeError(f"module 'pacmim' has no attribute {name!r}")
