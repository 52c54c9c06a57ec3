"""Functions that other packages' formulas read as a kind of model. As plain predictors they would mean another."""

from collections.abc import Iterable

_RANDOM = "for a random intercept, write (1 | id)"
_SMOOTH = "asks for a penalised curve; write the plain columns, since the link finds curves itself"
_STRATA = "asks for a baseline hazard in each stratum, which is not available; fit each stratum by itself"
SPECIALS = {
    "cluster": f"asks for cluster-robust intervals, which are not available; {_RANDOM}",
    **{
        f"frailty{distribution}": f"asks for a shared frailty; {_RANDOM}"
        for distribution in ("", ".gamma", ".gaussian", ".t")
    },
    **dict.fromkeys(("strata", "strat"), _STRATA),
    **dict.fromkeys(("pspline", "s", "te", "ti", "t2", "lo"), _SMOOTH),
    "tt": "asks for a covariate that changes with time, which is not available",
    "ridge": "asks for a penalty; write the plain columns, since the prior shrinks them",
    "Error": f"asks for error strata, which are not available; {_RANDOM}",
}


def refuse_specials(functions: Iterable[str]) -> None:
    """`functions` are those that a formula calls, apart from the user's own."""
    for name in functions:
        if name in SPECIALS:
            raise ValueError(f"the formula calls {name}(), which is not defined in pacmim. It {SPECIALS[name]}")
