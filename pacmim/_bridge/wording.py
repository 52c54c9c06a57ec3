"""Messages that advise Python code, reworded to advise R code."""

import re

from .._base.messages import Message, Term

_PHRASES = [
    (re.compile(python), r)
    for python, r in {
        r"res = res\.extend\((\d+)\)": r"fit <- extend(fit, \1)",
        r"see res\.(\w+)(?:\(\))?": r"see \1(fit)",
        r"see loadings\b": 'see coef(fit, "loadings")',
        r"see effects\(\)": "see effects(fit)",
        r"\b(family|method|gradient|algorithm)='(\w+)'": r'\1 = "\2"',
        r"pass missing='drop'": "use na.action = na.omit",
        r", or read the file with index_col=": "",
        r"read the file with pandas' decimal=, thousands= or na_values=": "read the file with dec = or na.strings =",
        r"read the file with na_values=": "read the file with na.strings =",
        r"give (it|the column) the category dtype(?: or write C\(\) around it)?": r"convert \1 with factor()",
        r"rng must be None, a whole number from 0 or a NumPy generator": "seed must be a whole number from 0",
        r"a pacmim\.Quantile": "quantile_family()",
        r"a pacmim\.Prior or SteffenPrior": "made by pacmim_prior() or steffen_prior()",
        r"\[\['x1', 'x2'\], None\]": 'list(c("x1", "x2"), NULL)',
        r"\{'x1': 0\.5\}": "list(x1 = 0.5)",
        r"\{'metals': \['lead', 'zinc'\]\}": 'list(metals = c("lead", "zinc"))',
        r"\b(linear|groups|degree|offset|checkpoint)=(?!\S*\w)": r"`\1`",
        r"\b(dim|standardize)=(None|True)": r"\1 = \2",
        r"SteffenPrior\(": "steffen_prior(",
        r"cov_params\(\)": "vcov()",
        r"with save\(\)": "with saveRDS()",
        r"`new`": "newdata",
    }.items()
]
_WORDS = {
    "None": "NULL",
    "True": "TRUE",
    "False": "FALSE",
    "rng": "seed",
    "n_jobs": "cores",
    "endog": "the response",
    "exog": "the predictors",
    "MultiIndex": "pacmim()",
    "SteffenPrior": "steffen_prior()",
}
# Users' own names stand in quotes, and are left alone.
_QUOTED_OR_WORD = re.compile(rf"""(?<!\w)(?:'[^']*'|"[^"]*")|\b(?:{"|".join(_WORDS)})\b""")


def advice_in_r_terms(text: str) -> str:
    """Whole phrases only, for text in which users' names are not quoted."""
    for python, r in _PHRASES:
        text = python.sub(r, text)
    return text


_NAMES = _WORDS | {"new": "newdata", "re_form": "re.form", "missing": "na.action", "Quantile": "quantile_family"}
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


def in_r_terms(message: str, is_summary: bool = False) -> str:
    if isinstance(message, Message):
        return "".join(_term(part) if isinstance(part, Term) else part for part in message.parts)
    message = advice_in_r_terms(message)
    return message if is_summary else _QUOTED_OR_WORD.sub(lambda match: _WORDS.get(match[0], match[0]), message)
