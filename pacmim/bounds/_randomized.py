"""The predictor that a PAC-Bayes certificate is about; `_pac_bayes` has the notation."""

from typing import Any, Self

import numpy as np

from .._base.arguments import seed_of
from .._contract.posterior import Posterior
from .._data import Dataset, Rows
from .._storage.archive import Stored, find_class
from .._storage.pickles import public

_BLOCK_ROWS = 10_000


@public("pacmim.bounds")
class RandomizedPredictor(Stored):
    """A random regression function, Gaussian at each x. Its certificate bounds the risk averaged over its draws."""

    def __init__(self, data: Dataset, posterior: Posterior, mean: np.ndarray, root: np.ndarray) -> None:
        self._data, self._posterior, self._mean, self._root = data, posterior, mean, root

    def predict(self, new: Any = None, *, linear: Any = None, offset: Any = None, rng: Any = None) -> Any:
        """One random function at the new rows. The same seed gives the same function.

        Parameters
        ----------
        new : table or array, optional
            Rows of the predictors; by default the training rows.
        linear : table or array, optional
            The new rows' linear covariates, unless `new` has them.
        offset : array, optional
            The new rows' offset, unless `new` has it.
        rng : int or Generator, optional
            A seed or a NumPy generator.

        Returns
        -------
        Series or ndarray
            A number for each row, with a table's labels.
        """
        rows = self._data.rows(new, linear, offset)
        centre, deviations = features(self._posterior, rows, len(self._mean))
        v = self._mean + self._root @ np.random.default_rng(seed_of(rng)).standard_normal(len(self._mean))
        return rows.wrap(centre + deviations @ v)

    def moments(self, new: Any = None, *, linear: Any = None, offset: Any = None) -> tuple[Any, Any]:
        """The mean and the standard deviation of `predict` at each row.

        Parameters
        ----------
        new : table or array, optional
            Rows of the predictors; by default the training rows.
        linear : table or array, optional
            The new rows' linear covariates, unless `new` has them.
        offset : array, optional
            The new rows' offset, unless `new` has it.

        Returns
        -------
        tuple
            The means and the standard deviations, each as `predict` gives its numbers.
        """
        rows = self._data.rows(new, linear, offset)
        centre, deviations = features(self._posterior, rows, len(self._mean))
        return rows.wrap(centre + deviations @ self._mean), rows.wrap(np.linalg.norm(deviations @ self._root, axis=1))

    def _to_payload(self) -> dict[str, Any]:
        posterior = {"kind": type(self._posterior).__name__, "payload": self._posterior.to_payload()}
        return {"data": self._data.to_payload(), "posterior": posterior, "mean": self._mean, "root": self._root}

    @classmethod
    def _from_payload(cls, payload: dict[str, Any]) -> Self:
        posterior = find_class(payload["posterior"]["kind"]).from_payload(payload["posterior"]["payload"])
        return cls(Dataset.from_payload(payload["data"]), posterior, payload["mean"], payload["root"])


def features(posterior: Posterior, rows: Rows, count: int) -> tuple[np.ndarray, np.ndarray]:
    """m and D, from `count` evenly spaced draws."""
    draws = np.linspace(0, len(posterior.trace["dim"]) - 1, count).round().astype(int)
    values = np.empty((len(rows.X), count))
    for first in range(0, len(values), _BLOCK_ROWS):
        block = rows.take(slice(first, first + _BLOCK_ROWS))
        predictor = block.averaged(lambda X, linear: posterior.predictor(X, linear, draws).T).T
        values[first : first + _BLOCK_ROWS] = posterior.response(
            predictor if block.offset is None else predictor + block.offset, draws
        ).T
    centre = values.mean(axis=1)
    return centre, (values - centre[:, None]) / np.sqrt(count)
