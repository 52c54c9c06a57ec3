"""Fits side by side, by their leave-one-out log densities on the response's own scale."""

import ast
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

from ..._base.messages import listing, warn
from ..checks import loo, psis
from ..fit import Fit

Map = Callable[[np.ndarray], np.ndarray]
#: By a function's name in Python or R: its inverse.
_INVERSES: dict[str, Map] = {
    "I": lambda z: z,
    "log": np.exp,
    "log1p": np.expm1,
    "log2": np.exp2,
    "log10": lambda z: 10**z,
    "exp": np.log,
    "sqrt": np.square,
    "cbrt": lambda z: z**3,
    **dict.fromkeys(("asinh", "arcsinh"), np.sinh),
    **dict.fromkeys(("asin", "arcsin"), np.sin),
    **dict.fromkeys(("logit", "qlogis"), expit),
}


def compare(fits: dict[str, Fit]) -> pd.DataFrame:
    (first, one), *others = fits.items()
    for label, fit in fits.items():
        if not fit.family.has_noise_model or (
            fit.family.is_quasi and any(own.family.name != fit.family.name for own in fits.values())
        ):
            raise ValueError(f"the {fit.family.title} fit {label!r} has no likelihood; compare it by cross_validate")
        _require_same_rows(first, one, label, fit)
    slopes = dict.fromkeys(fits, np.zeros(1))
    if not all(_agree(one.data.y, fit.data.y) for _, fit in others):
        undone = {label: _original(fit) for label, fit in fits.items()}
        slopes = {label: slope for label, (_, slope) in undone.items()}
        for label, (y, slope) in undone.items():
            if not _agree(y, undone[first][0]):
                names = f"{one.data.response.name!r} and {fits[label].data.response.name!r}"
                raise ValueError(f"{first!r} and {label!r} are fits to other rows or to different responses, {names}")
            if not np.isfinite(slope).all():
                raise ValueError(f"the response of {label!r} has no density on the original scale in some rows")
    _require_same_measure(fits)
    found = {label: loo.leave_one_out(fit).pointwise for label, fit in fits.items()}
    if doubtful := [
        label for label, own in found.items() if psis.doubts(own.pareto_k, len(fits[label].draws(loo.DRAWS)))
    ]:
        warn(f"leave-one-out is unreliable for {listing(doubtful)}, and may flatter it; check with cross_validate")
    pointwise = {label: own.elpd.to_numpy() + slopes[label] for label, own in found.items()}
    elpd = pd.Series({label: loo.total(one, slice(None), own)[0] for label, own in pointwise.items()})
    elpd = elpd.sort_values(ascending=False, kind="stable")
    gaps = [loo.total(one, slice(None), pointwise[label] - pointwise[elpd.index[0]]) for label in elpd.index]
    return pd.DataFrame(gaps, elpd.index.rename("fit"), ["difference", "se"]).assign(elpd=elpd)[
        ["elpd", "difference", "se"]
    ]


def _agree(one: np.ndarray | None, other: np.ndarray | None) -> bool:
    if one is None or other is None:
        return one is other
    return one.shape == other.shape and np.allclose(one, other, 1e-7, 1e-9 * np.abs(one).max())


def _require_same_rows(first: str, one: Fit, label: str, fit: Fit) -> None:
    if len(one.data.y) != len(fit.data.y):
        counts = f"{len(one.data.y)} and {len(fit.data.y)}"
        raise ValueError(f"{first!r} and {label!r} are fits to other rows: they have {counts}. Fit both to the same")
    weights = [(own.data.freq_weights, loo.powers(own)) for own in (one, fit)]
    if not all(map(_agree, *weights)):
        raise ValueError(f"{first!r} and {label!r} weigh their rows differently, so they cannot be compared")


def _require_same_measure(fits: dict[str, Fit]) -> None:
    """A density stands for the probability of a count, whose values are 1 apart, but not for that of a class."""
    for value in (0, 1):
        has_atom = {
            label: fit.family.has_atoms and value <= fit.family.is_probability
            for label, fit in fits.items()
            if (_original(fit)[0] == value).any()
        }
        if len(set(has_atom.values())) > 1 and not any(fit.family.is_discrete for fit in fits.values()):
            cause = (
                f"only {listing(label for label in has_atom if has_atom[label])} gives the value {value} a probability"
            )
            raise ValueError(f"{cause}, which cannot be compared with a density; use cross_validate")
    discrete = [label for label, fit in fits.items() if fit.family.is_discrete]
    if 0 < len(discrete) < len(fits):
        cause = f"{listing(discrete)} gives probabilities, and {listing(fits.keys() - set(discrete))} densities"
        if any(fits[label].family.is_probability for label in discrete):
            raise ValueError(f"{cause}, which cannot be compared; use cross_validate")
        warn(f"{cause}. These are comparable only if each row's predictions spread over several counts")


def _original(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """The response with the formula's functions undone, and the log of its slope in what they were applied to."""
    y, slope = fit.data.y, np.zeros(len(fit.data.y))
    try:
        node = ast.parse(fit.data.response.name.replace("^", "**").replace("$", "."), mode="eval").body
    except SyntaxError:
        return y, slope
    while y.ndim == 1 and not fit.family.is_discrete and (step := _undo(node)):
        node, inverse = step
        with np.errstate(all="ignore"):  # a complex step gives the derivative exactly
            slope, y = slope - np.log(np.abs(inverse(y + 1e-100j).imag * 1e100)), inverse(y)
        slope[slope > 200] = np.inf
    return y, slope


def _undo(node: ast.expr) -> tuple[ast.expr, Map] | None:
    """The argument of a function that can be inverted, with the inverse."""
    maps: dict[type, Map]
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [inner], []) if name in _INVERSES:
            return inner, _INVERSES[name]
        case ast.UnaryOp(ast.USub(), inner):
            return inner, np.negative
        case ast.BinOp(inner, operator, right) if not np.isnan(c := _constant(right)):
            maps = {ast.Add: lambda z: z - c, ast.Sub: lambda z: z + c, ast.Mult: lambda z: z / c}
            maps |= {ast.Div: lambda z: z * c, ast.Pow: lambda z: z ** (1 / c)}
        case ast.BinOp(left, operator, inner) if not np.isnan(c := _constant(left)):
            maps = {ast.Add: lambda z: z - c, ast.Sub: lambda z: c - z, ast.Mult: lambda z: z / c}
            maps |= {ast.Div: lambda z: c / z}
        case _:
            return None
    return (inner, maps[type(operator)]) if type(operator) in maps else None


def _constant(node: ast.expr) -> float:
    """NaN if it is none."""
    match node:
        case ast.Constant(int() | float() as number):
            return float(number)
        case ast.UnaryOp(ast.USub(), inner):
            return -_constant(inner)
        case ast.BinOp(left, ast.Div(), right):
            return _constant(left) / (_constant(right) or np.nan)
    return np.nan
