"""What each row carries besides its response, its predictors and its weights."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Column:
    """One value for each row."""

    names: tuple[str, ...]  # of the user's columns; labels may combine several
    values: np.ndarray  # numbers, or whole codes into `levels`; in new rows, NaN or -1 where they are not known
    levels: tuple[Any, ...] = ()
    is_date: bool = False  # the values are then days since 1970

    @property
    def name(self) -> str:
        return ":".join(self.names)

    def take(self, rows: slice | np.ndarray) -> Self:
        return replace(self, values=self.values[rows])

    def without_unused(self) -> Self:
        """Of complete rows: with whole codes, into the levels that occur."""
        if not self.levels:
            return self
        used, codes = np.unique(self.values, return_inverse=True)
        return replace(self, values=codes, levels=tuple(self.levels[int(code)] for code in used))


def _carried(kind: str, *, in_formulas: bool = False, in_new_rows: bool = False) -> dict[str, Any]:
    """`kind` is a key of `_data.read.design.READERS`. `in_formulas` makes a term such as strata(x) give it too."""
    return {"kind": kind, "in_formulas": in_formulas, "in_new_rows": in_new_rows}


@dataclass(frozen=True)
class Design:
    """Each field is the model's argument of that name, which is a column or the name of one."""

    entry: Column | None = field(default=None, metadata=_carried("numbers", in_new_rows=True))
    strata: Column | None = field(default=None, metadata=_carried("labels", in_formulas=True, in_new_rows=True))
    cluster: Column | None = field(default=None, metadata=_carried("labels", in_formulas=True))
    sample_strata: Column | None = field(default=None, metadata=_carried("labels"))
    time: Column | None = field(default=None, metadata=_carried("times"))
    series: Column | None = field(default=None, metadata=_carried("labels"))

    def items(self) -> Iterator[tuple[str, Column]]:
        """The fields that were given."""
        return ((what, column) for what, column in vars(self).items() if column is not None)

    def take(self, rows: slice | np.ndarray) -> Self:
        return replace(self, **{what: column.take(rows) for what, column in self.items()})

    def without_unused(self) -> Self:
        return replace(self, **{what: column.without_unused() for what, column in self.items()})

    def to_payload(self) -> dict[str, Any]:
        return {what: asdict(column) for what, column in self.items()}

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> Self:
        return cls(**{what: Column(**column) for what, column in payload.items() if what != "format"})


FIELDS = {each.name: each.metadata for each in fields(Design)}
NO_DESIGN = Design()
