"""The text of a formula as terms.

formulaic's parser does the algebra, but on aliases of the columns. A column's own name can then be anything, even
`C`, `class` or `1`, and cannot hide a transform.
"""

import ast
import builtins
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from .._base.messages import users_frame
from .tables import require_columns

ALIAS = re.compile(r"_column\d+_")


@dataclass
class Terms:
    """The right side of a formula, or a plain list of columns."""

    terms: list[tuple[str, ...]]  # each a product of factors: an alias, or code that uses aliases
    names: dict[str, str]  # of the aliases in use
    as_factor: set[str] = field(default_factory=set)  # columns inside C()
    unchosen: set[str] = field(default_factory=set)  # columns that came in with all the others
    context: dict[str, Any] = field(default_factory=dict)  # the caller's functions and constants in use

    @classmethod
    def of_columns(cls, names: Iterable[str], chosen: bool = True) -> "Terms":
        aliases = {f"_column{position}_": name for position, name in enumerate(names)}
        return cls([(alias,) for alias in aliases], aliases, unchosen=set() if chosen else set(aliases.values()))


def unalias(text: str, names: dict[str, str]) -> str:
    """Put the columns' names back."""
    return ALIAS.sub(lambda match: names.get(match[0], match[0]), text)


class Parser(ast.NodeTransformer):
    """Reads formulas against one table, with functions and constants from the user's own scope."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.aliases = {name: f"_column{position}_" for position, name in enumerate(frame.columns)}
        self.names = {alias: name for name, alias in self.aliases.items()}
        self.as_factor: set[str] = set()
        self.context: dict[str, Any] = {}
        caller = users_frame()[0]
        self.scope = {**caller.f_globals, **caller.f_locals}

    def split(self, formula: str) -> tuple[Terms, str]:
        """The response, and the right side for `terms`."""
        tokens = self._tokens(formula)
        if sum("~" in token[:1] for token in tokens) != 1 or tokens[0].startswith("~"):
            raise ValueError(f"formula must be 'response ~ predictors', not {formula!r}")
        if not tokens[1].startswith("~") or not ALIAS.search(tokens[0]):
            raise ValueError(f"the response in {formula!r} must be one column or one expression, such as I(a / b)")
        return self._collect([(tokens[0].removeprefix("{").removesuffix("}"),)]), " ".join(tokens[1:])[1:]

    def right_side(self, text: str) -> str:
        """A formula without a response, for `terms`."""
        return " ".join(self._tokens(text.strip().removeprefix("~")))

    def terms(self, right_side: str, taken: Collection[str]) -> Terms:
        """The terms, with `.` for the columns that are not `taken`."""
        from formulaic import Formula
        from formulaic.errors import FormulaicError

        free = [alias for name, alias in self.aliases.items() if name not in taken]
        try:
            parsed = Formula(right_side, _context={"__formulaic_variables_available__": free})
        except FormulaicError as error:
            raise ValueError(f"cannot read the formula: {unalias(str(error).splitlines()[0], self.names)}") from None
        if not hasattr(parsed, "ordering"):
            raise ValueError("the formula has more than one part; pass random intercepts as groups=")
        terms = self._collect([tuple(factor.expr for factor in term.factors) for term in parsed if term.degree])
        written = set(ALIAS.findall(right_side))
        terms.unchosen = {name for alias, name in terms.names.items() if alias not in written}
        return terms

    def _collect(self, terms: list[tuple[str, ...]]) -> Terms:
        used = (alias for term in terms for factor in term for alias in ALIAS.findall(factor))
        return Terms(terms, {alias: self.names[alias] for alias in used}, self.as_factor, context=self.context)

    def _tokens(self, text: str) -> list[str]:
        from formulaic.errors import FormulaicError
        from formulaic.parser.algos import tokenize

        if not isinstance(text, str):
            raise TypeError(f"formula must be text, not {type(text).__name__}")
        tokens = []
        try:
            for token in tokenize(text):
                kind = token.kind and token.kind.value
                if kind == "python":
                    code = re.sub(r"`([^`]*)`", lambda match: self._alias(match[1]), token.token.strip())
                    tokens.append("{" + ast.unparse(self.visit(ast.parse(code, mode="eval"))) + "}")
                else:
                    tokens.append(self._alias(token.token) if kind == "name" and token.token != "." else token.token)
        except (FormulaicError, SyntaxError) as error:
            raise ValueError(f"cannot read the formula {text!r}: {str(error).splitlines()[0]}") from None
        return tokens

    def _alias(self, name: str) -> str:
        if name not in self.aliases:
            require_columns(self.frame, [name], "data")
        return self.aliases[name]

    def _look_up(self, name: str, is_called: bool = False) -> None:
        from formulaic.transforms import TRANSFORMS

        if name in TRANSFORMS and not callable(self.scope.get(name)):
            return
        if name in self.scope:
            if isinstance(self.scope[name], pd.Series | pd.DataFrame):
                raise ValueError(f"the formula uses {name!r}, which is not a column of data; add it as one")
            self.context[name] = self.scope[name]
        elif not hasattr(builtins, name):
            if is_called:
                remedy = "pass it as offset=" if name == "offset" else "import it, or write the plain column"
                raise ValueError(f"the formula calls {name}(), which is not defined; {remedy}")
            require_columns(self.frame, [name], "data")

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self.aliases:
            return ast.Name(self.aliases[node.id])
        if node.id not in self.names:
            self._look_up(node.id)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        dotted = ast.unparse(node)
        return ast.Name(self.aliases[dotted]) if dotted in self.aliases else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if not isinstance(node.func, ast.Name):
            return self.generic_visit(node)
        function = node.func.id
        if function == "Q" and node.args and isinstance(node.args[0], ast.Constant):
            return ast.Name(self._alias(str(node.args[0].value)))
        self._look_up(function, is_called=True)
        node.args = [self.visit(argument) for argument in node.args]
        node.keywords = [self.visit(keyword) for keyword in node.keywords]
        if function == "C" and node.args and isinstance(node.args[0], ast.Name) and node.args[0].id in self.names:
            self.as_factor.add(self.names[node.args[0].id])
        return node
