"""The terms of a message, in R's words."""

import re

from .._base.messages import Message, Term

_NAMES = {
    "None": "NULL",
    "True": "TRUE",
    "False": "FALSE",
    "MultiIndex": "pacmim()",
    "Quantile": "quantile_family",
    "SteffenPrior": "steffen_prior",
    "endog": "the response",
    "exog": "the predictors",
    "missing": "na.action",
    "n_jobs": "cores",
    "new": "newdata",
    "re_form": "re.form",
    "rng": "seed",
}
_CODE = {
    "missing='drop'": "na.action = na.omit",
    "missing='impute'": "na.action = na.pass",
    "which='linear'": 'type = "link"',
}
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|\w+|=""")


def _token(match: re.Match[str]) -> str:
    token = match[0]
    return f'"{token[1:-1]}"' if token[0] == "'" else " = " if token == "=" else _NAMES.get(token, token)


def _term(term: Term) -> str:
    """A term without words of its own for R is an argument's name, or an argument with its value."""
    if term.r is not None or term.python in _CODE:
        return _CODE[term.python] if term.r is None else term.r
    code = _TOKEN.sub(_token, term.python)
    return f"`{code[:-3]}`" if code.endswith(" = ") else code


def in_r_terms(text: str) -> str:
    """Only terms change, so users' own names never do."""
    parts = text.parts if isinstance(text, Message) else [text]
    return "".join(_term(part) if isinstance(part, Term) else part for part in parts)
