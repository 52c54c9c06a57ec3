"""Which factors are pooled. Such a factor is one column of codes, and its levels have Gaussian effects."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from .._contract.inputs import MAX_BLOCK
from .formula.parse import ALIAS, AS_FACTOR, Terms
from .variables import Variable

#: Whether the model's options let the factor of this name do without a column for each level.
MayPool = Callable[[str], bool]

MISSING = "(missing)"  # the level of a pooled factor's gaps, where others are imputed
_FEW_LEVELS, _FEW_ROWS = 20, 20


def never(_: str) -> bool:
    return False


def suits_pooling(codes: np.ndarray, is_optional: bool) -> bool:
    """If the levels are too many for an index; or, where that is an option, if they are many and most are rare."""
    counts = np.unique(codes[~np.isnan(codes)], return_counts=True)[1]
    return len(counts) > MAX_BLOCK or bool(is_optional and len(counts) > _FEW_LEVELS and np.median(counts) < _FEW_ROWS)


def with_pooled(
    terms: Terms, variables: list[Variable], values: np.ndarray, elsewhere: Collection[str], may_pool: MayPool
) -> list[Variable]:
    """Only a factor that is one term, and has no part `elsewhere` in the model, can be pooled."""
    if not any(variable.levels for variable in variables):
        return variables
    uses = Counter(alias for term in terms.terms for alias in ALIAS.findall(" ".join(term)))
    lone = [match[1] if (match := AS_FACTOR.fullmatch(code)) else code for code, *rest in terms.terms if not rest]
    alone = {terms.names[alias] for alias in lone if uses[alias] == 1}.difference(elsewhere)
    return [
        replace(each, is_pooled=True)
        if each.levels and each.name in alone and suits_pooling(codes, may_pool(each.name))
        else each
        for each, codes in zip(variables, values.T, strict=True)
    ]


def with_gaps_as_levels(variables: list[Variable], values: np.ndarray) -> tuple[list[Variable], np.ndarray]:
    """No model of the other columns could tell so many levels apart."""
    gapped = [j for j, each in enumerate(variables) if each.is_pooled and np.isnan(values[:, j]).any()]
    variables, values = list(variables), values.copy() if gapped else values
    for j in gapped:
        levels = tuple(dict.fromkeys([*variables[j].levels, MISSING]))
        variables[j] = replace(variables[j], levels=levels)
        values[np.isnan(values[:, j]), j] = levels.index(MISSING)
    return variables, values
