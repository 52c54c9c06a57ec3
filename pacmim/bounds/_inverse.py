"""The sample size at which a bound reaches a precision."""

import math
from collections.abc import Callable
from typing import Any

from ._bound import Bound

LARGEST = 1e300


def least_size(enough: Callable[[float], bool]) -> float:
    """The whole n >= 3 from which `enough` is true, by bisection on log n; infinite beyond 1e300."""
    low, high = 2.0, LARGEST
    if not enough(high):
        return math.inf
    while high - low > max(1.0, 1e-12 * high):
        middle = max(float(math.floor(math.sqrt(low) * math.sqrt(high))), low + 1)
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high


def sample_size(calculator: Callable[..., Bound], precision: float, **arguments: Any) -> Bound:
    """The least n at which `calculator(n, **arguments)` is at most `precision` and meets its conditions on n.

    Parameters
    ----------
    calculator : callable
        A function of this module whose first argument is n.
    precision : float
        The value to reach.
    **arguments
        The calculator's other arguments.

    Returns
    -------
    Bound
        The number of rows; infinite if none will do.

    Examples
    --------
    >>> from pacmim import bounds
    >>> n = bounds.sample_size(bounds.oracle_inequality, 1.0, p=10, dim=2, size=4, level=0, C=3, sigma=0.1)
    >>> f"{n.value:.1e}"
    '3.0e+07'
    """
    if not precision > 0:
        raise ValueError(f"precision must be above 0, not {precision!r}")
    limit = calculator(LARGEST, **arguments)
    attainable = [text for text, met in limit.assumptions.items() if met]

    def enough(n: float) -> bool:
        bound = calculator(n, **arguments)
        return bound.value <= precision and all(bound.assumptions[text] for text in attainable)

    n = least_size(enough)
    there = calculator(n, **arguments) if n < math.inf else limit
    return Bound(
        there.name,
        f"rows for {there.quantity} {precision:g}",
        n,
        there.probability,
        vacuous=there.vacuous or n == math.inf,
        assumptions=there.assumptions,
        terms={"bound": there.value},
        notes=there.notes,
    )
