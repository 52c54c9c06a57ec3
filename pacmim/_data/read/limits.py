"""The sizes of data that are accepted."""

from ..._contract.inputs import MAX_BLOCK

MIN_ROWS = 5
MAX_ROWS = 50_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 2_000_000_000
MAX_LEVELS = 10_000
MAX_BASIS = 256  # columns of one poly() or spline
MAX_IMPUTED_COLUMNS = 2_000
MAX_COPIES = 1_000_000  # that frequencies add of incomplete rows
MAX_SIZE = 1e100  # of a column's largest value, whose least is the inverse


def check_size(rows: int, columns: int, what: str) -> None:
    """Refuse a matrix past the limits, before it is allocated."""
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise ValueError(f"{what} has {count:,} {unit}; the limit is {limit:,}")


def check_block(term: str, columns: int) -> None:
    """Refuse a factor with more columns than can enter an index together."""
    if columns > MAX_BLOCK:
        raise ValueError(f"the term {term!r} has at least {columns} columns; the limit is {MAX_BLOCK}")
