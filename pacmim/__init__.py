"""Sparse multi-index regression, y = g(Wx) + noise."""

import importlib
from typing import TYPE_CHECKING, Any

from . import _messages
from ._engine.inputs import Prior
from ._families import Quantile
from ._messages import ConvergenceWarning
from ._model import MultiIndex
from ._results.results import MultiIndexResults
from ._steffen.prior import SteffenPrior
from ._storage import load

if TYPE_CHECKING:
    from . import bounds
    from ._hermite.model import HermiteIndex
    from ._hermite.results import HermiteIndexResults
    from ._regressor import MultiIndexRegressor as MultiIndexRegressor

__version__ = "0.1.0"

# MultiIndexRegressor is left out so that `from pacmim import *` works without scikit-learn.
__all__ = [
    "ConvergenceWarning",
    "HermiteIndex",
    "HermiteIndexResults",
    "MultiIndex",
    "MultiIndexResults",
    "Prior",
    "Quantile",
    "SteffenPrior",
    "bounds",
    "load",
]

# Imported on first use, to keep `import pacmim` quick.
_LATE = {"HermiteIndex": "._hermite.model", "HermiteIndexResults": "._hermite.results"}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    if name == "bounds":
        return importlib.import_module(".bounds", __name__)
    if name in _LATE:
        return getattr(importlib.import_module(_LATE[name], __name__), name)
    if name == "MultiIndexRegressor":
        _messages.import_extra("sklearn.base", "sklearn")
        from ._regressor import MultiIndexRegressor

        return MultiIndexRegressor
    raise AttributeError(f"module 'pacmim' has no attribute {name!r}")
