"""Private modules that pickles of format 1 name and that are gone, each with what it held and where that is now.

Those pickles also name classes that must stay importable where they are: `_data.dataset` (Dataset, Covariates, Rows),
`_data.encoder`, `_data.expressions`, `_data.variables`, `_families`, `_results.fit`, `_hermite.model`,
`_steffen.prior`, and `_bound`, `_certificate` and `_population` in `bounds`.
"""

import importlib
import sys
from types import ModuleType
from typing import Any

MOVED = {
    "_engine.inputs": {"Prior": "pacmim", "Specification": "pacmim._contract.inputs"},
    "_messages": {"ConvergenceWarning": "pacmim"},
    "_model": {"MultiIndex": "pacmim"},
    "_regressor": {"MultiIndexRegressor": "pacmim"},
    "_results.derivatives": {"MarginalEffects": "pacmim.results"},
    "_results.loo": {"LeaveOneOut": "pacmim.results"},
    "_results.prediction": {"Prediction": "pacmim.results"},
    "_results.stability": {"Stability": "pacmim.results"},
    "_storage": {"loads": "pacmim._base.storage"},
    "_summary": {"Summary": "pacmim.results"},
}


class _Moved(ModuleType):
    def __getattr__(self, name: str) -> Any:
        homes = MOVED[self.__name__.removeprefix("pacmim.")]
        if name not in homes:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(homes[name]), name)


def install() -> None:
    for name in MOVED:
        sys.modules[f"pacmim.{name}"] = _Moved(f"pacmim.{name}")
