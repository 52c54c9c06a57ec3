"""The terms of a formula that run code or interact, evaluated by formulaic with the state that they learned."""

import ast
import importlib
import sys
import warnings
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property, reduce
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._base.messages import Message, Term, listing
from ..._storage.archive import IS_TRUSTED
from ..._storage.json_tags import REFUSAL
from .parse import unalias
from .vetting import already_imported, unlisted


class Evaluated(NamedTuple):
    """One term's columns."""

    columns: list[str]
    matrix: np.ndarray
    is_factor: bool


@dataclass
class Expressions:
    terms: list[tuple[str, ...]]
    names: dict[str, str]
    context: dict[str, Any]
    transform_state: dict[str, Any] = field(default_factory=dict)
    categories: dict[str, list[Any]] = field(default_factory=dict)

    def learn(self, frame: pd.DataFrame) -> list[Evaluated]:
        """Evaluate on the training rows (columns named by alias), and keep the transforms' state."""
        matrix = self._materialise(self._new_spec(), frame)
        spec = matrix.model_spec
        self.transform_state = dict(spec.transform_state)
        self.categories = {
            code: list(state["categories"]) for code, (_, state) in spec.encoder_state.items() if "categories" in state
        }
        values, start, evaluated = np.asarray(matrix, dtype=float), 1, []
        for term, structure in zip(self.terms, spec.structure[1:], strict=True):
            columns = [unalias(column, self.names) for column in structure.columns]
            is_factor = any(factor in self.categories for factor in term)
            evaluated.append(Evaluated(columns, values[:, start : start + len(columns)], is_factor))
            start += len(columns)
        return evaluated

    def evaluate(self, frame: pd.DataFrame) -> np.ndarray:
        """All terms' columns, for complete rows."""
        return np.asarray(self._materialise(self._spec, frame), dtype=float)[:, 1:]

    @property
    def is_storable(self) -> bool:
        return not any(REFUSAL in _describe(name, value) for name, value in self.context.items())

    @cached_property
    def _spec(self) -> Any:
        return self._new_spec()

    def _new_spec(self) -> Any:
        from formulaic import Formula, ModelSpec
        from formulaic.parser.types import Factor
        from formulaic.parser.types import Term as Product

        def factor(code: str) -> Any:
            return Factor(code, eval_method="python" if code.isidentifier() or "_column" in code else "literal")

        # The intercept makes formulaic drop each factor's baseline. Its column is not kept.
        terms = [Product(map(factor, term)) for term in [("1",), *self.terms]]
        return ModelSpec(
            formula=Formula.from_spec(terms, ordering="none"),
            output="numpy",
            na_action="ignore",
            transform_state=dict(self.transform_state),
            encoder_state={
                code: (Factor.Kind.CATEGORICAL, {"categories": levels}) for code, levels in self.categories.items()
            },
        )

    def _materialise(self, spec: Any, frame: pd.DataFrame) -> Any:
        from formulaic.errors import DataMismatchWarning, FormulaicError

        try:
            with warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("error", DataMismatchWarning)
                return spec.get_model_matrix(frame, context=self.context)
        except DataMismatchWarning:
            raise ValueError(unalias(self._stray_levels(frame), self.names)) from None
        except (FormulaicError, ValueError, TypeError) as error:
            code = " + ".join(":".join(term) for term in self.terms[:8])
            message = str(error) if isinstance(error, FormulaicError) else f"cannot evaluate {code}: {error}"
            raise ValueError(unalias(message, self.names)) from error

    def _stray_levels(self, frame: pd.DataFrame) -> str:
        for code in dict.fromkeys(code for term in self.terms for code in term):
            if pd.api.types.is_list_like(levels := self.categories.get(code, self.declared_levels(code, frame))):
                value = self.value(code, frame)
                found = pd.Series(getattr(value, "__wrapped__", value)).drop_duplicates()
                if stray := [each for each in found if each not in levels]:
                    return f"{code} has the level {listing(stray)}, which is not among its levels"
        return "a factor of the formula has a level that is not among its levels"

    def value(self, code: str, frame: pd.DataFrame) -> Any:
        """Of one factor, before any coding."""
        from formulaic.transforms import TRANSFORMS
        from formulaic.utils.layered_mapping import LayeredMapping
        from formulaic.utils.stateful_transforms import stateful_eval

        if code in frame:
            return frame[code]
        with np.errstate(all="ignore"):
            scope = LayeredMapping(frame, self.context, TRANSFORMS)
            return stateful_eval(code, scope, None, deepcopy(self.transform_state), None)

    def declared_levels(self, code: str, frame: pd.DataFrame) -> Any:
        """The `levels=` of a call, if it has one."""
        keywords = getattr(ast.parse(code, mode="eval").body, "keywords", [])
        return next((self.value(ast.unparse(each.value), frame) for each in keywords if each.arg == "levels"), None)

    def to_payload(self) -> dict[str, Any]:
        return {
            "terms": self.terms,
            "names": self.names,
            "context": {name: _describe(name, value) for name, value in self.context.items()},
            "transform_state": self.transform_state,
            "categories": self.categories,
        }

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> "Expressions":
        restore = _restore if IS_TRUSTED.get() else _restore_without_importing
        context = {name: restore(name, entry) for name, entry in payload["context"].items()}
        expressions = cls(**{**payload, "context": context})
        if not IS_TRUSTED.get():
            expressions._vet()
        return expressions

    def _vet(self) -> None:
        if found := unlisted([code for term in self.terms for code in term], self.names, self.context):
            shown = listing(unalias(code, self.names) for code in found)
            cause = f"the stored fit's formula uses {shown}, which could run any code; if you trust the file, pass "
            raise ValueError(Message(cause, Term("trust=True")))


def _describe(name: str, value: Any) -> dict[str, Any]:
    """A constant by its value; a module or function by where another process can import it."""
    if isinstance(value, ModuleType):
        return {"module": value.__name__, "path": []}
    if not callable(value):
        return {"value": value}
    path = getattr(value, "__qualname__", getattr(value, "__name__", "")).split(".")
    for module in (getattr(value, "__module__", None), "numpy", "scipy.special"):  # ufuncs may not know their module
        found = reduce(lambda owner, part: getattr(owner, part, None), path, sys.modules.get(module or ""))
        if found is value and module != "__main__":
            return {"module": module, "path": path}
    return {  # pickle may manage it
        "value": value,
        REFUSAL: f"its formula uses {name!r}, which another process could not import. "
        "Define it at the top level of a module, and import it from there",
    }


def _restore_without_importing(name: str, entry: dict[str, Any]) -> Any:
    return entry["value"] if "value" in entry else already_imported(entry["module"], entry["path"])


def _restore(name: str, entry: dict[str, Any]) -> Any:
    if "value" in entry:
        return entry["value"]
    try:
        return reduce(getattr, entry["path"], importlib.import_module(entry["module"]))
    except (ImportError, AttributeError) as error:
        raise ImportError(
            f"the fit's formula uses {name!r}, which must be importable from {entry['module']}"
        ) from error
