"""Several responses with correlated Gaussian noise.

The core regresses each on the shared indices and on the responses before it, with independent noise. Solving that
triangular system gives the means. The parameters here are the entries of the noise's Cholesky factor.
"""

import numpy as np

from .._base.messages import Message, Term
from .._contract.family import Family, Given, noise_shape
from .._contract.inputs import Observations, Specification
from .._contract.unseen import draw_effects
from .._core.families.gaussian import Gaussian
from .continuous import location_and_scale


class Several(Family):
    name = "several"
    is_chosen_by_name = False
    is_continuous = is_gaussian = has_dispersion = True

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Family:
        if specification.lam is not None:
            raise ValueError(Message(Term("lam"), " sets the noise of one response, so it cannot be used with several"))
        centre, scale = np.transpose([location_and_scale(y, data) for y in data.y.T])
        return cls((), centre, scale, data.mean_weight)

    @property
    def title(self) -> str:
        return "gaussian"

    def core(self) -> Gaussian:
        return Gaussian(None, len(self.scale))

    def in_core_units(self, y: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.ascontiguousarray(((y - offset[:, None] - self.centre) / self.scale).T), np.zeros(y.T.shape)

    def mixing(self, earlier: np.ndarray) -> np.ndarray:
        return self.scale[:, None] * np.linalg.inv(np.eye(len(self.scale)) - np.pad(earlier, [(0, 0), (0, 0), (0, 1)]))

    def parameters(self, stored: np.ndarray, mixing: np.ndarray | None) -> np.ndarray:
        assert mixing is not None
        return np.reshape(mixing * stored[:, None], (len(stored), -1))

    def residual_covariance(self, parameters: np.ndarray) -> np.ndarray:
        root = parameters.reshape(-1, len(self.scale), len(self.scale))
        return root @ root.mT * self.weight_scale

    def _root(self, given: Given) -> np.ndarray:
        """Draws by rows, where one row stands for all if they weigh the same."""
        weights = given.weights if np.ptp(given.weights) else given.weights[:1]
        return given.parameters.reshape(-1, 1, len(self.scale), len(self.scale)) / np.sqrt(weights)[:, None, None]

    def log_density(self, y: np.ndarray, predictor: np.ndarray, given: Given) -> np.ndarray:
        return _log_normal(y - predictor, self._root(given))

    def log_marginal(self, y: np.ndarray, predictor: np.ndarray, given: Given, spread: np.ndarray) -> np.ndarray:
        root = self._root(given)
        return _log_normal(y - predictor, np.linalg.cholesky(root @ root.mT + spread @ spread.mT))

    def variance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        return (self._root(given) ** 2).sum(axis=-1)

    def simulate(self, predictor: np.ndarray, given: Given, rng: np.random.Generator, common: bool) -> np.ndarray:
        return predictor + draw_effects(self._root(given), rng, noise_shape(predictor, common))


def _log_normal(noise: np.ndarray, root: np.ndarray) -> np.ndarray:
    """`root` is lower triangular."""
    white = np.zeros(noise.shape)
    for c in range(noise.shape[-1]):
        white[..., c] = (noise[..., c] - (root[..., c, :c] * white[..., :c]).sum(axis=-1)) / root[..., c, c]
    return -(white**2 / 2 + np.log(np.sqrt(2 * np.pi) * np.diagonal(root, axis1=-2, axis2=-1))).sum(axis=-1)
