"""New rows, read by name or by position and encoded as the training rows were."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..._base.messages import Message, Term, listing, warn
from ..covariates import Covariates, Groups
from ..encoder import Encoder
from ..missing.group_level import by_group, from_group
from ..new_levels import NewLevels, notice, with_new_levels
from ..population import Gaps, Population
from ..variables import Variable, plain, read_groups, read_like, read_numbers
from .design import read_new_design
from .tables import (
    as_array,
    as_column,
    as_frame,
    is_numeric,
    is_table,
    own_copy,
    require_aligned,
    require_columns,
    row_labels,
    with_columns,
    without_r,
)

if TYPE_CHECKING:
    from ..dataset import Dataset

Read = Callable[[Variable, pd.Series], np.ndarray]


class NewRows:
    """Reads a table or an array against the data of a fit."""

    def __init__(self, data: "Dataset", new: Any) -> None:
        new, variables = without_r(new), data.exog.encoder.variables
        if isinstance(new, pd.Series):  # the one variable's column, or one row
            is_row = len(variables) != 1 or variables[0].name in new.index
            new = new.to_frame().T if is_row else new.to_frame(variables[0].name)
        self.data, self.given_labels = data, row_labels(new)
        self.frame = as_frame(new, "new") if is_table(new) else None
        self.unreached: np.ndarray | None = None
        if data.past is not None and self.frame is not None:
            self.frame, self.unreached = data.past.for_new_rows(self.frame, data.design)
        self.levels = NewLevels(data.imputation is not None)
        self.sides = [read_side(data.exog.encoder, new if self.frame is None else self.frame, "new", self.levels.read)]
        self.length = len(self.sides[0].values)

    def exog_alone(self) -> Population:
        return self._usable(self._filled(Covariates(Encoder(), np.empty((self.length, 0)))))

    def _filled(self, linear: Covariates) -> Population:
        sides, gaps = [self.sides[0], linear], dict[str, Gaps]()
        if self.data.imputation is not None and sides[0].given is None:
            sides, gaps = self.data.imputation.complete([self._from_groups(side) for side in sides])
        return with_new_levels(Population(sides[0], sides[1], gaps=gaps), self.levels.found)

    def _from_groups(self, side: Covariates) -> Covariates:
        """A variable that describes the groups is taken from the group's other new rows, or else from the fit's."""
        assert self.data.imputation is not None
        filled: dict[str, np.ndarray] = {}
        for name, numbers in self.data.imputation.of_groups.items():
            if name in side.encoder.position and np.isnan(column := side.observed(name)).any():
                for groups in (self.data.groupings[number] for number in numbers):
                    codes = self._codes(groups, must_be_known=False)
                    column = from_group(column, np.where(codes < -1, len(groups.labels) - 2 - codes, codes))
                    fitted = by_group(self.data.observed(name), groups.codes)[np.maximum(codes, -1)]
                    column = np.where(np.isnan(column), fitted, column)
                filled[name] = column
        if not filled:
            return side
        return Covariates(side.encoder, with_columns(side.values, list(side.encoder.position), filled))

    def population(self, linear: Any, offset: Any, weights: Any, own_groups: bool) -> Population:
        self.sides.append(self._linear(without_r(linear)))
        found = self._filled(self.sides[1])
        found.weights = self._column("weights", without_r(weights))
        found.offset, found.offset_term = self._offset(without_r(offset))
        found.groupings = tuple(self._groups(groups, own_groups) for groups in self.data.groupings)
        found.counts = self._column("sample_weights" if self.data.freq_weights is None else "freq_weights", None)
        found.design = read_new_design(self.data.design, self.frame)
        if found.weights is not None and (found.weights < 0).any():
            raise ValueError("weights must be positive")
        return self._usable(found, own_groups)

    def _usable(self, found: Population, own_groups: bool = False) -> Population:
        """Without the rows that lack a value, or where a term is undefined."""
        if self.levels.found:
            warn(notice({name: own.labels for name, own in self.levels.found.items()}))
        sides = [found.exog, found.linear, *(groups.slopes for groups in found.groupings)]
        total = sum((_matrix(side).sum(axis=1) for side in sides), np.zeros(self.length))
        complete = ~np.isnan(total + sum(column for column in (found.offset, found.weights) if column is not None))
        if self.unreached is not None:  # a past that is not there is never imputed
            complete &= ~self.unreached
        for groups in found.groupings if own_groups else ():
            complete &= groups.codes >= 0
        if self.frame is not None:
            found.others, found.labels = self.frame, self.frame.index
        if complete.all():
            return found
        columns: dict[str, Any] = {name: getattr(found, name) for name in ("offset", "weights", "counts")}
        return replace(
            found,
            exog=found.exog.take(complete),
            linear=found.linear.take(complete),
            offset_term=found.offset_term and found.offset_term.take(complete),
            groupings=tuple(groups.take(complete) for groups in found.groupings),
            gaps={name: own.take(np.flatnonzero(complete)) for name, own in found.gaps.items()},
            complete=complete,
            design=found.design.take(complete),
            **{name: column[complete] for name, column in columns.items() if column is not None},
        )

    def _linear(self, linear: Any) -> Covariates:
        encoder = self.data.linear.encoder
        if not encoder.columns:
            if linear is not None:
                raise ValueError("linear was given, but the model has no linear covariates")
            return Covariates(encoder, np.empty((self.length, 0)))
        if linear is None:
            if encoder.matching in ("position", "apart") or self.frame is None:
                columns = listing(encoder.columns)
                raise ValueError(
                    Message(f"the model has linear covariates ({columns}); pass them as ", Term("linear="))
                )
            return read_side(encoder, self.frame, "new", self.levels.read)
        side = read_side(encoder, linear, "linear", self.levels.read)
        require_aligned(side.values if row_labels(linear) is None else linear, self.length, self.given_labels, "linear")
        return side

    def _column(self, what: str, given: Any) -> np.ndarray | None:
        name = given if isinstance(given, str) else self.data.named.get(what) if given is None else None
        if self.frame is not None and name is not None and (given is not None or name in self.frame.columns):
            require_columns(self.frame, [name], "new")
            given = self.frame[name]
        if given is None:
            return None
        given = np.full(self.length, given) if np.ndim(given) == 0 else given
        require_aligned(given, self.length, self.given_labels, what)
        values = own_copy(read_numbers(name or what, as_column(given, what)))
        return refuse_infinite(values[:, None], [name or what])[:, 0]

    def _offset(self, given: Any) -> tuple[np.ndarray | None, Covariates | None]:
        term, name = self.data.offset_term, self.data.named.get("offset")
        if term is not None and given is None:
            if (side := self._by_variable(term.encoder)) is not None:
                return _matrix(side).sum(axis=1), side
            name = self._absent(term.encoder)[0]
        if (offset := self._column("offset", given)) is None and self.data.offset is not None:
            column = "" if name is None else Message("give ", Term("new"), f" a column {name!r}, or ")
            raise ValueError(Message("the model has an offset; ", column, "pass ", Term("offset="), " (0 for none)"))
        return offset, None

    def _groups(self, groups: Groups, own: bool) -> Groups:
        encoder = groups.slopes.encoder
        if (slopes := self._by_variable(encoder, self.levels.read_slope)) is None:
            absent = listing(self._absent(encoder))
            raise ValueError(Message(Term("new"), f" has no column {absent}, whose slope varies with {groups.name!r}"))
        return replace(groups, codes=self._codes(groups, own), slopes=slopes)

    def _codes(self, groups: Groups, must_be_known: bool) -> np.ndarray:
        conditional, factors = Term("re_form='conditional'", "re.form = NULL"), list(groups.factors or [groups.name])
        if self.frame is None or not all(name in self.frame.columns for name in factors):
            if must_be_known:
                raise ValueError(Message(conditional, " needs a column ", listing(factors), " in ", Term("new")))
            return np.full(self.length, -1)
        require_columns(self.frame, factors, "new")
        codes, labels = read_groups([self.frame[name] for name in factors])
        known = {plain(label): code for code, label in enumerate(groups.labels)}
        unseen = [label for label in labels if label not in known]
        if unseen and must_be_known:
            cause = f"the fit did not meet the level {listing(unseen)} of {groups.name!r}, so "
            raise ValueError(Message(cause, conditional, " has no effect for it; ask for 'typical' or 'marginal'"))
        known |= {label: -2 - number for number, label in enumerate(unseen)}
        return np.array([*(known[label] for label in labels), -1])[np.nan_to_num(codes, nan=-1).astype(int)]

    def _absent(self, encoder: Encoder) -> list[str]:
        given = set() if self.frame is None else set(self.frame.columns)
        if encoder.matching == "encoded":
            return [name for name in encoder.columns if name not in given]
        given.update(*(side.encoder.position for side in self.sides))
        return [name for name in encoder.position if name not in given]

    def _by_variable(self, encoder: Encoder, read: Read = read_like) -> Covariates | None:
        """From the table, or from the predictors where they came without names; None if a variable is in neither."""
        if self._absent(encoder):
            return None
        if encoder.matching == "encoded":
            return read_side(encoder, self.frame, "new")
        values = np.empty((self.length, len(encoder.variables)))
        for j, variable in enumerate(encoder.variables):
            if self.frame is not None and variable.name in self.frame.columns:
                values[:, j] = _read(self.frame, [variable], "names", "new", read)[:, 0]
            else:
                side = next(side for side in self.sides if variable.name in side.encoder.position)
                values[:, j] = side.observed(variable.name)
                if unmet := self.levels.found.get(variable.name):
                    values[:, j] = read(variable, unmet.column)
        refuse_infinite(values, list(encoder.position))
        return Covariates(encoder, values)


def _matrix(side: Covariates) -> np.ndarray:
    return refuse_infinite(side.matrix, side.encoder.columns)


def read_side(encoder: Encoder, new: Any, what: str, read: Read = read_like) -> Covariates:
    """With NaN where a value is missing."""
    if encoder.matching != "encoded":
        values = _read(new, encoder.variables, encoder.matching, what, read)
        return Covariates(encoder, refuse_infinite(values, list(encoder.position)))
    matrix = encoder.with_cycles(_read(new, [Variable(name) for name in encoder.given_columns], "names", what))
    return Covariates(encoder, np.full((len(matrix), len(encoder.variables)), np.nan), matrix)


def _read(new: Any, variables: list[Variable], matching: str, what: str, read: Read = read_like) -> np.ndarray:
    if not is_table(new):
        return _by_position(new, variables, what, read)
    frame, names = as_frame(new, what), [variable.name for variable in variables]
    if matching == "position" and not frame.columns.isin(names).any():
        values = _by_position(frame.to_numpy(), variables, what, read)
        if what == "new" and not all(name.isdigit() for name in frame.columns):
            warn(f"the fit had no column names, so the columns {listing(frame.columns)} were taken by position")
        return values
    require_columns(frame, names, what)
    frame = frame[names]
    if is_numeric(frame) and _are_numbers(variables):
        return own_copy(frame.to_numpy(dtype=float))
    return _read_columns([column for _, column in frame.items()], variables, len(frame), read)


def _are_numbers(variables: list[Variable]) -> bool:
    return not any(variable.levels or variable.kind == "date" for variable in variables)


def _by_position(new: Any, variables: list[Variable], what: str, read: Read) -> np.ndarray:
    array = as_array(new, what)
    if array.ndim == 1:
        array = array[:, None] if len(variables) == 1 else array[None, :]
    if array.ndim != 2 or array.shape[1] != len(variables):
        names = listing(variable.name for variable in variables)
        raise ValueError(f"{what} must have {len(variables)} columns ({names}), but has shape {array.shape}")
    if array.dtype.kind in "biuf" and _are_numbers(variables):
        return own_copy(array)
    return _read_columns([pd.Series(column) for column in array.T], variables, len(array), read)


def _read_columns(columns: list[pd.Series], variables: list[Variable], length: int, read: Read) -> np.ndarray:
    values = np.empty((length, len(variables)), order="F")
    for j, (variable, column) in enumerate(zip(variables, columns, strict=True)):
        values[:, j] = read(variable, column)
    return values


def refuse_infinite(matrix: np.ndarray, names: list[str]) -> np.ndarray:
    if infinite := infinite_columns(matrix, names):
        raise ValueError(f"column {listing(infinite)} has infinite values")
    return matrix


def infinite_columns(matrix: np.ndarray, names: list[str]) -> list[str]:
    """Found without a temporary of the matrix's size."""
    largest = np.fmax(np.fmax.reduce(matrix, axis=0, initial=0), -np.fmin.reduce(matrix, axis=0, initial=0))
    return [names[j] for j in np.flatnonzero(np.isinf(largest))]
