"""Messages that advise Python code, reworded to advise R code."""

import re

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


def in_r_terms(message: str) -> str:
    return _QUOTED_OR_WORD.sub(lambda match: _WORDS.get(match[0], match[0]), advice_in_r_terms(message))
