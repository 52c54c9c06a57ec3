"""Checks of scalar arguments, with errors that name them."""

import sys
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from .messages import Message, Term


def whole(value: Any, name: str, least: int, most: int = 10**7) -> int:
    """A whole number in a range. 2.0 will do, since R sends no other kind unless asked."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and least <= value <= most and value == int(value)):
        error = ValueError if is_number else TypeError
        raise error(Message(Term(name), f" must be a whole number from {least} to {most:,}, not {value!r}"))
    return int(value)


def between(value: Any, name: str, low: float = 0, high: float = 1) -> float:
    """A number strictly inside an interval."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and low < value < high):
        error = ValueError if is_number else TypeError
        raise error(Message(Term(name), f" must be a number above {low} and below {high}, not {value!r}"))
    return float(value)


def one_of(value: Any, name: str, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(Message(Term(name), f" must be one of {', '.join(map(repr, choices))}, not {value!r}"))
    return value


def switch(value: Any, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(Message(Term(name), " must be ", Term("True or False"), f", not {value!r}"))
    return bool(value)


def seed_of(rng: Any) -> np.random.SeedSequence:
    """A fresh SeedSequence. A generator is advanced; a seed or a SeedSequence gives the same one each time."""
    if rng is None or (isinstance(rng, Integral) and not isinstance(rng, bool) and int(rng) >= 0):
        return np.random.SeedSequence(None if rng is None else int(rng))
    try:
        source = rng if isinstance(rng, np.random.RandomState) else np.random.default_rng(rng)
    except (TypeError, ValueError):
        allowed = Term("None, a whole number from 0 or a NumPy generator", "a whole number from 0")
        raise ValueError(Message(Term("rng"), " must be ", allowed, f", not {rng!r}")) from None
    return np.random.SeedSequence(int.from_bytes(source.bytes(16), "little"))


def workers(n_jobs: Any) -> int:
    """As joblib counts them: -1 is every core."""
    if (count := whole(1 if n_jobs is None else n_jobs, "n_jobs", -4096, 4096)) == 0:
        raise ValueError(Message(Term("n_jobs"), " must be a number of workers, or -1 for every core, not 0"))
    return count


def shows_progress(progress: Any) -> bool:
    """With "auto", at a terminal or in a notebook."""
    if isinstance(progress, bool | np.bool_):
        return bool(progress)
    if progress != "auto":
        raise ValueError(Message("progress must be ", Term("True, False"), f" or 'auto', not {progress!r}"))
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
