"""Sparse multi-index regression, y = g(Wx) + noise."""

import importlib
from typing import TYPE_CHECKING, Any

from ._api.model import MultiIndex
from ._api.results import MultiIndexResults
from ._api.validation import compare
from ._base.messages import ConvergenceWarning
from ._base.messages import import_extra as _import_extra
from ._base.release import VERSION as _VERSION
from ._contract.inputs import Prior
from ._data.blocks import Block
from ._data.lags import Lags
from ._data.read.tables import CONVERTERS as _CONVERTERS
from ._families import Quantile
from ._papers.steffen.prior import SteffenPrior
from ._storage.archive import load
from ._storage.earlier_formats import install_moved_modules as _install_moved_modules

if TYPE_CHECKING:
    from . import bounds
    from ._api.scikit import MultiIndexClassifier as MultiIndexClassifier
    from ._api.scikit import MultiIndexRegressor as MultiIndexRegressor
    from ._papers.hermite.model import HermiteIndex
    from ._papers.hermite.results import HermiteIndexResults

__version__ = _VERSION

_install_moved_modules()
_CONVERTERS["rpy2"] = lambda value: importlib.import_module(".r", __name__).from_r(value)

# scikit-learn's estimators are left out, so that `from pacmim import *` works without it.
__all__ = [
    "Block",
    "ConvergenceWarning",
    "HermiteIndex",
    "HermiteIndexResults",
    "Lags",
    "MultiIndex",
    "MultiIndexResults",
    "Prior",
    "Quantile",
    "SteffenPrior",
    "bounds",
    "compare",
    "load",
]

# Imported on first use, to keep `import pacmim` quick.
_LATE = {"HermiteIndex": "._papers.hermite.model", "HermiteIndexResults": "._papers.hermite.results"}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    if name in ("bounds", "results"):
        return importlib.import_module(f".{name}", __name__)
    if name in _LATE:
        return getattr(importlib.import_module(_LATE[name], __name__), name)
    if name in ("MultiIndexClassifier", "MultiIndexRegressor"):
        _import_extra("sklearn.base", "sklearn")
        return getattr(importlib.import_module("._api.scikit", __name__), name)
    raise AttributeError(f"module 'pacmim' has no attribute {name!r}")
