"""HermiteIndex: the model that users build."""

from typing import Any, Self

import numpy as np

from ..._base.arguments import one_of, seed_of, whole
from ..._base.messages import Message, Term, listing, warn
from ..._contract.inputs import MAX_BLOCK
from ..._data import Dataset, from_arrays, from_formula
from ..._storage.pickles import public
from . import auto
from .covariates import MAX_WHITENED, ColumnMoments
from .fitted import HermiteFit
from .least_squares import Estimate
from .passes import Coordinates
from .published import ALGORITHMS, Problem
from .results import HermiteIndexResults

MAX_DEGREE = 20
_AUTO_DEGREE = 4


@public()
class HermiteIndex:
    """The directions that y depends on, from Hermite moments (Dudeja and Hsu, 2018).

    Fast, with dense directions, for predictors that are close to Gaussian and far fewer than the rows.

    Parameters
    ----------
    endog : array
        The response, one number for each row.
    exog : table or array
        The predictors, as a table or an array, without an intercept. A read-only float64 memory map is not copied.
    missing : str, default "raise"
        "raise", or "drop" to fit the complete rows.

    Examples
    --------
    >>> import numpy as np, pacmim
    >>> X = np.random.default_rng(0).normal(size=(2000, 4))
    >>> res = pacmim.HermiteIndex((X[:, 0] + X[:, 1]) ** 2, X).fit(rng=0)
    >>> res.directions.index1.abs().round(1).tolist()
    [0.7, 0.7, 0.0, 0.0]
    """

    def __init__(self, endog: Any, exog: Any, *, missing: str = "raise") -> None:
        self._data = _numeric(from_arrays(endog, exog, missing=missing))

    @classmethod
    def from_formula(cls, formula: str, data: Any, subset: Any = None, *, missing: str = "drop") -> Self:
        """The model of a formula such as "y ~ ." on the rows `subset` of a table.

        Parameters
        ----------
        formula : str
            The response and the predictors.
        data : table
            With named columns.
        subset : array, optional
            A mask, or row labels.
        missing : str, default "drop"
            "drop" fits the complete rows, and "raise" refuses others.

        Returns
        -------
        HermiteIndex
            The model.
        """
        return cls._from_dataset(from_formula(formula, data, subset, missing=missing))

    @classmethod
    def _from_dataset(cls, data: Dataset) -> Self:
        model = cls.__new__(cls)
        model._data = _numeric(data)
        return model

    def fit(
        self,
        algorithm: str = "auto",
        *,
        degree: int | None = None,
        dim: int | None = 1,
        gradient: str = "corrected",
        rng: Any = None,
    ) -> HermiteIndexResults:
        """Estimate the directions.

        Parameters
        ----------
        algorithm : str, default "auto"
            "auto" whitens X, searches over degrees and transformations of y, and refines by least squares.
            The others are the paper's, which take X ~ N(0, I) as given: "algorithm1", "algorithm2", "algorithm3",
            "opt1" (polynomial least squares), "ascent" (Remark 9), "ade" and "phd".
        degree : int, optional
            The harmonic l, which "algorithm1" and "ascent" need; for "auto", "algorithm2", "algorithm3" and
            "opt1" the highest degree L, by default 4.
        dim : int or None, default 1
            How many directions. "auto" and "phd" find more than one, and with None "auto" chooses, 0 included.
        gradient : str
            "corrected", or "printed" for the paper's, which is biased when a_{l-2} is not 0.
        rng : int or Generator, optional
            A seed or a NumPy generator.

        Returns
        -------
        HermiteIndexResults
        """
        one_of(algorithm, "algorithm", ("auto", *ALGORITHMS))
        one_of(gradient, "gradient", ("corrected", "printed"))
        degree = None if degree is None else whole(degree, "degree", 1, MAX_DEGREE)
        dim = None if dim is None else whole(dim, "dim", 1, auto.MAX_DIM)
        data, generator = self._data, np.random.default_rng(seed_of(rng))
        if algorithm in ("auto", "opt1", "phd") and len(data.columns) > MAX_WHITENED:
            raise ValueError(f"there are {len(data.columns)} columns; the limit for {algorithm!r} is {MAX_WHITENED}")
        moments = ColumnMoments.of(data.X)
        warnings = moments.shape_warnings(data.columns)
        if algorithm == "auto":
            x = moments.whitened()
            estimate = _fit_auto(x, data.y, degree or _AUTO_DEGREE, dim, gradient, generator)
        else:
            x = Coordinates(data.X, np.zeros(len(data.columns)))
            estimate = _fit_published(algorithm, x, data.y, degree, dim, gradient, generator)
            warnings += moments.scale_warnings(data.columns)
        warnings += estimate.warnings
        for message in warnings:
            warn(message)
        return HermiteIndexResults(data, HermiteFit.of(estimate, x, data.y, moments, algorithm, gradient, warnings))


def _numeric(data: Dataset) -> Dataset:
    extras = {
        "several responses or censored times": data.y.ndim > 1,
        "groups": bool(data.groupings),
        f"factor of over {MAX_BLOCK} levels": bool(data.exog.encoder.pooled),
        "imputation": data.imputation is not None,
        "formula without predictors": not data.columns,
    }
    if refused := [what for what, is_there in extras.items() if is_there]:
        raise ValueError(
            Message("the Hermite estimators take no ", refused[0], "; see ", Term("MultiIndex", "pacmim()"))
        )
    if data.response.levels:
        raise ValueError(f"the response {data.response.name!r} must hold numbers, not {listing(data.response.levels)}")
    return data


def _fit_auto(
    x: Coordinates, y: np.ndarray, degree: int, dim: int | None, gradient: str, rng: np.random.Generator
) -> Estimate:
    if gradient == "printed":
        printed = Term("gradient='printed'")
        raise ValueError(Message(printed, " is for the published algorithms; 'auto' always corrects it"))
    if (dim or 1) > (most := auto.largest_dim(len(y), x.width)):
        cause = f"{len(y)} rows of {x.X.shape[1]} columns allow dim up to {most}, not {dim or 1}. "
        need = "Dense directions need many more rows than columns; "
        raise ValueError(Message(cause, need, Term("MultiIndex"), " finds sparse ones"))
    return auto.estimate(x, y, degree, dim, rng)


def _fit_published(
    name: str,
    x: Coordinates,
    y: np.ndarray,
    degree: int | None,
    dim: int | None,
    gradient: str,
    rng: np.random.Generator,
) -> Estimate:
    algorithm, default = ALGORITHMS[name]
    if name in ("ade", "phd") and degree not in (None, default):
        raise ValueError(f"{name!r} is the estimator of degree {default}, not {degree}")
    if (degree := degree or default) is None:
        raise ValueError(Message(f"{name!r} needs ", Term("degree="), ", a harmonic in which the link has energy"))
    most = min(x.width, auto.MAX_DIM) if name == "phd" else 1
    if dim is None or dim > most:
        raise ValueError(f"{name!r} allows dim up to {most}, not {dim}; 'auto' finds several and can choose how many")
    if name == "opt1" and len(y) <= x.width + degree:
        raise ValueError(f"'opt1' needs more than {x.width + degree} rows, one for each column and degree")
    return algorithm(Problem(x, y, degree, dim, gradient, rng))
