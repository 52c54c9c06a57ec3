"""Declared blocks of columns."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from ..._base.arguments import between
from ..._results.blocks.mixture import mixture_effect
from ..._results.blocks.weights import chosen_blocks, index_weights
from ..._results.effects.changes import read_comparison
from ..._results.effects.question import ask
from ..._results.plots import blocks as plots
from .base import Base

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Blocks(Base):
    def index_weights(self, block: Any = None, alpha: float = 0.05) -> pd.DataFrame:
        """The weights of a block's columns, given that the block is in the model.

        Positive weights are shares that sum to 1. Others are per standard deviation, in an index of variance 1.
        Several smooth indices are made uncorrelated, and come in order of importance.

        Parameters
        ----------
        block : str or list of str, optional
            By default every block.
        alpha : float
            Intervals have probability 1 - alpha.

        Returns
        -------
        DataFrame
            `block`, `index` (from 1), `variable`, `estimate`, `se`, `lower`, `upper`, and `inclusion`: the probability
            that the model has this index, with this column in it. A block that is in no draw has NaN weights.

        Examples
        --------
        >>> import numpy as np, pandas as pd, pacmim
        >>> rng = np.random.default_rng(0)
        >>> table = pd.DataFrame(rng.normal(size=(300, 3)), columns=["lead", "zinc", "tin"])
        >>> table["y"] = -np.tanh(0.7 * table.lead + 0.3 * table.zinc) + rng.normal(0, 0.05, 300)
        >>> model = pacmim.MultiIndex.from_formula("y ~ index(lead, zinc, tin, weights='positive')", table)
        >>> model.fit("map", rng=0).index_weights().estimate.round(1).tolist()
        [0.7, 0.3, 0.0]
        """
        return index_weights(self._fit, chosen_blocks(self._fit, block, "block"), between(alpha, "alpha"))

    def mixture_effect(
        self,
        blocks: Any = None,
        quantiles: Any = (0.1, 0.25, 0.5, 0.75, 0.9),
        reference: float = 0.5,
        alpha: float = 0.05,
        *,
        new: Any = None,
        by: Any = None,
        wts: Any = None,
        which: str = "mean",
        times: Any = None,
        re_form: str | None = None,
        given: float | None = None,
        comparison: str = "difference",
        hypothesis: str | None = None,
    ) -> pd.DataFrame:
        """The change in the average response with all the blocks' columns at a quantile, from all at `reference`.

        The other variables stay as observed. As in `contrast`, the overall effect is not shrunk.

        Parameters
        ----------
        blocks : str or list of str, optional
            By default all of them.
        quantiles : list of float
            Of each column, in the training rows.
        reference : float
            The quantile that the others are compared with.
        alpha : float
            Intervals have probability 1 - alpha.
        new : table, optional
            Rows to average over; by default the training rows.
        by : str or list of str, optional
            Columns of the model or of `new`. Averages are taken within each observed combination.
        wts : array or str, optional
            The rows' weights in the average; by default their trials, frequency or sampling weights, never precisions.
        which : str
            The mean response, the predictor ("linear"), or another quantity of the family, as in `contrast`.
        times : float or list of float, optional
            Required by "survival", "risk" and "rmst".
        re_form : {"typical", "conditional", "marginal"}, optional
            Group effects at 0, each row's own, or integrated out. By default the average is of the groups' population.
        given : float, optional
            A time at which each row is known to be at risk.
        comparison : {"difference", "ratio", "odds_ratio"}
            Of the two averages, within each draw. A ratio's estimate is its posterior median.
        hypothesis : {None, "reference"}
            With "reference", each subgroup less (for ratios, over) the first, whose rows go.

        Returns
        -------
        DataFrame
            Any keys, then `quantile`, `estimate`, `se`, `lower` and `upper`.
        """
        chosen, alpha = chosen_blocks(self._fit, blocks, "blocks"), between(alpha, "alpha")
        question = ask(self._fit, new, by, wts, which, times, re_form, given)
        compare = read_comparison(question, comparison, hypothesis)
        return mixture_effect(question, chosen, quantiles, reference, alpha, compare)

    def plot_weights(self, block: Any = None, alpha: float = 0.05, *, ax: Any = None) -> "Figure":
        """Draw `index_weights`: smooth ones as a curve, and otherwise the 30 largest.

        Parameters
        ----------
        block : str or list of str, optional
            By default every block.
        alpha : float
            Intervals have probability 1 - alpha.
        ax : Axes or list of Axes, optional
            Where to draw, one for each index; by default on a new figure.

        Returns
        -------
        Figure
            The figure that was drawn on.
        """
        kinds = {each.name: each.weights for each in self._fit.specification.blocks}
        return plots.weights(ax, self.index_weights(block, alpha), kinds)

    def plot_mixture(
        self,
        blocks: Any = None,
        quantiles: Any = (0.1, 0.25, 0.5, 0.75, 0.9),
        reference: float = 0.5,
        alpha: float = 0.05,
        *,
        ax: Any = None,
        new: Any = None,
        by: Any = None,
        wts: Any = None,
        which: str = "mean",
        times: Any = None,
        re_form: str | None = None,
        given: float | None = None,
        comparison: str = "difference",
        hypothesis: str | None = None,
    ) -> "Figure":
        """Draw `mixture_effect`, with a curve for each key.

        Parameters
        ----------
        blocks : str or list of str, optional
            By default all of them.
        quantiles : list of float
            Of each column, in the training rows.
        reference : float
            The quantile that the others are compared with.
        alpha : float
            Intervals have probability 1 - alpha.
        ax : Axes, optional
            Where to draw; by default on a new figure.
        new : table, optional
            Rows to average over; by default the training rows.
        by : str or list of str, optional
            Columns of the model or of `new`. Averages are taken within each observed combination.
        wts : array or str, optional
            The rows' weights in the average; by default their trials, frequency or sampling weights, never precisions.
        which : str
            The mean response, the predictor ("linear"), or another quantity of the family, as in `contrast`.
        times : float or list of float, optional
            Required by "survival", "risk" and "rmst".
        re_form : {"typical", "conditional", "marginal"}, optional
            Group effects at 0, each row's own, or integrated out. By default the average is of the groups' population.
        given : float, optional
            A time at which each row is known to be at risk.
        comparison : {"difference", "ratio", "odds_ratio"}
            Of the two averages, within each draw. A ratio's estimate is its posterior median.
        hypothesis : {None, "reference"}
            With "reference", each subgroup less (for ratios, over) the first, whose rows go.

        Returns
        -------
        Figure
            The figure that was drawn on.
        """
        fit, chosen = self._fit, chosen_blocks(self._fit, blocks, "blocks")
        question = ask(fit, new, by, wts, which, times, re_form, given)
        compare = read_comparison(question, comparison, hypothesis)
        table = mixture_effect(question, chosen, quantiles, reference, between(alpha, "alpha"), compare)
        label = f"{comparison.replace('_', ' ')} in {question.scale.label(fit.data, fit.family)}"
        return plots.mixture(ax, table, [each.name for each in chosen], label, comparison != "difference")
