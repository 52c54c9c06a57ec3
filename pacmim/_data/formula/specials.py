"""Functions that other packages' formulas read as a kind of model. As plain predictors they would mean another."""

import re
from collections.abc import Iterable

from ..._contract.design import FIELDS

DESIGN_TERMS = tuple(what for what, field in FIELDS.items() if field["in_formulas"])
_RANDOM = "for a random intercept, write (1 | id)"
_SMOOTH = "asks for a penalised curve; write the plain columns, since the link finds curves itself"
_FRAILTY = re.compile(
    r"([~+]\s*)frailty(?:\.gaussian)?\(\s*([\w.]+|`[^`]+`)\s*(?:,\s*(?:dist\w*\s*=\s*)?['\"]gauss\w*['\"]\s*)?\)"
    r"(?=\s*(?:[+-]|$))"
)
SPECIALS = {
    **{
        f"frailty{distribution}": "asks for a shared frailty, which here is log-normal; add the term frailty(id)"
        for distribution in ("", ".gamma", ".gaussian", ".t")
    },
    "strat": "asks for a baseline hazard in each stratum; write strata()",
    **dict.fromkeys(("pspline", "s", "te", "ti", "t2", "lo"), _SMOOTH),
    "tt": "asks for a covariate that changes with time, which is not available",
    "ridge": "asks for a penalty; write the plain columns, since the prior shrinks them",
    "Error": f"asks for error strata, which are not available; {_RANDOM}",
}


def with_frailties_as_groups(formula: str) -> str:
    """With (1 | id) in place of each term frailty(id)."""
    return _FRAILTY.sub(r"\1(1 | \2)", formula)


def refuse_specials(functions: Iterable[str]) -> None:
    """`functions` are those that a formula calls, apart from the user's own."""
    for name in functions:
        if name in DESIGN_TERMS:
            rule = f"so it must be a term by itself on the right side, as in y ~ x + {name}(a)"
            raise ValueError(f"the formula calls {name}() as a predictor. It asks for another kind of model, {rule}")
        if name in SPECIALS:
            raise ValueError(f"the formula calls {name}(), which is not defined in pacmim. It {SPECIALS[name]}")
