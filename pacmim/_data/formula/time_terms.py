"""`lags()` and `cyclic()` in a formula, which become plain terms and the options that say the same."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._base.messages import users_frame

_NAME = r"\s*(?:`(?P<quoted>[^`]+)`|(?P<plain>[^\W\d][\w.]*))\s*"
_NUMBER = r"(?:\w+\s*=)?(?P<number>[^(),]+)"
_USAGE = {"lags": "lags(temp, 21)", "cyclic": "cyclic(hour, 24)"}


def without_calls(formula: str, function: str, terms: Callable[[str, Any], list[str]]) -> tuple[str, dict[str, Any]]:
    """With `terms` of its column and its number in place of each call; and those numbers, by column."""
    found: dict[str, Any] = {}
    if not isinstance(formula, str) or "~" not in formula:
        return formula, found
    left, right = formula.split("~", 1)

    def rewritten(call: re.Match[str]) -> str:
        if call["other"] is not None:
            return call[0]
        before, after = right[: call.start()].rstrip(), right[call.end() :].lstrip()
        is_alone = before[-1:] in "+" and after[:1] in ("", "+", "-") and before.count("(") == before.count(")")
        if call["number"] is None or not is_alone:
            raise ValueError(
                f"{function}() takes a column and a number, as in {_USAGE[function]}, and is joined to other terms by +"
            )
        if (name := call["quoted"] or call["plain"]) in found:
            raise ValueError(f"the formula has {function}() of {name!r} twice")
        found[name] = _number(call["number"], function)
        return " + ".join(f"`{term}`" for term in terms(name, found[name]))

    pattern = rf"""(?P<other>`[^`]*`|"[^"]*"|'[^']*')|(?<![\w.]){function}\s*\((?:{_NAME},\s*{_NUMBER}\))?"""
    return f"{left}~{re.sub(pattern, rewritten, right)}", found


def _number(code: str, function: str) -> Any:
    """It may use the caller's constants, as any term may."""
    caller = users_frame()[0]
    try:
        return eval(code.strip(), {"np": np, "pi": np.pi, **caller.f_globals, **caller.f_locals})
    except Exception as error:
        raise ValueError(f"cannot evaluate {code.strip()} in {function}(): {error}") from None
