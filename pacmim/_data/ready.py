"""A design matrix that another language has built, with enough about its terms to report effects by term."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from .build import from_arrays
from .checks import check_blocks
from .covariates import Covariates
from .dataset import Dataset
from .encoder import Encoder
from .variables import Variable, drop_unused_levels, read_labels


@dataclass(frozen=True)
class ReadyMatrix:
    """Complete rows, without an intercept.

    `values` holds, by term, the one variable that the term is a function of, as a named Series: a factor, or the x
    of poly(x, 2). Effects move that variable in every term that has it. Each column of any other term counts as a
    variable, except that a column "a:b" that is the product of columns "a" and "b" moves with them.
    """

    matrix: np.ndarray
    columns: Sequence[str]
    terms: Sequence[str]  # of each column; a term's columns are adjacent
    factors: Collection[str] = ()  # terms whose columns enter an index together
    values: Mapping[str, pd.Series] = field(default_factory=dict)


def from_ready(
    y: Any,
    exog: ReadyMatrix,
    linear: ReadyMatrix | None = None,
    *,
    weights: Any = None,
    offset: Any = None,
    groups: Any = None,
    response: str = "y",
    formula: str | None = None,
    labels: Sequence[Any] | None = None,
    dropped: int = 0,
) -> Dataset:
    """New rows for this dataset are design matrices too, with the same columns, and NaN in incomplete rows."""
    dataset = from_arrays(
        pd.Series(y, name=response),
        _frame(exog),
        linear=None if linear is None else _frame(linear),
        weights=weights,
        offset=offset,
        groups=groups,
    )
    dataset.exog = _by_term(exog, dataset.X)
    if linear is not None:
        dataset.linear = _by_term(linear, dataset.linear.matrix)
    dataset.formula, dataset.dropped, dataset.labels = formula, dropped, None if labels is None else pd.Index(labels)
    check_blocks(dataset.exog.encoder)
    return replace(dataset)  # without what was cached from the plain columns


def _frame(ready: ReadyMatrix) -> pd.DataFrame:
    return pd.DataFrame(ready.matrix, columns=list(ready.columns), copy=False)


def _by_term(ready: ReadyMatrix, matrix: np.ndarray) -> Covariates:
    encoder, values = Encoder(matching="encoded"), list[np.ndarray]()
    position = {name: j for j, name in enumerate(ready.columns)}
    products, known = [], dict[str, int]()

    def new_variable(variable: Variable, column: np.ndarray) -> tuple[int]:
        if variable.name not in known:
            known[variable.name] = len(values)
            encoder.variables.append(variable)
            values.append(column)
        elif not np.array_equal(values[known[variable.name]], column):
            raise ValueError(f"the model has two different columns named {variable.name!r}; rename one")
        return (known[variable.name],)

    for name, members in groupby(range(len(ready.columns)), ready.terms.__getitem__):
        span = list(members)
        columns, is_factor = [ready.columns[j] for j in span], name in ready.factors
        parents = tuple(_parents(j, ready.columns[j], position, matrix) for j in span)
        if all(parents) and name not in ready.values:
            products.append(len(encoder.terms))
            encoder.add(name, columns, (), "product", is_factor=is_factor, parents=parents)
        elif tabulated := name in ready.values and _tabulate(ready.values[name], matrix[:, span]):
            variable, column, grid, table = tabulated
            encoder.add(
                name, columns, new_variable(variable, column), "table", is_factor=is_factor, grid=grid, table=table
            )
        else:
            for j in span:
                encoder.add(name, [ready.columns[j]], new_variable(Variable(ready.columns[j]), matrix[:, j]), "copy")
    for k in products:
        used = {j for parents in encoder.terms[k].parents for j in parents}
        sources = {
            v for term in encoder.terms if used.intersection(range(term.start, term.stop)) for v in term.variables
        }
        encoder.terms[k] = encoder.terms[k]._replace(variables=tuple(sorted(sources)))
    plain = all(term.rule == "copy" for term in encoder.terms)
    return Covariates(encoder, matrix if plain else np.column_stack(values))


def _parents(j: int, name: str, position: dict[str, int], matrix: np.ndarray) -> tuple[int, ...]:
    parts = name.split(":")
    if len(parts) < 2 or not all(part in position for part in parts):
        return ()
    parents = tuple(position[part] for part in parts)
    return parents if np.allclose(matrix[:, parents].prod(axis=1), matrix[:, j], rtol=1e-12, atol=0) else ()


def _tabulate(given: pd.Series, block: np.ndarray) -> tuple[Variable, np.ndarray, np.ndarray, np.ndarray] | None:
    """A term as a table over one variable: that variable, its values, its distinct values and the columns at each."""
    if isinstance(given.dtype, pd.CategoricalDtype):
        codes, levels = read_labels(given)
        variable, values = drop_unused_levels(Variable(str(given.name), "factor", levels), codes)
    else:
        variable, values = Variable(str(given.name)), given.to_numpy()
    grid, first, inverse = np.unique(values.astype(float), return_index=True, return_inverse=True)
    if not np.allclose(block[first][inverse], block, rtol=1e-9, atol=1e-9 * np.abs(block).max()):
        return None
    return variable, values.astype(float), grid, block[first]
