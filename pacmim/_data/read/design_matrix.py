"""A design matrix that another language has built, with enough about its terms to report effects by term."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from ..._base.messages import listing
from ..._contract.design import FIELDS
from ..dataset import Dataset
from ..encoder import Encoder
from ..formula.parse import Terms
from ..variables import Variable, drop_unused_levels, read_labels
from .arguments import Reader, Source
from .grouping import GroupSource
from .inputs import read_response, read_roles
from .limits import check_size
from .new_rows import refuse_infinite
from .tables import as_column, as_frame
from .training_rows import Inputs, assemble


@dataclass(frozen=True)
class ReadyMatrix:
    """Columns without an intercept, with NaN where a variable is missing.

    `values` holds, by term, the one variable that the term is a function of, as a named Series: a factor, or the x
    of poly(x, 2). Effects move that variable in every term that has it. Each column of any other term counts as a
    variable, except that a column "a:b" that is the product of columns "a" and "b" moves with them.
    """

    matrix: np.ndarray
    columns: Sequence[str]
    terms: Sequence[str]  # of each column; a term's columns are adjacent
    factors: Collection[str] = ()  # terms whose columns enter an index together
    values: Mapping[str, pd.Series] = field(default_factory=dict)
    dates: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by column, a Variable's `per_day` and `zone`
    pooled: Collection[str] = ()  # the terms of factors whose one column holds their codes


def from_ready(
    y: Any,
    exog: ReadyMatrix,
    linear: ReadyMatrix | None = None,
    *,
    table: pd.DataFrame | None = None,
    response: str = "y",
    formula: str | None = None,
    labels: Sequence[Any] | None = None,
    dropped: int = 0,
    dropped_by: Mapping[str, int] | None = None,
    named: Mapping[str, str] | None = None,
    missing: str = "raise",
    keep: Any = None,
    slopes: Mapping[str, pd.Series] | None = None,
    **roles: Any,
) -> Dataset:
    """New rows for this dataset are design matrices too, with the same columns, and NaN in incomplete rows.

    The `ROLES` are arrays, or text that names columns of `table`. An offset may also be a ReadyMatrix, whose columns
    sum to it. `slopes` holds, as `ReadyMatrix.values` does, what the random slopes in `table` are functions of.
    """
    frame = pd.DataFrame(index=pd.RangeIndex(len(exog.matrix))) if table is None else as_frame(table, "data")
    reader, named = Reader(frame, None, "data"), dict(named or {})
    offset = roles.pop("offset") if isinstance(roles.get("offset"), ReadyMatrix) else None
    for what in named.keys() & roles.keys():
        if roles[what] is not None and not isinstance(roles[what], str):
            roles[what] = as_column(roles[what], what).rename(named[what])
    fields = read_roles(reader, roles)[0]
    named = {what: name for what, name in named.items() if what not in ("event", *FIELDS)}
    fields["named"] = named | fields["named"]
    fields["groups"] = [_following(groups, slopes or {}) for groups in fields["groups"]]
    if offset is not None:
        fields["offset"] = _source(offset, "encoded" if offset.values else "names")
    sides = (
        _source(exog, "encoded", chosen=False),
        reader.linear(None) if linear is None else _source(linear, "encoded"),
    )
    index = None if labels is None else pd.Index(labels)
    dataset = assemble(Inputs(read_response(reader, y, roles.get("event"), response), *sides, index, **fields), missing)
    dataset.formula, dataset.dropped = formula, dataset.dropped + dropped
    dataset.dropped_by = dict(dropped_by or {}) | dataset.dropped_by
    return dataset if keep is None else dataset.keeping(keep)


def _following(groups: GroupSource, values: Mapping[str, pd.Series]) -> GroupSource:
    """So that moving x moves the slope scale(x)."""
    given = groups.slopes
    are_plain = given.terms.terms == [(alias,) for alias in given.terms.names]
    if values.keys().isdisjoint(given.names) or not are_plain or any(each.levels for each in given.variables):
        return groups
    source = _source(ReadyMatrix(given.values, given.names, given.names, values=values), "encoded")
    source.terms.has_intercept = given.terms.has_intercept
    return replace(groups, slopes=source)


def _source(ready: ReadyMatrix, matching: str, chosen: bool = True) -> Source:
    matrix = np.asarray(ready.matrix, dtype=float)
    check_size(len(matrix), len(ready.columns), "the design matrix")
    if repeated := [name for name, count in Counter(ready.columns).items() if count > 1]:
        raise ValueError(f"the model has more than one column named {listing(repeated)}")
    encoder, values = _by_term(ready, refuse_infinite(matrix, list(ready.columns)))
    for name, clock in ready.dates.items():
        encoder.variables[encoder.position[name]] = Variable(name, "date", **clock)
    return Source(Terms.of_columns(encoder.position, chosen), encoder.variables, values, matching, encoder)


def _by_term(ready: ReadyMatrix, matrix: np.ndarray) -> tuple[Encoder, np.ndarray]:
    encoder, values = Encoder(), list[np.ndarray]()
    position = {name: j for j, name in enumerate(ready.columns)}
    products, known = [], dict[str, int]()

    def new_variable(variable: Variable, column: np.ndarray) -> tuple[int]:
        if variable.name not in known:
            known[variable.name] = len(values)
            encoder.variables.append(variable)
            values.append(column)
        elif not np.array_equal(values[known[variable.name]], column, equal_nan=True):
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
            own = new_variable(replace(variable, is_pooled=name in ready.pooled), column)
            if name in ready.pooled:
                encoder.add(name, columns, own, "codes", is_factor=True)
            else:
                encoder.add(name, columns, own, "table", is_factor=is_factor, grid=grid, table=table)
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
    return encoder, matrix if plain else np.column_stack(values)


def _parents(j: int, name: str, position: dict[str, int], matrix: np.ndarray) -> tuple[int, ...]:
    parts = name.split(":")
    if len(parts) < 2 or not all(part in position for part in parts):
        return ()
    parents = tuple(position[part] for part in parts)
    return (
        parents
        if np.allclose(matrix[:, parents].prod(axis=1), matrix[:, j], rtol=1e-12, atol=0, equal_nan=True)
        else ()
    )


def _tabulate(given: pd.Series, block: np.ndarray) -> tuple[Variable, np.ndarray, np.ndarray, np.ndarray] | None:
    """A term as a table over one variable: that variable, its values, its distinct values and the columns at each."""
    known = given.notna().to_numpy() & ~np.isnan(block).any(axis=1)
    if isinstance(given.dtype, pd.CategoricalDtype):
        values, levels = read_labels(given)
        known &= ~np.isnan(values)
        factor = Variable(str(given.name), "factor", levels, bool(given.dtype.ordered))
        variable, values[known] = drop_unused_levels(factor, values[known])
    else:
        variable, values = Variable(str(given.name)), given.to_numpy(dtype=float, na_value=np.nan)
    if not known.any() or (~known & ~np.isnan(values)).any():
        return None
    grid, first, inverse = np.unique(values[known], return_index=True, return_inverse=True)
    block = block[known]
    if not np.allclose(block[first][inverse], block, rtol=1e-9, atol=1e-9 * np.abs(block).max()):
        return None
    return variable, values, grid, block[first]
