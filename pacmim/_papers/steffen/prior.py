"""SteffenPrior: the settings that choose one of the paper's estimators."""

import math
from dataclasses import dataclass

from ..._base.arguments import between, one_of, whole
from ..._base.messages import Message, Term
from ..._storage.pickles import public

MAX_TERMS = 5000
MAX_WAVELET = 10
MAX_SHIFTS = 100
_DEFAULT_RADIUS = {"wavelet": 1e4, "fourier": 100.0, "pursuit": 100.0}


NAME = Term("SteffenPrior", "steffen_prior()")


@public()
@dataclass(frozen=True)
class SteffenPrior:
    """The prior of Steffen (2025), for `MultiIndex(..., prior=SteffenPrior())`.

    As in the paper it acts on X and y in their own units, and suits columns within [-1, 1] and a y of order 1.
    `fit(lam=...)` sets the inverse temperature. Without it, lam is the theory's n / Q0 if `sigma` is given, and
    otherwise the 5 n of Section 4.

    Parameters
    ----------
    link : "wavelet" is the estimator of Theorem 1. "fourier" is Remark 5's, with rows of l1 norm 1; with `dim=1`
        it is Alquier and Biau's. "pursuit" is the sum of ridge functions of Section 4, with its own sampler.
    radius : of the weighted l1 ball of coefficients, the paper's C + 1. It bounds the link's norm (7), which is far
        above its largest value; the default is 10,000 for wavelets and otherwise 100.
    base : each further index, entry and level is `base` times less likely.
    wavelet : the order of the Daubechies wavelet, 3 to 10.
    shifts : the paper's N. The wavelets span the links on [-B, B] for B = shifts + 2 - 2 wavelet.
    max_terms : the prior is conditioned on links with no more coefficients than this; at most 5,000.
    sigma, Gamma : the noise's constants in Assumption A. `Gamma` defaults to `sigma`, which suits Gaussian noise.
    standardize : first map each column's range to [-1, 1], and y to mean 0 and variance 1. No theorem covers this.
    step, spread : delta and s of the "pursuit" sampler. `spread` defaults to 1 / sqrt(lam), the posterior's own.
    """

    link: str = "wavelet"
    radius: float | None = None
    base: float = 2.0
    wavelet: int = 3
    shifts: int = 6
    max_terms: int = 3000
    sigma: float | None = None
    Gamma: float | None = None
    standardize: bool = False
    step: float = 0.5
    spread: float | None = None

    def __post_init__(self) -> None:
        one_of(self.link, "link", tuple(_DEFAULT_RADIUS))
        if not isinstance(self.standardize, bool):
            raise TypeError(
                Message("standardize must be ", Term("True"), " or ", Term("False"), f", not {self.standardize!r}")
            )
        checked = {
            "base": between(self.base, "base", 1, math.inf),
            "step": between(self.step, "step"),
            "wavelet": whole(self.wavelet, "wavelet", 3, MAX_WAVELET),
            "shifts": whole(self.shifts, "shifts", 1, MAX_SHIFTS),
            "max_terms": whole(self.max_terms, "max_terms", 1, MAX_TERMS),
        }
        for name in ("radius", "sigma", "Gamma", "spread"):
            if getattr(self, name) is not None:
                checked[name] = between(getattr(self, name), name, 0, math.inf)
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if self.Gamma is not None and self.sigma is None:
            raise ValueError("Gamma is for the theory's lam, which also needs sigma")
        if self.sigma is not None and self.ball_radius <= 1:
            raise ValueError("the theory's lam, which sigma asks for, needs a radius C + 1 above 1")
        if self.sigma is not None and self.standardize:
            raise ValueError(
                Message("the theory's lam, which sigma asks for, does not apply with ", Term("standardize=True"))
            )

    @property
    def ball_radius(self) -> float:
        """`radius`, or its default."""
        return _DEFAULT_RADIUS[self.link] if self.radius is None else self.radius
