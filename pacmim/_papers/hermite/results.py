"""What a fit of HermiteIndex reports."""

from functools import cached_property
from statistics import NormalDist
from typing import Any, Self

import numpy as np
import pandas as pd

from ..._base.arguments import between
from ..._base.messages import Message, warn
from ..._data import Dataset, Rows
from ..._storage.archive import Stored
from ..._storage.pickles import public
from ..._summary import Summary, interval, number
from ...bounds._certificate import Certificate, certify_held_out
from ...bounds._losses import read_loss
from .fitted import HermiteFit
from .passes import unit
from .spectrum import hermite_spectrum, order_of_degeneracy

_SHOWN_COLUMNS = 20


@public()
class HermiteIndexResults(Stored):
    """The directions that `HermiteIndex.fit` found, and a polynomial link in them.

    Attributes
    ----------
    algorithm : str
        The one that was run.
    degree : int
        The harmonic that gave the direction; for "auto" and "opt1", the degree of the polynomial that refined it.
    dim : int
        The number of directions.
    nobs : int
        The number of rows.
    """

    def __init__(self, data: Dataset, fit: HermiteFit) -> None:
        self._data, self._fit = data, fit
        self.algorithm, self.degree, self.dim, self.nobs = fit.algorithm, fit.degree, fit.weights.shape[1], len(data.y)
        self._names = [f"index{k + 1}" for k in range(self.dim)]

    def __repr__(self) -> str:
        return f"<HermiteIndexResults: {self._data.response.name}, {self.nobs} rows, dim {self.dim}; see summary()>"

    @property
    def loadings(self) -> pd.DataFrame:
        """Weights per standard deviation, of indices with variance 1, the largest positive."""
        return pd.DataFrame(self._fit.weights * self._fit.column_sd[:, None], self._data.columns, self._names)

    @property
    def directions(self) -> pd.DataFrame:
        """The same indices in the units of the data, as columns of length 1."""
        return pd.DataFrame(unit(self._fit.weights), self._data.columns, self._names)

    @property
    def params(self) -> pd.Series:
        """The entries of `loadings`, labelled "index1:x1"."""
        labels = [f"{index}:{column}" for index in self._names for column in self._data.columns]
        return pd.Series(self.loadings.to_numpy().ravel(order="F"), labels)

    def cov_params(self) -> pd.DataFrame:
        """The sandwich covariance of `params`, for how far each index is from the true index space.

        Returns
        -------
        DataFrame
            Labelled as `params`.
        """
        if self._fit.covariance is None:
            raise ValueError(f"{self.algorithm!r} has no standard errors; 'auto' and 'opt1' have")
        return pd.DataFrame(self._fit.covariance, self.params.index, self.params.index, copy=True)

    @property
    def bse(self) -> pd.Series:
        """Standard errors of `params`; NaN unless the algorithm is "auto" or "opt1"."""
        covariance = self._fit.covariance
        return pd.Series(np.nan if covariance is None else np.sqrt(np.abs(np.diag(covariance))), self.params.index)

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Normal intervals for `params`, as columns 0 and 1.

        Parameters
        ----------
        alpha : float, default 0.05
            The intervals have probability 1 - alpha.

        Returns
        -------
        DataFrame
            The lower and upper ends.
        """
        reach = NormalDist().inv_cdf(1 - between(alpha, "alpha") / 2) * self.bse
        return pd.DataFrame({0: self.params - reach, 1: self.params + reach})

    @cached_property
    def _indices(self) -> np.ndarray:
        return self._fit.indices(self._data.X)

    @property
    def spectrum(self) -> pd.DataFrame:
        """By degree l: the `coefficient` a_l of index1 with its `se`, the `share` of the variance of y in all the
        indices' harmonics of that degree, and the `pvalue` that they are all zero. It assumes Gaussian indices."""
        return hermite_spectrum(self._indices, self._data.y)

    @property
    def order_of_degeneracy(self) -> int | None:
        """The lowest degree of `spectrum` with a p-value below 0.001 (Definition 4), or None."""
        return order_of_degeneracy(self.spectrum)

    @property
    def fittedvalues(self) -> Any:
        """The link at the training rows."""
        return self._data.rows().wrap(self._fit.link(self._indices))

    @property
    def resid(self) -> Any:
        """The response less `fittedvalues`."""
        return self._data.y - self.fittedvalues

    @property
    def scale(self) -> float:
        """The residual variance."""
        used = self.dim * (len(self._data.columns) - self.dim) + len(self._fit.link_coefficients)
        return float(np.sum(self.resid**2) / (self.nobs - used)) if used < self.nobs else np.nan

    def transform(self, new: Any = None) -> Any:
        """The standardised indices of new rows, or of the training rows.

        Parameters
        ----------
        new : table or array, optional
            Rows of the predictors; by default the training rows.

        Returns
        -------
        DataFrame or ndarray
            Rows by indices.
        """
        rows = self._data.rows(new)
        return rows.wrap(rows.averaged(lambda X, _: self._fit.indices(X)), self._names)

    def predict(self, new: Any = None) -> Any:
        """The link at new rows. Each index, and the prediction, is held to its range in training.

        Parameters
        ----------
        new : table or array, optional
            Rows of the predictors; by default the training rows.

        Returns
        -------
        Series or ndarray
            A number for each row, with a table's labels.
        """
        rows = self._data.rows(new)
        Z, (low, high) = self._fit.indices(rows.X), self._fit.index_range
        if far := np.count_nonzero((np.abs(Z - (low + high) / 2) > 0.75 * (high - low)).any(axis=1)):
            warn(f"{far} rows lie far outside the training data; their indices were held to its range")
        return rows.wrap(self._means(rows))

    def _means(self, rows: Rows) -> np.ndarray:
        return rows.averaged(lambda X, _: self._fit.link(self._fit.indices(X)))

    def certify(self, held_out: Any, *, clip: float, delta: float = 0.05) -> Certificate:
        """Bound E min((y - predict(x))^2, clip), with probability 1 - delta, from rows that the fit has not seen.

        Parameters
        ----------
        held_out : table or tuple
            A table with the response among its columns, or a pair (y, X).
        clip : float
            The largest squared error that counts. Fix it before looking at `held_out`.
        delta : float, default 0.05
            The chance that the bound fails.

        Returns
        -------
        Certificate
            The bound, and whether it is vacuous.
        """
        loss = read_loss(self._data, False, None, clip, None)
        return certify_held_out(self._data, self._means, held_out, loss, delta)

    def summary(self, alpha: float = 0.05) -> Summary:
        """The loadings with their intervals, the Hermite spectrum, and any warnings.

        Parameters
        ----------
        alpha : float, default 0.05
            The intervals have probability 1 - alpha.

        Returns
        -------
        Summary
            To print, or to take as text, HTML or LaTeX.
        """
        data, fit, spectrum = self._data, self._fit, self.spectrum
        dropped = f" ({data.dropped} dropped)" if data.dropped else ""
        printed = ", printed gradient" if fit.gradient == "printed" else ""
        explained = 1 - np.mean(self.resid**2) / data.y.var()
        head = [
            f"Hermite index model: {data.formula or data.response.name}   n {self.nobs}{dropped}",
            f"Algorithm {self.algorithm} (degree {self.degree}{printed})   indices {self.dim}   "
            f"order of degeneracy {order_of_degeneracy(spectrum) or 'not found'}",
            f"Training R2 {explained:.3f}   residual SD {number(np.sqrt(self.scale))}",
        ]
        harmonics = pd.DataFrame(
            {
                "degree": spectrum.index,
                "index1 coefficient (se)": [
                    f"{number(a)} ({number(se, 2)})" for a, se in spectrum[["coefficient", "se"]].to_numpy()
                ],
                "share of variance": [f"{share:.1%}" for share in spectrum.share],
                "p": [f"{p:.3f}" for p in spectrum.pvalue],
            }
        )
        warnings = [Message("Warning: ", message, ".") for message in fit.warnings]
        return Summary([head, *self._loading_blocks(alpha), harmonics, warnings])

    def _loading_blocks(self, alpha: float) -> list[Any]:
        if not self.dim:
            return [["No direction explains the response better than chance would."]]
        estimates, (lower, upper) = self.params.to_numpy(), self.conf_int(alpha).to_numpy().T
        if self._fit.covariance is None:
            title, cells = "per SD", [f"{estimate:z.3f}" for estimate in estimates]
        else:
            title, cells = f"per SD [{100 * (1 - alpha):g}%]", list(map(interval, estimates, lower, upper))
        table = pd.DataFrame(np.reshape(cells, (self.dim, -1)).T, columns=self._names)
        table.insert(0, title, self._data.columns)
        shown = np.sort(np.argsort(-self.loadings.abs().max(axis=1).to_numpy())[:_SHOWN_COLUMNS])
        hidden = len(table) - len(shown)
        return [table.iloc[shown], [f"{hidden} columns with smaller loadings are not shown."] if hidden else []]

    def _to_payload(self) -> dict[str, Any]:
        return {"data": self._data.to_payload(), "fit": vars(self._fit)}

    @classmethod
    def _from_payload(cls, payload: dict[str, Any]) -> Self:
        return cls(Dataset.from_payload(payload["data"]), HermiteFit(**payload["fit"]))
