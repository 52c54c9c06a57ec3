"""From variables (one float64 column each) to the columns of a design matrix."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .dates import Cycle
from .formula.expressions import Evaluated, Expressions
from .formula.parse import ALIAS, Terms, unalias
from .formula.widths import check_widths
from .read.limits import check_size
from .variables import Variable


class Term(NamedTuple):
    """Adjacent columns of the design matrix, and how they are made."""

    name: str
    start: int
    stop: int
    variables: tuple[int, ...]  # positions among the encoder's variables
    rule: str  # "copy", "codes", "table", "product", "cycle" or "expression"
    is_factor: bool = False
    grid: np.ndarray | None = None  # for "table": the variable's values, rising, and the columns at each
    table: np.ndarray | None = None
    parents: tuple[tuple[int, ...], ...] = ()  # for "product": the columns that multiply to each column
    cycle: tuple[Any, ...] = ()  # for "cycle": the fields of a `Cycle`


@dataclass
class Encoder:
    variables: list[Variable] = field(default_factory=list)
    terms: list[Term] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    expressions: Expressions | None = None
    #: How new rows arrive: "names" (a table; an array will do if no formula ran), "position" (the fit had no names),
    #: "apart" (by name, but never from the predictors' table, whose column of that name differs), or
    #: "encoded" (the design matrix itself).
    matching: str = "names"
    declared: dict[str, list[str]] = field(default_factory=dict)  # the variables of each of the user's blocks

    @classmethod
    def of_numbers(cls, names: list[str]) -> "Encoder":
        """The encoder that changes nothing."""
        terms = [Term(name, j, j + 1, (j,), "copy") for j, name in enumerate(names)]
        return cls([Variable(name) for name in names], terms, list(names))

    @classmethod
    def learn(cls, source: Terms, variables: list[Variable], values: np.ndarray) -> "Encoder":
        """The encoder of a formula's terms. `variables` and `values` are in the order of `source.names`."""
        if source.terms == [(alias,) for alias in source.names] and not any(each.levels for each in variables):
            return replace(cls.of_numbers(list(source.names.values())), variables=variables)
        encoder = cls(variables)
        position = {alias: j for j, alias in enumerate(source.names)}
        uses = [list(dict.fromkeys(ALIAS.findall(" ".join(term)))) for term in source.terms]
        counts = Counter(alias for aliases in uses for alias in aliases)
        # A lone column needs no formulaic, unless another term shares it: the coding of each then depends on both.
        dates = {alias for alias, j in position.items() if variables[j].kind == "date"}
        coded = [term for term in source.terms if len(term) > 1 or (counts[term[0]] != 1 and term[0] not in dates)]
        coded = [term for term in coded if not any(variables[position[a]].is_pooled for a in ALIAS.findall(term[0]))]
        for alias in dates.intersection(factor for term in coded for factor in term):
            raise ValueError(f"the date {source.names[alias]!r} cannot be multiplied; the link finds interactions")
        evaluated: dict[tuple[str, ...], Evaluated] = {}
        if coded:
            used = set(ALIAS.findall(" ".join(factor for term in coded for factor in term)))
            names = {alias: name for alias, name in source.names.items() if alias in used}
            encoder.expressions = Expressions(coded, names, source.context)
            check_widths(encoder.expressions, frame := encoder._frame(values))
            evaluated = dict(zip(coded, encoder.expressions.learn(frame), strict=True))
        for term, aliases in zip(source.terms, uses, strict=True):
            name, members = unalias(":".join(term), source.names), tuple(position[alias] for alias in aliases)
            if term in evaluated:
                encoder.add(name, evaluated[term].columns, members, "expression", is_factor=evaluated[term].is_factor)
            elif variables[members[0]].is_pooled:
                encoder.add(name, [name], members, "codes", is_factor=True)
            elif levels := variables[members[0]].levels:
                baseline = min(1, len(levels) - 1)  # a factor with one level keeps a column, which is constant
                grid, table = np.arange(len(levels), dtype=float), np.eye(len(levels))[:, baseline:]
                columns = [f"{name}[T.{level}]" for level in levels[baseline:]]
                encoder.add(name, columns, members, "table", is_factor=True, grid=grid, table=table)
            else:
                encoder.add(name, [name], members, "copy")
        return encoder

    def add(self, name: str, columns: list[str], variables: tuple[int, ...], rule: str, **details: Any) -> None:
        """Append a term."""
        self.terms.append(Term(name, len(self.columns), len(self.columns) + len(columns), variables, rule, **details))
        self.columns.extend(columns)

    def encode(self, values: np.ndarray) -> np.ndarray:
        """The design matrix: `values` itself where no term changes anything. A missing value gives NaN."""
        if self.is_identity:
            return values
        check_size(len(values), len(self.columns), "the design matrix")
        matrix = np.empty((len(values), len(self.columns)))
        targets, sources = self._copies
        for first in range(0, len(values), 4096):
            matrix[first : first + 4096, targets] = values[first : first + 4096, sources]
        if self.expressions and len(values):
            computed = [j for term in self.terms if term.rule == "expression" for j in range(term.start, term.stop)]
            used = [self.position[name] for name in self.expressions.names.values()]
            if (known := ~np.isnan(values[:, used]).any(axis=1)).all():
                matrix[:, computed] = self.expressions.evaluate(self._frame(values))
            else:
                matrix[:, computed] = np.nan
                if known.any():
                    matrix[np.ix_(known, np.array(computed))] = self.expressions.evaluate(self._frame(values[known]))
        for term in self.terms:
            if term.table is not None and term.grid is not None:
                for j, column in enumerate(term.table.T, term.start):
                    matrix[:, j] = np.interp(values[:, term.variables[0]], term.grid, column)
                matrix[np.isnan(values[:, term.variables[0]]), term.start : term.stop] = np.nan
            if term.cycle:
                matrix[:, term.start : term.stop] = self._cycle(term, values[:, term.variables[0]])
        for term in self.terms:
            for j, parents in enumerate(term.parents, term.start):
                matrix[:, j] = matrix[:, parents].prod(axis=1)
        return matrix

    def _cycle(self, term: Term, values: np.ndarray) -> np.ndarray:
        return Cycle(*term.cycle).columns(self.variables[term.variables[0]].days(values))

    @cached_property
    def given_columns(self) -> list[str]:
        """Those of a design matrix that another language makes, in which a variable stands for its cycles."""
        names = (
            [self.variables[t.variables[0]].name] if t.cycle else self.columns[t.start : t.stop] for t in self.terms
        )
        return list(dict.fromkeys(name for own in names for name in own))

    def with_cycles(self, given: np.ndarray) -> np.ndarray:
        """The design matrix, from `given_columns`."""
        if not any(term.cycle for term in self.terms):
            return given
        by_name = dict(zip(self.given_columns, given.T, strict=True))
        parts = [
            self._cycle(term, by_name[self.variables[term.variables[0]].name])
            if term.cycle
            else np.column_stack([by_name[name] for name in self.columns[term.start : term.stop]])
            for term in self.terms
        ]
        return np.hstack(parts)

    @cached_property
    def position(self) -> dict[str, int]:
        """Of each variable, by name."""
        return {variable.name: j for j, variable in enumerate(self.variables)}

    @cached_property
    def columns_of_variable(self) -> dict[str, list[int]]:
        """The columns that change with each variable."""
        columns: dict[str, list[int]] = {variable.name: [] for variable in self.variables}
        for term in self.terms:
            for j in term.variables:
                columns[self.variables[j].name].extend(range(term.start, term.stop))
        return columns

    @cached_property
    def columns_of_term(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for term in self.terms:
            columns.setdefault(term.name, []).extend(range(term.start, term.stop))
        return columns

    def columns_made_of(self, name: str) -> list[int]:
        """Those that are a function of this variable alone."""
        own = (term for term in self.terms if term.variables == (self.position.get(name),))
        return [j for term in own for j in range(term.start, term.stop)]

    def find_columns(self, names: Any, what: str) -> list[int]:
        """The columns that one name, or several, stand for: those of terms, of variables or of columns."""
        found: set[int] = set()
        for name in map(str, [names] if isinstance(names, str) or not np.iterable(names) else names):
            if name in self.columns_of_term or name in self.position:
                found.update(self.columns_of_term.get(name) or self.columns_of_variable[name])
            elif name in self.columns:
                found.add(self.columns.index(name))
            else:
                raise ValueError(f"{what} names {name!r}, which is not a column or term of the predictors")
        return sorted(found)

    @property
    def blocks(self) -> np.ndarray:
        """A number for each column, rising from 0, which a factor's columns share."""
        opens_block = np.ones(len(self.columns), dtype=bool)
        for term in self.terms:
            if term.is_factor:
                opens_block[term.start + 1 : term.stop] = False
        return np.cumsum(opens_block) - 1

    @property
    def pooled(self) -> dict[str, int]:
        """The column of each pooled factor."""
        return {self.variables[term.variables[0]].name: term.start for term in self.terms if term.rule == "codes"}

    @cached_property
    def is_identity(self) -> bool:
        return all(term.rule == "copy" and term.variables == (j,) for j, term in enumerate(self.terms))

    @cached_property
    def _copies(self) -> tuple[np.ndarray, np.ndarray]:
        copied = (term for term in self.terms if term.rule in ("copy", "codes"))
        pairs = np.array([(term.start, term.variables[0]) for term in copied], dtype=int)
        return pairs.reshape(-1, 2)[:, 0], pairs.reshape(-1, 2)[:, 1]

    def _frame(self, values: np.ndarray) -> pd.DataFrame:
        assert self.expressions is not None
        positions = {alias: self.position[name] for alias, name in self.expressions.names.items()}
        return pd.DataFrame({alias: self.variables[j].decode(values[:, j]) for alias, j in positions.items()})

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Pickled models of format 1 hold an Encoder itself."""
        vars(self).update({"declared": {}} | state)

    def to_payload(self) -> dict[str, Any]:
        return {
            "variables": [vars(variable) for variable in self.variables],
            "terms": [term._asdict() for term in self.terms],
            "columns": self.columns,
            "expressions": self.expressions and self.expressions.to_payload(),
            "matching": self.matching,
            "declared": list(self.declared.items()),
        }

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> "Encoder":
        return cls(
            [Variable(**variable) for variable in payload["variables"]],
            [Term(**term) for term in payload["terms"]],
            payload["columns"],
            payload["expressions"] and Expressions.from_payload(payload["expressions"]),
            payload["matching"],
            dict(payload.get("declared", ())),
        )
