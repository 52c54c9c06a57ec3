"""The text of a formula as terms.

formulaic's parser does the algebra, but on aliases of the columns. A column's own name can then be anything, even
`C`, `class` or `1`, and cannot hide a transform.
"""

import ast
import builtins
import re
from collections.abc import Collection, Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._base.messages import Message, Term, users_frame
from ..read.limits import MAX_BASIS
from ..read.tables import require_columns
from .algebra import split_group_terms, without_powers
from .specials import DESIGN_TERMS, refuse_specials, with_frailties_as_groups

ALIAS = re.compile(r"_column\d+_")
AS_FACTOR = re.compile(r"C\((_column\d+_)\)")
_CALL = re.compile(r"\{([\w.]+)\((.*)\)\}")
_PACKAGE = re.compile(r"\b(?:survival|mgcv|rms):::?(?=[\w.]+\()")  # as R writes a function's home
_AS_LABELS = ".astype('O')"  # a categorical would map to a categorical, even of numbers
_BASES = ("poly", "bs", "cr", "cs", "cc", "hashed")  # whose second argument is their number of columns


@dataclass
class Terms:
    """The right side of a formula, or a plain list of columns."""

    terms: list[tuple[str, ...]]  # each a product of factors: an alias, or code that uses aliases
    names: dict[str, str]  # of the aliases in use
    as_factor: set[str] = field(default_factory=set)  # columns inside C()
    unchosen: set[str] = field(default_factory=set)  # columns that came in with all the others
    context: dict[str, Any] = field(default_factory=dict)  # the caller's functions and constants in use
    has_intercept: bool = True

    @property
    def bounded(self) -> set[str]:
        """The columns of terms that refuse values unlike those that they learned from."""
        codes = (code for term in self.terms for code in term if re.search(r"\b(bs|C|cut|qcut)\(", code))
        return {self.names[alias] for code in codes for alias in ALIAS.findall(code)}

    @classmethod
    def of_columns(cls, names: Iterable[str], chosen: bool = True) -> "Terms":
        aliases = {f"_column{position}_": name for position, name in enumerate(names)}
        return cls([(alias,) for alias in aliases], aliases, unchosen=set() if chosen else set(aliases.values()))


class GroupTerm(NamedTuple):
    """One of lme4's terms, with nesting and `||` written out."""

    factors: tuple[str, ...]  # column names
    slopes: Terms


class Parts(NamedTuple):
    """A formula, cut up."""

    responses: list[Terms]
    event: Terms | None
    entry: Terms | None
    right_side: list[str]  # tokens, for `Parser.terms`
    groups: list[GroupTerm]
    design: dict[str, tuple[str, ...]]  # by field of a `Design`, the columns that give it


def unalias(text: str, names: dict[str, str]) -> str:
    """Put the columns' names back."""
    return ALIAS.sub(lambda match: names.get(match[0], match[0]), text.replace(f"_{_AS_LABELS}.", "_."))


class Parser(ast.NodeTransformer):
    """Reads formulas against one table, with functions and constants from the user's own scope."""

    def __init__(self, frame: pd.DataFrame, what: str = "data") -> None:
        self.frame, self.what = frame, what
        self.aliases = {name: f"_column{position}_" for position, name in enumerate(frame.columns)}
        self.names = {alias: name for name, alias in self.aliases.items()}
        self.as_factor: set[str] = set()
        self.context: dict[str, Any] = {}
        caller = users_frame()[0]
        self.scope = {**caller.f_globals, **caller.f_locals}

    def split(self, formula: str) -> Parts:
        is_plain = isinstance(formula, str) and not callable(self.scope.get("frailty"))
        tokens = self._tokens(with_frailties_as_groups(_PACKAGE.sub("", formula)) if is_plain else formula)
        if tokens.count("~") != 1 or tokens[0] == "~":
            raise ValueError(f"formula must be 'response ~ predictors', not {formula!r}")
        left, right = tokens[: tokens.index("~")], tokens[tokens.index("~") + 1 :]
        if not len(left) % 2 or set(left[1::2]) - {"+"} or not all(map(ALIAS.search, left[::2])):
            raise ValueError(
                f"the response in {formula!r} must be one column or one expression, such as I(a / b), "
                "or several of them joined by +"
            )
        codes, event, entry = [token.removeprefix("{").removesuffix("}") for token in left[::2]], None, None
        if len(codes) == 1 and codes[0].startswith("Surv("):
            codes[0], event, entry = _surv(codes[0])
        right, groups = split_group_terms(right)
        if any(token.lstrip("{").startswith("Surv(") for token in codes + right):
            raise ValueError("Surv() must be the whole left side of the formula")
        responses = [self._collect([(code,)]) for code in codes]
        right, design = self._design_terms(right)
        events, entries = (None if code is None else self._collect([(code,)]) for code in (event, entry))
        return Parts(responses, events, entries, right, self._group_terms(groups), design)

    def _design_terms(self, tokens: list[str]) -> tuple[list[str], dict[str, tuple[str, ...]]]:
        """The tokens with 1 in place of each term such as strata(a, b), and the columns of those terms."""
        rest, found = list(tokens), dict[str, tuple[str, ...]]()
        for k, token in enumerate(tokens):
            call = _CALL.fullmatch(AS_FACTOR.sub(r"\1", token))
            stands_alone = tokens[:k][-1:] in ([], ["+"]) and tokens[k + 1 : k + 2] in ([], ["+"], ["-"])
            if call and stands_alone and self._is_design(what := call[1]):
                if not all(map(ALIAS.fullmatch, aliases := call[2].split(", "))):
                    raise ValueError(f"{unalias(token[1:-1], self.names)} must name columns; make it one first")
                rest[k], found[what] = "1", (*found.get(what, ()), *(self.names[alias] for alias in aliases))
        return rest, found

    def right_side(self, text: str) -> list[str]:
        """A formula without a response, for `terms`."""
        return self._tokens(text.strip().removeprefix("~"))

    def group_terms(self, text: str) -> list[GroupTerm]:
        """From text that holds lme4's terms alone."""
        tokens = self.right_side(text)
        rest, groups = split_group_terms(tokens if "(" in tokens else ["(", *tokens, ")"])
        if set(rest) - {"1", "+"}:
            raise ValueError(f"groups must be labels, a column's name, or terms such as '(1 + x | g)', not {text!r}")
        return self._group_terms(groups)

    def terms(self, tokens: list[str], taken: Collection[str] = ()) -> Terms:
        """The terms, with `.` for the columns that are not `taken`."""
        from formulaic import Formula
        from formulaic.errors import FormulaicError

        if "|" in tokens or "||" in tokens:
            rule = "a group's term must stand by itself in brackets, as in y ~ x + (1 | g), or be passed as "
            raise ValueError(Message(rule, Term("groups=")))
        refuse_specials(name for name in re.findall(r"([\w.]+)\(", " ".join(tokens)) if self._is_design(name))
        free = [alias for name, alias in self.aliases.items() if name not in taken]
        try:
            text = " ".join(without_powers(tokens, len(free)))
            parsed = Formula.from_spec(text, context={"__formulaic_variables_available__": free})
        except (FormulaicError, ValueError) as error:
            raise ValueError(f"cannot read the formula: {unalias(str(error).splitlines()[0], self.names)}") from None
        terms = self._collect([tuple(factor.expr for factor in term.factors) for term in parsed if term.degree])
        written = set(ALIAS.findall(text))
        terms.unchosen = {name for alias, name in terms.names.items() if alias not in written}
        terms.has_intercept = any(not term.degree for term in parsed)
        return terms

    def _is_design(self, function: str) -> bool:
        return function in DESIGN_TERMS and function not in self.context

    def _group_terms(self, pieces: list[tuple[list[str], str, list[str]]]) -> list[GroupTerm]:
        found = []
        for left, bar, right in pieces:
            shown = unalias(" ".join([*left, bar, *right]), self.names)
            slopes, groupings = self.terms(left), self.terms(right).terms
            factors = [[AS_FACTOR.sub(r"\1", factor) for factor in term] for term in groupings]
            if "." in left + right or not factors or not all(ALIAS.fullmatch(each) for t in factors for each in t):
                raise ValueError(f"({shown}) must name its slopes, and columns of labels, as in (1 + x | a/b)")
            if not slopes.terms and not slopes.has_intercept:
                raise ValueError(f"({shown}) has neither an intercept nor a slope")
            apart = [slopes]
            if bar == "||":
                apart = [self._collect([])] * slopes.has_intercept
                apart += [self._collect([term], has_intercept=False) for term in slopes.terms]
            found += [GroupTerm(tuple(self.names[alias] for alias in term), each) for term in factors for each in apart]
        return found

    def _collect(self, terms: list[tuple[str, ...]], has_intercept: bool = True) -> Terms:
        code = " ".join(factor for term in terms for factor in term)
        names, words = {alias: self.names[alias] for alias in ALIAS.findall(code)}, set(re.findall(r"\w+", code))
        context = {name: value for name, value in self.context.items() if name in words}
        return Terms(terms, names, self.as_factor, context=context, has_intercept=has_intercept)

    def _tokens(self, text: str) -> list[str]:
        from formulaic.errors import FormulaicError
        from formulaic.parser.algos import tokenize

        if not isinstance(text, str):
            raise TypeError(f"formula must be text, not {type(text).__name__}")
        tokens = []
        try:
            for token in tokenize(_PACKAGE.sub("", text)):
                kind = token.kind and token.kind.value
                if kind == "python":
                    code = re.sub(r"`([^`]*)`", lambda match: self._alias(match[1]), token.token.strip())
                    tokens.append("{" + ast.unparse(self.visit(ast.parse(code, mode="eval"))) + "}")
                elif kind == "operator":  # formulaic runs neighbours together
                    tokens += re.findall(r"\*\*|\|\||%in%|\S", token.token.replace("in", "%in%"))
                else:
                    tokens.append(self._alias(token.token) if kind == "name" and token.token != "." else token.token)
        except (FormulaicError, SyntaxError) as error:
            raise ValueError(f"cannot read the formula {text!r}: {str(error).splitlines()[0]}") from None
        return tokens

    def _alias(self, name: str) -> str:
        if name not in self.aliases:
            require_columns(self.frame, [name], self.what)
        return self.aliases[name]

    def _look_up(self, name: str, is_called: bool = False) -> None:
        from formulaic.transforms import TRANSFORMS

        if name == "exp10" and name not in self.scope:  # formulaic's is x ** 10
            from scipy.special import exp10

            self.scope[name] = exp10
        if (name in TRANSFORMS and not callable(self.scope.get(name))) or (name == "Surv" and is_called):
            return
        if name in self.scope:
            if isinstance(self.scope[name], pd.Series | pd.DataFrame):
                raise ValueError(f"the formula uses {name!r}, which is not a column of data; add it as one")
            value = self.scope[name]  # a list of knots, say, may be changed later
            self.context[name] = deepcopy(value) if isinstance(value, list | dict | set | np.ndarray) else value
        elif not hasattr(builtins, name):
            if is_called:
                remedies = {"offset": "pass it as offset=", "cbind": "write several responses as y1 + y2"}
                remedy = remedies.get(name, "import it, or write the plain column")
                raise ValueError(f"the formula calls {name}(), which is not defined; {remedy}")
            require_columns(self.frame, [name], self.what)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self.aliases:
            return ast.Name(self.aliases[node.id])
        if node.id not in self.names:
            self._look_up(node.id)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if (dotted := ast.unparse(node)) in self.aliases:
            return ast.Name(self.aliases[dotted])
        node.value = self.visit(node.value)
        if node.attr in ("map", "apply") and isinstance(node.value, ast.Name) and node.value.id in self.names:
            node.value = ast.parse(node.value.id + _AS_LABELS, mode="eval").body
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        function = ast.unparse(node.func)
        if function in DESIGN_TERMS and not callable(self.scope.get(function)):
            node.args = [self.visit(argument) for argument in node.args]
            return node
        if not callable(self.scope.get(function)):
            refuse_specials([function])
        if not isinstance(node.func, ast.Name):
            return self.generic_visit(node)
        if function == "Q" and node.args and isinstance(node.args[0], ast.Constant):
            return ast.Name(self._alias(str(node.args[0].value)))
        self._look_up(function, is_called=True)
        node.args = [self.visit(argument) for argument in node.args]
        node.keywords = [self.visit(keyword) for keyword in node.keywords]
        if function == "C" and node.args and isinstance(node.args[0], ast.Name) and node.args[0].id in self.names:
            self.as_factor.add(self.names[node.args[0].id])
        if function in _BASES:
            self._check_basis(function, node)
        return node

    def _check_basis(self, function: str, node: ast.Call) -> None:
        from formulaic.transforms import TRANSFORMS

        for argument in [*node.args[1:4], *(keyword.value for keyword in node.keywords)]:
            name = next((keyword.arg for keyword in node.keywords if keyword.value is argument), "df")
            if name in ("df", "degree", "knots", "levels") and not ALIAS.search(code := ast.unparse(argument)):
                value = eval(code, TRANSFORMS | self.context)  # as formulaic would, a moment later
                size = len(value) if pd.api.types.is_list_like(value) else value
                if pd.api.types.is_number(size) and size > MAX_BASIS:
                    raise ValueError(f"{function}() is asked for {size:,} columns; the limit is {MAX_BASIS}")


def _surv(code: str) -> tuple[str, str, str | None]:
    """The code of the time, the event and any start, from `Surv()` with R's arguments."""
    call = ast.parse(code, mode="eval").body
    if not isinstance(call, ast.Call) or ast.unparse(call.func) != "Surv":
        raise ValueError("Surv() must be the whole left side of the formula")
    named = {keyword.arg: ast.unparse(keyword.value) for keyword in call.keywords}
    kind, given = named.pop("type", "'right'"), [ast.unparse(argument) for argument in call.args]
    given = [*([named.pop("time")] if "time" in named else []), *given]
    given += [named.pop(name) for name in ("time2", "event") if name in named]
    if kind not in ("'right'", "'counting'", "'mstate'"):
        raise ValueError(f"Surv() has type={kind}, but left and interval censoring are not supported; only right is")
    if named or not 0 < len(given) <= 3 or not all(map(ALIAS.search, given)):
        forms = "Surv(time, status == 2) or Surv(start, stop, event)"
        raise ValueError(f"Surv() takes a column of times and one of events, as in {forms}")
    if len(given) == 1:
        return given[0], f"0 * {given[0]} + 1", None
    return given[-2], given[-1], given[0] if len(given) == 3 else None
