"""A model's table with its lags in place of the columns that they are of."""

import re
from typing import Any

import pandas as pd

from ..._base.messages import listing
from ..blocks import listed
from ..formula.time_terms import without_calls
from ..lags import Lags, Past
from .arguments import Reader
from .design import read_design
from .tables import as_frame, is_table, row_labels, without_r


def with_lags(table: Any, blocks: Any, roles: dict[str, Any], what: str) -> tuple[Any, list[Any], dict[str, Any]]:
    """The table, the other blocks, and the roles. These gain the `Past`, and the rows that it does not reach."""
    lags = [block for block in listed(blocks) if isinstance(block, Lags)]
    if not lags:
        return table, blocks, roles
    if len(longest := {each.column: each.max_lag for each in lags}) < len(lags):
        raise ValueError(f"a column's lags are declared twice, among {listing(each.column for each in lags)}")
    if not is_table(table := without_r(table)):
        raise ValueError(f"lags name a column, so {what} must be a table")
    reader = Reader(as_frame(table, what), row_labels(table), what)
    given = {name: without_r(roles[name]) for name in ("time", "series") if roles.get(name) is not None}
    past = Past.of(longest, design := read_design(reader, given, {}))
    lagged, unreached = past.for_training(reader.frame, design, what)
    table = pd.concat([reader.frame.drop(columns=list(longest)), lagged], axis=1)
    return table, [block for block in listed(blocks) if block not in lags], roles | {"past": (past, unreached)}


def without_lags(formula: str, blocks: Any) -> tuple[str, list[Any]]:
    """The formula with a term for each lag, and the blocks with those that it declares."""
    plain, found = without_calls(formula, "lags", lambda name, most: Lags(name, most).columns)
    blocks = [*(Lags(*each) for each in found.items()), *listed(blocks)]
    for block in (each for each in blocks if isinstance(each, Lags)):
        own = re.compile(rf"`{re.escape(block.column)}`|(?<![\w.`'\"]){re.escape(block.column)}(?![\w.\[('\"`])")
        left, _, right = plain.partition("~")
        if own.search(left):
            raise ValueError(f"the response cannot have lags: the noise of {block.column!r} is serially correlated")
        if block.column not in found:  # as `blocks` names it, its plain term stands for its lags
            plain = left + "~" + own.sub(" + ".join(f"`{name}`" for name in block.columns), right)
        elif own.search(right):
            raise ValueError(f"{block.column!r} has lags, which include its present value; leave out its other term")
    return plain, blocks
