"""The functions of which the own terms are made: the least complex ones, which is a hyperbolic cross."""

from itertools import product
from typing import NamedTuple

import numpy as np

from .._core.model.problem import CURVE, INTERACTION, LINE
from .kernel import CURVE_TERMS, LEAST_CURVED

#: A function's complexity is the product over its variables of their order, their width's root, and 1 + rank / this.
_DOUBLING_RANK = 6
_PRODUCT, _MOST_COMPLEX = 2, 20  # a product's is so many times that; and none is kept above this
_FADING = 0.25  # the share of the complexities, below the limit, over which amplitudes fall to 0

Factor = tuple[int, int]  # a row of `Columns.values`, and 0 for itself or the number of a term of its curve
Function = tuple[Factor, Factor]
_ONE = (-1, 0)


class Variable(NamedTuple):
    block: int
    rank: float
    columns: np.ndarray  # rows of `Columns.values`
    in_kernel: bool


class Term(NamedTuple):
    block: int
    kind: int
    partner: int  # the block of a product's other variable, or -1


def dictionary(points: np.ndarray, variables: list[Variable], spare: int) -> dict[Term, dict[Function, float]]:
    """The terms of the variables that a kernel lacks, in order, with their functions' amplitudes.

    A product is listed with the later of its two. All lines are kept, and `spare` other functions. Those fade toward
    the limit: at a sharp edge, one row of the table could add a function that changes the fit.
    """
    offered: list[tuple[float, Term, Function]] = []
    earlier: list[tuple[float, int, Factor]] = []
    for block, rank, columns, in_kernel in variables:
        distinct, least = len(np.unique(points[columns[0]])), np.sqrt(len(columns)) * (1 + rank / _DOUBLING_RANK)
        is_curved = len(columns) == 1 and distinct >= LEAST_CURVED
        orders = range(1, min(CURVE_TERMS, 2 * distinct - 2) + 1) if is_curved else [0]
        factors = [(cost, (j, k)) for j in columns for k in orders if (cost := least * max(k, 1)) < _MOST_COMPLEX]
        if not in_kernel:
            offered += [(0, Term(block, LINE, -1), ((j, 0), _ONE)) for j in columns]
            offered += [(cost, Term(block, CURVE, -1), (factor, _ONE)) for cost, factor in factors * is_curved]
            for (a, f), (b, partner, g) in product(factors, earlier):
                if (cost := _PRODUCT * a * b) < _MOST_COMPLEX:
                    offered.append((cost, Term(block, INTERACTION, partner), (f, g)))
        earlier += [(cost, block, factor) for cost, factor in factors]
    limit = min([_MOST_COMPLEX, *sorted(cost for cost, term, _ in offered if term.kind != LINE)[spare:]])
    found: dict[Term, dict[Function, float]] = {}
    for cost, term, function in offered:
        if cost < limit:
            found.setdefault(term, {})[function] = min((1 - cost / limit) / _FADING, 1)
    return found
