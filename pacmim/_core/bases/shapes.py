"""The catalogue of shapes: each is one basis at one resolution."""

from functools import cache
from typing import NamedTuple

from .basis import Basis
from .fourier import Fourier
from .hermite import Hermite
from .wavelet import Wavelet


class Shape(NamedTuple):
    kind: str
    basis: Basis
    resolution: float  # shapes that can draw about the same curves have about the same
    weight: float = 1  # in the prior, against other shapes of its size

    @property
    def series(self) -> str:
        """Shapes of one series differ only in how many functions they take."""
        return f"{type(self.basis).__name__} {getattr(self.basis, 'width', '')} {getattr(self.basis, 'order', '')}"


@cache
def catalogue() -> tuple[Shape, ...]:
    """Stored fits name shapes by their position here, so new ones go at the end."""
    return (
        Shape("linear", Hermite(1), 1, 3),
        # High degrees swing widely where rows are few, so they need more evidence.
        *(Shape("hermite", Hermite(degree), 1.2 * degree, 1 if degree < 4 else 0.1) for degree in (2, 3, 4, 5, 7)),
        *(Shape("fourier", Fourier(terms, 3.5, 2), 0.7 * terms) for terms in (4, 6, 8, 11, 15, 20, 28, 40)),
        *(Shape("fourier", Fourier(terms, 1.5, 3), terms) for terms in (2, 3, 5, 7, 10, 14, 20, 28, 42, 62, 90, 128)),
        *(Shape("wavelet", Wavelet(3, levels), 0.8 * 2**levels, 0.3) for levels in (1, 2, 3, 4, 5, 6, 7)),
        *(Shape("wavelet", Wavelet(6, levels), 0.8 * 2**levels, 0.3) for levels in (3, 4, 5, 6)),
    )
