"""`index()` in a formula: its columns become plain terms, and a `Block` remembers that they belong together."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from ..blocks import Block
from ..read.tables import as_frame, without_r
from .parse import ALIAS, Parser, unalias

_PIECE = re.compile(r"""`[^`]*`|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\w.]+\s*\(|.""", re.DOTALL)
_KEYWORD = re.compile(r"(\w+)\s*=(?!=)(.*)", re.DOTALL)
_USAGE = 'as in index(a, b, matches("^pcb"), name="mix", weights="positive")'


def without_blocks(formula: str, data: Any, roles: Iterable[Any]) -> tuple[str, list[Block]]:
    """`matches()` passes over the response, and the columns that other arguments name."""
    if not isinstance(formula, str) or not re.search(r"\bindex\s*\(", formula) or "~" not in formula:
        return formula, []
    left, right = formula.split("~", 1)
    parser = Parser(as_frame(without_r(data), "data"))
    taken = {parser.names[alias] for alias in ALIAS.findall(" ".join(parser.right_side(left)))}
    taken |= {role for role in roles if isinstance(role, str)}
    pieces, text, blocks, depth = iter(_PIECE.findall(right)), [], [], 0
    for piece in pieces:
        if not re.fullmatch(r"index\s*\(", piece):
            depth += piece.endswith("(") - (piece == ")")
            text.append(piece)
            continue
        terms, block = _read(_arguments(pieces), parser, taken)
        if depth:
            raise ValueError(f"index() must be a term by itself, joined to the others by +, {_USAGE}")
        text += ["\0", " + ".join(terms), "\1"]
        blocks.append(block)
    right = "".join(text)
    if re.search(r"[^+\s]\s*\x00|\x01\s*[^+\-\s]", right):
        raise ValueError("index() must be a term by itself, joined to the others by +; the link finds interactions")
    return left + "~" + re.sub("[\0\1]", "", right), blocks


def _arguments(pieces: Iterator[str]) -> list[str]:
    """Up to the bracket that closes the call."""
    arguments, depth = [""], 0
    for piece in pieces:
        if piece == ")" and not depth:
            return [each.strip() for each in arguments if each.strip()]
        depth += (piece.endswith("(") or piece in "[{") - (piece in ")]}")
        if piece == "," and not depth:
            arguments.append("")
        else:
            arguments[-1] += piece
    raise ValueError("index() lacks its closing bracket")


def _read(arguments: list[str], parser: Parser, taken: Collection[str]) -> tuple[list[str], Block]:
    terms, names, options = list[str](), list[str](), dict[str, str]()
    for argument in arguments:
        if keyword := _KEYWORD.fullmatch(argument):
            if keyword[1] not in ("name", "weights"):
                raise ValueError(f"index() has no argument {keyword[1]!r}; write it {_USAGE}")
            options[keyword[1]] = _text(keyword[2], keyword[1])
        elif call := re.fullmatch(r"matches\s*\((.*)\)", argument, re.DOTALL):
            found = _matching(_text(call[1], "matches()"), [name for name in parser.frame if name not in taken])
            terms, names = terms + [f"`{name}`" for name in found], names + found
        else:
            read = parser.terms(parser.right_side(argument), taken)
            if "." in parser.right_side(argument) or not read.terms:
                raise ValueError(f"index() cannot hold {argument!r}; name its columns, {_USAGE}")
            terms, names = [*terms, argument], names + [unalias(":".join(term), read.names) for term in read.terms]
    return terms, Block(names, **options)


def _text(code: str, what: str) -> str:
    try:
        value = ast.literal_eval(re.sub(r"^(?=['\"])", "r", code.strip()))  # a pattern's backslashes are its own
    except (ValueError, SyntaxError):
        value = None
    if not isinstance(value, str):
        raise ValueError(f"in index(), {what} takes text in quotes, not {code.strip()}")
    return value


def _matching(pattern: str, names: list[str]) -> list[str]:
    try:
        found = list(filter(re.compile(pattern).search, names))
    except re.error as error:
        raise ValueError(f"matches({pattern!r}) is not a regular expression: {error}") from None
    if not found:
        raise ValueError(f"matches({pattern!r}) finds no column of data")
    return found
