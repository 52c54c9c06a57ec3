"""What is done to a formula's tokens before formulaic multiplies them out."""

import math
from itertools import groupby

from ..read.limits import MAX_COLUMNS

_OPERATORS = {"+", "-", "*", "/", ":", "**", "^", "%in%", "(", ")", "|", "||", "~"}


def split_group_terms(tokens: list[str]) -> tuple[list[str], list[tuple[list[str], str, list[str]]]]:
    """The tokens with 1 in place of each of lme4's terms, and each term's slopes, bar and grouping."""
    rest: list[str] = []
    found, start = [], 0
    while start < len(tokens):
        stop = _closing(tokens, start) + 1 if tokens[start] == "(" else start + 1
        inner = tokens[start + 1 : stop - 1]
        bars = [k for k, token in enumerate(inner) if token in ("|", "||")]
        stands_alone = rest[-1:] in ([], ["+"]) and tokens[stop : stop + 1] in ([], ["+"], ["-"])
        if len(bars) == 1 and stands_alone:
            found.append((inner[: bars[0]], inner[bars[0]], inner[bars[0] + 1 :]))
            rest.append("1")
        else:
            rest += tokens[start:stop]
        start = stop
    return rest, found


def _closing(tokens: list[str], opening: int) -> int:
    depth = 0
    for position in range(opening, len(tokens)):
        depth += (tokens[position] == "(") - (tokens[position] == ")")
        if not depth:
            return position
    return opening


def without_powers(tokens: list[str], free: int) -> list[str]:
    """(a + b)**2 as (a + b):(a + b), whose cost is that of its terms. `.` stands for `free` columns."""
    for is_sum, run in groupby(tokens, lambda token: token in ("+", "-")):
        if not is_sum and 2 ** (list(run).count("*") + 1) > MAX_COLUMNS:
            raise ValueError(f"a product has more terms than the limit, {MAX_COLUMNS:,}")
    done: list[str] = []
    stream = iter(tokens)
    for token in stream:
        if token not in ("**", "^") or not done:
            done.append(token)
            continue
        exponent, start = next(stream, ""), len(done) - 1
        while start and done[start:].count(")") > done[start:].count("("):
            start -= 1
        base = done[start:]
        count = sum(free if each == "." else 1 for each in set(base) - _OPERATORS if not each.isdigit())
        if exponent != "1" and (not exponent.isdigit() or (count <= 1 and "." not in base)):
            shown = "".join(base).strip("{}")
            raise ValueError(
                f"in a formula, {token} crosses terms, so {shown}{token}{exponent} is no power; "
                f"write I({shown}**{exponent})"
            )
        if not (order := min(int(exponent), max(count, 1))):
            raise ValueError("terms cannot be crossed 0 times")
        if order > 16 or sum(math.comb(count, k + 1) for k in range(order)) > MAX_COLUMNS:
            raise ValueError(f"crossing {count} terms {exponent} times gives more than the limit, {MAX_COLUMNS:,}")
        done[start:] = ["(", *([*base, ":"] * order)[:-1], ")"]
    return done
