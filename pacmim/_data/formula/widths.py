"""How many columns a formula's terms will have. Factors multiply, so too many are refused before any is built."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..read.limits import check_block, check_size
from .expressions import Expressions
from .parse import unalias


class _Width(NamedTuple):
    size: int  # in levels, or in columns
    is_factor: bool


def check_widths(expressions: Expressions, frame: pd.DataFrame) -> None:
    terms = expressions.terms
    widths = {code: _width(code, frame, expressions) for code in {code for term in terms for code in term}}
    spanned: set[frozenset[str]] = {frozenset()}
    total = 0
    for term in terms:
        name = unalias(":".join(term), expressions.names)
        factors = [code for code in term if widths[code].is_factor and widths[code].size > 1]
        others, count = frozenset(term).difference(factors), 0
        # A term has the contrasts of each set of its factors that no earlier term has.
        for order in range(len(factors), -1, -1):
            for some in combinations(factors, order):
                if (part := others.union(some)) not in spanned:
                    spanned.add(part)
                    count += math.prod(widths[code].size - (code in some) for code in part)
                    if factors:
                        check_block(name, count)
        check_size(len(frame), total := total + count, "the formula's design matrix")


def _width(code: str, frame: pd.DataFrame, expressions: Expressions) -> _Width:
    try:
        value = expressions.value(code, frame)
        kind = getattr(getattr(value, "__formulaic_metadata__", None), "kind", None)
        value = getattr(value, "__wrapped__", value)
        if isinstance(value, dict):
            return _Width(sum(not str(key).startswith("__") for key in value), False)
        if np.ndim(value) != 1:
            return _Width(math.prod(np.shape(value)[1:]), False)
        if (kind is None or kind.value != "categorical") and pd.api.types.is_numeric_dtype(pd.Series(value)):
            return _Width(1, False)
        if kind and (levels := expressions.declared_levels(code, frame)) is not None:
            return _Width(len(levels) if pd.api.types.is_list_like(levels) else levels, True)
        return _Width(len(pd.Categorical(value).categories), True)
    except Exception:  # formulaic will meet the same error, and say in which term
        return _Width(1, False)
