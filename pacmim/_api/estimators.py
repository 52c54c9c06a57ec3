"""Which module fits a model: its prior decides."""

import importlib
from types import ModuleType

from .._contract.inputs import Specification

#: By the name of the prior's class, a module with `find_mode`, `sample` and `extend` as in `_inference.fitting`.
#: The prior, a dataclass of scalars, and the module's Posterior are also listed in `_storage.KINDS`.
ESTIMATORS = {
    "Prior": "pacmim._inference.fitting",
    "SteffenPrior": "pacmim._papers.steffen.fitting",
}


def estimator(specification: Specification) -> ModuleType:
    return importlib.import_module(ESTIMATORS[type(specification.prior).__name__])
