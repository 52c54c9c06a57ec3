"""What every calculator returns, and the checks of its arguments."""

import math
from dataclasses import dataclass, field

from .._base.arguments import between, whole
from .._storage.pickles import public

# Within these, every count and power in the calculators fits a float.
_MOST = {"p": 10**12, "size": 4096, "dim": 32, "degree": 100, "level": 20, "shifts": 100, "wavelet": 20}


@public("pacmim.bounds")
@dataclass(frozen=True)
class Bound:
    """The value of one result of the theory.

    Attributes
    ----------
    name : str
        The result, under its number in the paper.
    quantity : str
        What `value` is, or bounds.
    value : float
        The number.
    probability : float
        With which the statement is true; 1 for a deterministic one.
    vacuous : bool
        Whether it says no more than is true without it.
    assumptions : dict
        Each condition that can be checked from the arguments, and whether it is met.
    terms : dict
        The parts of `value`, and related constants.
    notes : tuple of str
        Conditions that the arguments cannot show, and caveats.
    holds : bool
        Whether all of `assumptions` are met.
    """

    name: str
    quantity: str
    value: float
    probability: float = 1.0
    vacuous: bool = False
    assumptions: dict[str, bool] = field(default_factory=dict)
    terms: dict[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    holds: bool = field(init=False)

    def __post_init__(self) -> None:
        # Comparisons of NumPy scalars give NumPy booleans, which JSON refuses.
        object.__setattr__(self, "assumptions", {text: bool(met) for text, met in self.assumptions.items()})
        object.__setattr__(self, "holds", all(self.assumptions.values()))
        object.__setattr__(self, "vacuous", bool(self.vacuous or self.probability <= 0))

    def __float__(self) -> float:
        return float(self.value)

    def __str__(self) -> str:
        chance = "" if self.probability == 1 else f", with probability {max(self.probability, 0):.4g}"
        lines = [self.name, f"  {self.quantity}: {self.value:.6g}{chance}"]
        if self.vacuous:
            lines.append("  Vacuous: it says no more than is true without it.")
        lines += [f"  NOT MET: {text}" for text, met in self.assumptions.items() if not met]
        lines += [f"    {name:<22}{value:.6g}" for name, value in self.terms.items()]
        return "\n".join(lines + [f"  {note}" for note in self.notes])


def require_positive(**values: float) -> None:
    for name, value in values.items():
        between(value, name, 0, math.inf)


def require_fraction(**values: float) -> None:
    for name, value in values.items():
        between(value, name)


def require_at_least(least: float, **values: float) -> None:
    for name, value in values.items():
        if not between(value, name, -math.inf, math.inf) >= least:
            raise ValueError(f"{name} must be {least} or more, not {value!r}")


def counted(name: str, value: float, least: int = 1) -> int:
    return whole(value, name, least, _MOST[name])


def exp_or_inf(log_value: float) -> float:
    return math.exp(log_value) if log_value < 709 else math.inf
