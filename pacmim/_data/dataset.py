"""The checked data of one model, and new rows encoded in the same way."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._base.messages import listing
from .._contract.inputs import Grouping, Observations
from .encoder import Encoder
from .new_rows import encode_new, refuse_infinite
from .tables import as_column, as_frame, is_table, require_aligned, require_columns, row_labels, without_r
from .variables import Variable, read_numbers


@dataclass
class Covariates:
    """The predictors of the indices, or the linear covariates."""

    encoder: Encoder
    values: np.ndarray  # (n, variables)

    @cached_property
    def matrix(self) -> np.ndarray:
        return self.encoder.encode(self.values)

    @cached_property
    def range(self) -> tuple[np.ndarray, np.ndarray]:
        """Of each column of the matrix; NaN where it has one."""
        return self.matrix.min(axis=0), self.matrix.max(axis=0)

    def at(self, rows: np.ndarray, settings: Mapping[str, Any]) -> np.ndarray:
        """The matrix of some training rows, with the variables in `settings` at those (coded) values."""
        if not (own := [name for name in settings if name in self.encoder.position]):
            return self.matrix[rows]
        values = self.values[rows]
        for name in own:
            values[:, self.encoder.position[name]] = settings[name]
        return self.encoder.encode(values)


class Rows(NamedTuple):
    """Rows to predict. The arrays hold the complete ones alone."""

    X: np.ndarray
    linear: np.ndarray
    offset: np.ndarray | None = None
    weights: np.ndarray | None = None
    complete: np.ndarray | None = None  # a mask over all the rows that were given, if any is incomplete
    labels: pd.Index | None = None  # of all the rows that were given, if results are to be labelled

    def take(self, rows: slice | np.ndarray) -> "Rows":
        """Some of the complete rows, without labels."""
        offset, weights = (None if array is None else array[rows] for array in (self.offset, self.weights))
        return Rows(self.X[rows], self.linear[rows], offset, weights)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """One entry (or row) of `values` for each row that was given: NaN for the incomplete."""
        if self.complete is None:
            return values
        spread = np.full((len(self.complete), *values.shape[1:]), np.nan)
        spread[self.complete] = values
        return spread

    def wrap(self, values: np.ndarray, columns: Any = None) -> Any:
        """`spread`, as a Series or DataFrame if the rows have labels."""
        values = self.spread(values)
        if self.labels is None:
            return values
        return pd.Series(values, self.labels) if values.ndim == 1 else pd.DataFrame(values, self.labels, columns)


@dataclass
class Dataset:
    """Complete, finite rows."""

    y: np.ndarray
    response: Variable  # with two levels, y is 0 for the first and 1 for the second
    exog: Covariates
    linear: Covariates
    weights: np.ndarray | None = None
    offset: np.ndarray | None = None
    groups: np.ndarray | None = None  # codes into group_labels
    group_labels: tuple[Any, ...] = ()
    labels: pd.Index | None = None
    formula: str | None = None
    dropped: int = 0  # incomplete rows
    named: dict[str, str] = field(default_factory=dict)  # the columns that gave "weights", "offset" or "groups"

    @property
    def X(self) -> np.ndarray:
        return self.exog.matrix

    @property
    def columns(self) -> list[str]:
        return self.exog.encoder.columns

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """Those of the indices, then the other linear ones."""
        return {variable.name: variable for side in (self.exog, self.linear) for variable in side.encoder.variables}

    def observed(self, name: str) -> np.ndarray:
        """One variable's (coded) values."""
        if name not in self.variables:
            raise ValueError(f"{name!r} is not a variable of the model, which has {listing(self.variables, 10)}")
        side = self.linear if name in self.linear.encoder.position else self.exog
        return side.values[:, side.encoder.position[name]]

    def observations(self) -> Observations:
        """What the engine takes."""
        blocks = self.exog.encoder.blocks
        groupings = () if self.groups is None else (Grouping(self.groups, np.ones((len(self.y), 1))),)
        return Observations(self.y, self.X, blocks, self.linear.matrix, self.weights, self.offset, groupings)

    def take(self, rows: np.ndarray) -> "Dataset":
        """Some of the rows, under the same encoders."""
        groups, group_labels = self.groups, self.group_labels
        if groups is not None:
            kept, groups = np.unique(groups[rows], return_inverse=True)
            group_labels = tuple(group_labels[code] for code in kept)
        return replace(
            self,
            y=self.y[rows],
            exog=Covariates(self.exog.encoder, self.exog.values[rows]),
            linear=Covariates(self.linear.encoder, self.linear.values[rows]),
            weights=None if self.weights is None else self.weights[rows],
            offset=None if self.offset is None else self.offset[rows],
            groups=groups,
            group_labels=group_labels,
            labels=None if self.labels is None else self.labels[rows],
        )

    def rows_at(self, rows: np.ndarray, settings: Mapping[str, Any]) -> Rows:
        """Some training rows, with the variables in `settings` at those (coded) values."""
        offset = None if self.offset is None else self.offset[rows]
        return Rows(self.exog.at(rows, settings), self.linear.at(rows, settings), offset)

    def rows(
        self, new: Any = None, linear: Any = None, offset: Any = None, weights: Any = None, *, exog_only: bool = False
    ) -> Rows:
        """Encode new rows; None gives the training rows. With `exog_only`, nothing but X is read."""
        new, linear, offset, weights = map(without_r, (new, linear, offset, weights))
        if new is None:
            if any(argument is not None for argument in (linear, offset, weights)):
                raise ValueError("linear, offset and weights describe new rows, so they need `new`")
            return Rows(self.X, self.linear.matrix, self.offset, self.weights, labels=self.labels)
        if isinstance(new, pd.Series):  # the one variable's column, or one row
            is_row = len(self.exog.encoder.variables) > 1 or self.exog.encoder.variables[0].name in new.index
            new = new.to_frame().T if is_row else new.to_frame(self.exog.encoder.variables[0].name)
        labels = row_labels(new)
        new = as_frame(new, "new") if is_table(new) else new
        X = encode_new(self.exog.encoder, new, "new")
        rows = Rows(X, np.empty((len(X), 0)))
        if not exog_only:
            rows = Rows(
                X,
                self._new_linear(new, linear, len(X), labels),
                self._new_column("offset", new, offset, len(X), labels),
                self._new_column("weights", new, weights, len(X), labels),
            )
        if rows.weights is not None and (rows.weights <= 0).any():
            raise ValueError("weights must be positive")
        complete = ~np.isnan(X.sum(axis=1) + rows.linear.sum(axis=1) + sum(c for c in rows[2:4] if c is not None))
        if not complete.all():
            rows = rows.take(complete)._replace(complete=complete)
        if labels is None and isinstance(new, pd.DataFrame):
            labels = new.index
        return rows._replace(labels=labels)

    def _new_linear(self, new: Any, linear: Any, length: int, labels: pd.Index | None) -> np.ndarray:
        encoder = self.linear.encoder
        if not encoder.columns:
            if linear is not None:
                raise ValueError("linear was given, but the model has no linear covariates")
            return np.empty((length, 0))
        if linear is None:
            if encoder.matching != "names" or not isinstance(new, pd.DataFrame):
                raise ValueError(f"the model has linear covariates ({listing(encoder.columns)}); pass them as linear=")
            return encode_new(encoder, new, "new")
        matrix = encode_new(encoder, linear, "linear")
        require_aligned(matrix if row_labels(linear) is None else linear, length, labels, "linear")
        return matrix

    def _new_column(self, what: str, new: Any, given: Any, length: int, labels: pd.Index | None) -> np.ndarray | None:
        name = given if isinstance(given, str) else self.named.get(what) if given is None else None
        if isinstance(new, pd.DataFrame) and name is not None and (given is not None or name in new.columns):
            require_columns(new, [name], "new")
            given = new[name]
        if given is None:
            if what == "offset" and self.offset is not None:
                column = "" if name is None else f"give new a column {name!r}, or "
                raise ValueError(f"the model has an offset; {column}pass offset= (0 for none)")
            return None
        given = np.full(length, given) if np.ndim(given) == 0 else given
        require_aligned(given, length, labels, what)
        return refuse_infinite(read_numbers(name or what, as_column(given, what))[:, None], [name or what])[:, 0]

    def to_payload(self) -> dict[str, Any]:
        """Plain data, for `pacmim._storage`."""
        sides = {
            name: {"encoder": side.encoder.to_payload(), "values": side.values}
            for name, side in (("exog", self.exog), ("linear", self.linear))
        }
        return (
            {name: getattr(self, name) for name in self.__dataclass_fields__}
            | sides
            | {"response": vars(self.response)}
        )

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> "Dataset":
        sides: dict[str, Any] = {
            name: Covariates(Encoder.from_payload(payload[name]["encoder"]), payload[name]["values"])
            for name in ("exog", "linear")
        }
        sides["response"] = Variable(**payload["response"])
        return cls(**payload | sides)
