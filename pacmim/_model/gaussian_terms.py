"""A posterior with a background, as a regression on fixed functions whose coefficients are standard normal a priori.

The link's terms at one typical draw stand for those of all draws, and its slopes in the weights stand for the weights.
What they leave of a draw's predictor is an offset. The variables' own terms are taken at their mean sizes.
"""

import numpy as np

from .._core.draws import Draws
from .._core.model.problem import Priors
from .index_posterior import IndexPosterior
from .link_terms import link_terms, prior_deviations, weight_slopes

_MOST_WEIGHTS = 200
_TURN = 0.5  # radians, over which an index's prior is taken as flat and its link as straight


class GaussianTerms:
    def __init__(self, posterior: IndexPosterior, draws: np.ndarray, priors: Priors, turns: bool) -> None:
        """Only with `turns` are the weights among the terms: their prior must be a uniform direction."""
        assert posterior.frame.background is not None
        self._frame, self._background, chosen = posterior.frame, posterior.frame.background, posterior.draws.take(draws)
        count, outputs = len(draws), chosen.coefficients.shape[1]
        mixing, self.spent = posterior._mixing, self._background.spent
        #: From the core's outputs to the predictor's columns.
        self.mixing = np.full((1, 1), posterior.family.scale) if mixing is None else mixing[draws].mean(axis=0)
        self._typical = chosen.take([np.argsort(chosen.scalar("log_evidence"))[count // 2]])
        self._deviations = prior_deviations(self._typical, priors)
        self._turns = _turns(self._typical)[: _MOST_WEIGHTS * turns]
        seen, self.waves = np.split(chosen.background.reshape(count, outputs, -1), [self._background.seen], 2)
        self._sizes = np.ones(self._background.seen)
        if (own := self._background.own) is not None:
            self._sizes[: len(own)] = own.mean_sizes(seen) + 1e-100
        # Under a wide prior, any point may be taken as a normal draw about a centre that is that far away.
        rng = np.random.default_rng(0)
        link = rng.standard_normal((count, outputs, len(self._deviations)))
        #: Draws by outputs by functions.
        self.coefficients = np.dstack([seen / self._sizes, link])
        self.turned = rng.standard_normal((count, len(self._turns)))

    def at(self, X: np.ndarray, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The functions and the background's waves, by rows; and the turns, by outputs by rows."""
        columns = self._frame.columns(X, linear, np.empty((0, len(X))))
        seen, waves = np.split(self._background.functions(columns), [self._background.seen])
        link = link_terms(self._typical, columns) * self._deviations[:, None]
        return np.vstack([seen * self._sizes[:, None], link]), waves, weight_slopes(self._typical, columns, self._turns)


def _turns(draw: Draws) -> np.ndarray:
    """Changes of the weights, at right angles to their own index's."""
    from scipy.linalg import block_diag, null_space

    indices = np.split(draw.entries[:, 1], draw.indices[:, 0].astype(int).cumsum())[:-1]
    blocks = [null_space(own[None]).T * _TURN * np.sqrt(np.mean(own**2)) for own in indices]
    return np.asarray(block_diag(np.empty((0, 0)), *blocks))
