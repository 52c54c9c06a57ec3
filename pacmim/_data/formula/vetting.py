"""What a stored formula may do if its file is not trusted: arithmetic on columns, and the functions listed here.

None of them reaches a file, a process or an interpreter. Names are resolved without importing what the file says.
"""

import ast
import builtins
import importlib
import sys
from collections.abc import Collection, Iterator
from functools import cache, reduce
from types import ModuleType
from typing import Any

import numpy as np

from .parse import ALIAS

#: By module, the functions besides its ufuncs.
_FUNCTIONS = {
    "builtins": "abs all any bool dict float int len list max min object pow range round set sorted str sum tuple zip",
    "math": "acos asin atan atan2 ceil cos cosh degrees erf exp expm1 fabs floor gamma lgamma log log10 log1p log2 pow "
    "radians sin sinh sqrt tan tanh",
    "numpy": "all amax amin angle any arange around array asarray average bool_ choose clip column_stack concatenate "
    "digitize dot fix float32 float64 full_like geomspace heaviside hstack i0 int8 int16 int32 int64 interp isclose "
    "isin linspace logspace max mean median min nan_to_num nanmax nanmean nanmin nansum ones_like percentile piecewise "
    "polyval prod quantile real round searchsorted select sinc stack std sum take transpose var vstack where "
    "zeros_like count_nonzero imag nanmedian nanprod nanstd nanvar ptp vander",
    "numpy.lib.scimath": "arccos arcsin arctanh log log10 log2 logn power sqrt",
    "numpy.linalg": "norm",
    "pandas": "Categorical cut isna isnull notna notnull qcut to_numeric",
    "scipy": "",
    "scipy.special": "comb factorial logsumexp polygamma softplus zeta",
}
_TRANSFORMS = "C I bs cc center cr cs hashed poly scale standardize Diff Helmert Poly Sum Treatment"
_CONTRASTS = "SAS custom diff helmert poly sum treatment"
#: Of columns and constants. pandas' `agg`, `apply`, `transform` and the like would call any method named in text.
_ATTRIBUTES = (
    "T abs add all any astype between cat clip codes contains div endswith eq fillna floordiv ge get gt isin isna "
    "isnull keys le len lower lt map mask max mean median min mod mul ne notna notnull pow quantile ravel replace "
    "reshape round slice split startswith std str strip sub sum to_numpy tolist truediv upper values var where"
)
_SYNTAX = (
    *(ast.BinOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.UnaryOp, ast.boolop, ast.cmpop, ast.operator, ast.unaryop),
    *(ast.Constant, ast.Dict, ast.List, ast.Set, ast.Tuple, ast.Load, ast.Slice, ast.Subscript),
)
_UNKNOWN = object()


def already_imported(module: str, path: list[str]) -> Any:
    """What a stored module and path stand for, as far as that can be told with no import but of listed modules."""
    _allowed()
    return reduce(_member, path, sys.modules.get(module, _UNKNOWN))


def unlisted(codes: Collection[str], aliases: Collection[str], context: dict[str, Any]) -> list[str]:
    """The functions, and any other code, in these factors that are not known to be harmless."""
    from formulaic.transforms import TRANSFORMS

    found = [alias for alias in aliases if not ALIAS.fullmatch(alias)]
    scope = {name: value for name, value in vars(builtins).items() if callable(value)}
    scope |= TRANSFORMS | dict.fromkeys(aliases) | context
    for code in codes:
        try:
            # formulaic rewrites what is between backticks before it parses, so it would see another expression.
            found += [code] if "`" in code else _unlisted(ast.parse(code, mode="eval").body, scope)
        except (SyntaxError, ValueError, RecursionError):
            found.append(code)
    return list(dict.fromkeys(found))


def _unlisted(node: ast.AST, scope: dict[str, Any]) -> Iterator[str]:
    inner = list(ast.iter_child_nodes(node))
    if (value := _named(node, scope)) is not None:
        is_listed = isinstance(value, float) or (callable(value) and id(value) in _allowed())
        if not is_listed or _is_stateful(value):  # which is vetted only where it is called by name
            yield ast.unparse(node)
        return
    if isinstance(node, ast.Call):
        if not isinstance(node.func, ast.Name | ast.Attribute):
            yield ast.unparse(node.func)
        elif _is_stateful(_named(node.func, scope)):
            inner = [*node.args, *node.keywords]
            if '"' in ast.unparse(node):  # formulaic pastes such a call between double quotes, and runs the result
                yield ast.unparse(node)
    elif isinstance(node, ast.Attribute):
        if node.attr not in _ATTRIBUTES.split():
            yield node.attr
    elif isinstance(node, ast.keyword):
        if node.arg is None or node.arg.startswith("_"):
            yield ast.unparse(node)
    elif not isinstance(node, (ast.Name, *_SYNTAX)):
        yield ast.unparse(node)
        return
    for each in inner:
        yield from _unlisted(each, scope)


def _is_stateful(function: Any) -> bool:
    return id(function) in _allowed() and hasattr(function, "__is_stateful_transform__")


def _named(node: ast.AST, scope: dict[str, Any]) -> Any:
    """The module, function or module's constant that a dotted name stands for. None for data, and other expressions."""
    if isinstance(node, ast.Name):
        value = scope.get(node.id, _UNKNOWN)
        return value if value is _UNKNOWN or isinstance(value, ModuleType) or callable(value) else None
    if not isinstance(node, ast.Attribute) or (owner := _named(node.value, scope)) is None:
        return None
    if isinstance(owner, np.ufunc) and node.attr == "reduce":
        return owner
    value = _member(owner, node.attr) if id(owner) in _allowed() else _UNKNOWN
    if value is None:  # np.newaxis
        return 0.0
    return value if isinstance(value, float | ModuleType) or callable(value) else _UNKNOWN


def _member(owner: Any, name: str) -> Any:
    """Unlike getattr, it runs no property and no lazy import."""
    return vars(owner).get(name, _UNKNOWN) if isinstance(owner, ModuleType | type) and name[:1] != "_" else _UNKNOWN


@cache
def _allowed() -> dict[int, Any]:
    """By identity, so that it does not matter under which name a formula has them."""
    from formulaic.transforms import TRANSFORMS

    found = [TRANSFORMS[name] for name in [*_TRANSFORMS.split(), "contr"]]
    found += [getattr(TRANSFORMS["contr"], name) for name in _CONTRASTS.split()]
    for name, functions in _FUNCTIONS.items():
        members = vars(module := importlib.import_module(name))
        found += [module, *(members[each] for each in functions.split() if each in members)]
        found += [each for each in members.values() if isinstance(each, np.ufunc)]
    return {id(each): each for each in found}
