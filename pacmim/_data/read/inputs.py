"""A Dataset from arrays, tables or a formula."""

from typing import Any

import numpy as np
import pandas as pd

from ..._base.messages import Message, Term
from ..._contract.design import FIELDS
from ..dataset import Dataset
from ..formula.parse import GroupTerm, Terms
from ..pooling import MayPool, never
from ..variables import Variable, read_groups, read_numbers, read_variable, warn_of_doubtful_labels
from .arguments import Reader, Source, read_array
from .design import read_design
from .grouping import GroupSource
from .response import Response, first_level, name_of
from .tables import as_array, as_frame, is_table, require_aligned, row_labels, subset_rows, without_r
from .training_rows import Inputs, assemble

#: The arguments that are a column or the name of one.
ROLES = ("weights", "freq_weights", "sample_weights", "offset", "groups", "event", *FIELDS)


def from_arrays(
    endog: Any, exog: Any, *, linear: Any = None, missing: str = "raise", may_pool: MayPool = never, **roles: Any
) -> Dataset:
    """Where `exog` is a table, `linear` and the `ROLES` may name columns of it, which then leave the predictors."""
    endog, exog, source = without_r(endog), without_r(exog), None
    labels = row_labels(exog)
    if isinstance(exog, pd.Series):
        exog = exog.to_frame("x1" if exog.name is None else exog.name)
    if is_table(exog):
        reader = Reader(as_frame(exog, "exog"), labels, "exog")
    else:
        source = read_array(exog, "x", "exog")
        reader = Reader(pd.DataFrame(index=pd.RangeIndex(len(source.values))), None, "exog")
    response, linear_source = read_response(reader, endog, roles.get("event")), reader.linear(linear)
    fields, taken = read_roles(reader, roles)
    if source is None:
        taken |= set(_named(linear_source))
        source = reader.source(Terms.of_columns([name for name in reader.frame if name not in taken], chosen=False))
    for own in response.sources:
        name = own.names[0]
        is_there = name in reader.frame.columns and name in source.names
        if is_there and np.array_equal(source.values[:, source.names.index(name)], own.values[:, 0], equal_nan=True):
            raise ValueError(Message(f"the response {name!r} is also a column of ", Term("exog"), "; leave it out"))
    labels = row_labels(endog) if labels is None else labels
    return assemble(Inputs(response, source, linear_source, labels, **fields), missing, may_pool)


def from_formula(
    formula: str,
    data: Any,
    subset: Any = None,
    *,
    linear: Any = None,
    missing: str = "drop",
    may_pool: MayPool = never,
    **roles: Any,
) -> Dataset:
    """Functions and constants in the formula are looked up in the nearest calling scope outside pacmim."""
    frame = as_frame(data := without_r(data), "data")
    reader = Reader(frame, row_labels(data), "data", None if subset is None else subset_rows(frame, subset))
    parts = reader.parser.split(formula)
    if parts.event is not None and roles.get("event") is not None:
        raise ValueError("the formula has Surv(), so event cannot be passed as well")
    if parts.entry is not None and roles.get("entry") is not None:
        raise ValueError("the formula has Surv(start, stop, event), so entry cannot be passed as well")
    left = [*parts.responses, *filter(None, [parts.event, parts.entry])]
    fields, taken = read_roles(reader, roles, parts.groups, parts.design)
    in_response = {name for terms in left for name in terms.names.values()}
    linear_source = reader.linear(linear, in_response | taken)
    terms = reader.parser.terms(parts.right_side, in_response | taken | set(_named(linear_source)))
    response = _with_event(reader, list(map(reader.source, parts.responses)), roles.get("event"))
    if parts.event is not None:
        event, entry = reader.source(parts.event), reader.source(parts.entry) if parts.entry else None
        response = Response(response.columns, event, entry, first_level(frame[event.names[0]], event.variables[0]))
    for own, source in zip(left[: len(left) - bool(parts.entry)], response.sources, strict=False):
        if own.terms[0] in terms.terms or name_of(source) in linear_source.names:
            raise ValueError(f"the response {name_of(source)!r} is also among the predictors; leave it out")
    dataset = assemble(
        Inputs(response, reader.source(terms), linear_source, reader.chosen(frame.index), **fields), missing, may_pool
    )
    dataset.formula = " ".join(formula.split())
    return dataset


def _named(linear: Source) -> list[str]:
    return [] if linear.matching == "position" else linear.names


def read_response(reader: Reader, endog: Any, event: Any, name: str = "y") -> Response:
    """`name` is for a column that has none. An Index carries a name without row labels to compare."""
    columns = [endog]
    if is_table(endog):
        frame = as_frame(endog, "endog")
        columns = [column if row_labels(endog) is not None else pd.Index(column) for _, column in frame.items()]
    elif getattr(endog, "ndim", 2) == 2 and (array := as_array(endog, "endog")).ndim == 2 and array.shape[1] > 1:
        require_aligned(array, len(reader.frame), None, "endog")
        columns = [pd.Index(own, name=f"{name}{j + 1}") for j, own in enumerate(array.T)]
    if not columns:
        raise ValueError("endog has no columns")
    return _with_event(reader, [_one_column(reader, column, "endog", name) for column in columns], event)


def _with_event(reader: Reader, columns: list[Source], given: Any) -> Response:
    if given is None:
        return Response(columns)
    event = _one_column(reader, given, "event", "event")
    return Response(columns, event, None, first_level(reader.column(given, "event"), event.variables[0]))


def _one_column(reader: Reader, given: Any, what: str, name: str) -> Source:
    column = reader.column(given, what, by_name=what != "endog")
    variable, values = read_variable(name := name if column.name is None else str(column.name), column)
    return Source(Terms.of_columns([name]), [variable], values[:, None].copy())


def read_roles(
    reader: Reader,
    roles: dict[str, Any],
    terms: list[GroupTerm] | None = None,
    design_terms: dict[str, tuple[str, ...]] | None = None,
) -> tuple[dict[str, Any], set[str]]:
    """The fields of `Inputs` for the `ROLES` and a formula's special terms, and the columns that they take."""
    roles = dict(roles)
    past, unreached = roles.pop("past", (None, None))
    given = {what: without_r(roles[what]) for what in roles if roles[what] is not None}
    if unknown := roles.keys() - set(ROLES):
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    found = {what: reader.name_of(value, as_labels=what == "groups") for what, value in given.items()}
    named = {what: name for what, name in found.items() if name is not None}
    taken, offset = set(named.values()), None
    if not isinstance(given.get("weights"), str):
        named.pop("weights", None)  # new rows' weights default to 1, unless the fit was told their column
    design = read_design(reader, {what: given.pop(what) for what in FIELDS if what in given}, design_terms or {})
    taken |= {name for names in (design_terms or {}).values() for name in names}
    named = {what: name for what, name in named.items() if what not in ("event", *FIELDS)}
    given.pop("event", None)
    groups = _groups(reader, given.pop("groups", None), terms or [])
    if groups and (terms or isinstance(roles["groups"], str)):
        named["groups"] = groups[0].name
        taken |= {name for each in groups for name in each.factors}
    if "offset" in named:
        values = read_numbers(name := named["offset"], reader.column(given.pop("offset"), "offset"))
        offset = Source(Terms.of_columns([name]), [Variable(name)], values[:, None].copy())
    elif isinstance(code := given.get("offset"), str) and "(" in code and "{" not in code:
        offset = reader.source(reader.parser.terms(reader.parser.right_side(f"{{{code}}}")))
        named["offset"], taken = given.pop("offset"), taken | set(offset.names)
    columns = {what: read_numbers(named.get(what, what), reader.column(value, what)) for what, value in given.items()}
    lags = {"past": past, "unreached": None if unreached is None else reader.chosen(unreached)}
    return {"columns": columns, "offset": offset, "groups": groups, "named": named, "design": design} | lags, taken


def _groups(reader: Reader, given: Any, terms: list[GroupTerm]) -> list[GroupSource]:
    if isinstance(given, str) and "|" in given and given not in reader.frame.columns:
        given, terms = None, terms + reader.parser.group_terms(given)
    read = [([reader.column(name, "groups") for name in factors], slopes) for factors, slopes in terms]
    if given is not None:
        column = reader.column(given, "groups")
        read.append(([column.rename("groups" if column.name is None else str(column.name))], Terms([], {})))
    found = []
    for columns, slopes in read:
        for column in columns:
            warn_of_doubtful_labels(column)
        factors = tuple(str(column.name) for column in columns)
        found.append(GroupSource(factors, *read_groups(columns), reader.source(slopes)))
    return found
