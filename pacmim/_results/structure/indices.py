"""The indices at the modal dimension.

A draw's indices come in any order and with any signs. Each draw is matched to a common reference by the correlation
of index values, and only then averaged.
"""

from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array

from ..._base.arguments import between
from ..._contract.posterior import Posterior
from ..fit import Fit, evenly, row_blocks
from . import projection

_DRAWS = 2000
_ROUNDS = 4
_LINKS = 8  # draws whose mean link stands for the fit's
_LIKELY = 1 / 3  # the inclusion from which a variable with own terms has a weight
_STABLE = 0.9  # the correlation with the estimate that nine draws in ten must reach


def dim_probs(fit: Fit) -> pd.Series:
    dims = fit.point.posterior.trace["dim"].astype(int)
    counts = np.bincount(dims, minlength=fit.posterior.max_dim + 1)
    return pd.Series(counts / len(dims), name="probability").rename_axis("dim")


def index_values(posterior: Posterior, X: np.ndarray, weights: csr_array, transformed: np.ndarray) -> np.ndarray:
    """Rows by indices."""
    values = np.empty((len(X), weights.shape[0]))
    for flag in np.unique(transformed):
        chosen = np.flatnonzero(transformed == flag)
        for where in row_blocks(len(X), X.shape[1]):
            values[where, chosen] = posterior.features(X[where], bool(flag)) @ weights[chosen].T
    return values


def _best_orders(match: np.ndarray) -> np.ndarray:
    from scipy.optimize import linear_sum_assignment  # late: the import takes as long as a small fit

    return np.array([linear_sum_assignment(scores, maximize=True)[1] for scores in match])


class Indices:
    """The aligned draws, and what is reported from them.

    In draw `draws[s]`, the reported index k is `signs[s, k]` times that draw's own index `order[s, k]`.
    """

    def __init__(self, fit: Fit) -> None:
        self.fit, self.dim = fit, int(dim_probs(fit).argmax())
        self.names = [f"index{k + 1}" for k in range(self.dim)]
        at_mode = np.flatnonzero(np.diff(fit.posterior.first_index) == self.dim)
        self.draws = fit.draws(_DRAWS) if len(at_mode) == fit.size else at_mode[evenly(len(at_mode), _DRAWS)]
        self.order = np.tile(np.arange(self.dim), (len(self.draws), 1))
        self.signs, self.agreement = np.ones(self.order.shape), np.ones(self.order.shape)
        self.loadings = np.zeros((self.dim, len(fit.data.columns)))
        self.log_scale, self.contribution = np.zeros(self.dim, dtype=bool), np.zeros(self.dim)
        self._weights = fit.posterior.weights
        if self.dim:
            self._align()
            if fit.posterior.in_background is not None:
                self._take_in_background()
            self.loadings /= np.maximum(self.values(fit.data.X).std(axis=0), 1e-12)[:, None]
            self._put_in_order()

    @property
    def _rows(self) -> np.ndarray:
        """Of the posterior's `weights`, as (draws, dim)."""
        return self.fit.posterior.first_index[self.draws][:, None] + self.order

    def aligned_weights(self, k: int) -> csr_array:
        """Index k's weights in each draw."""
        return csr_array(diags_array(self.signs[:, k]) @ self._weights[self._rows[:, k]])

    def _align(self) -> None:
        posterior, point = self.fit.posterior, self.fit.point.posterior
        X = self.fit.data.X[self.fit.some_rows(5000)]
        own_rows = self._rows.ravel()
        weights, transformed = posterior.weights[own_rows], posterior.transformed[own_rows]
        features = {flag: posterior.features(X, bool(flag)) for flag in np.unique(transformed)}
        best = self.draws[np.argmax(posterior.trace["log_evidence"][self.draws])] if self.fit.is_sampled else 0
        start = point.first_index[best] + np.arange(self.dim)
        self.loadings, self.log_scale = point.weights[start].toarray(), point.transformed[start]
        for _ in range(_ROUNDS if self.fit.is_sampled else 1):
            reference = self.values(X)
            reference /= np.maximum(np.sqrt((reference**2).mean(axis=0)), 1e-12) * len(X)
            correlation = np.empty((len(own_rows), self.dim))  # a draw's indices have variance 1 already
            for flag, columns in features.items():
                correlation[transformed == flag] = weights[np.flatnonzero(transformed == flag)] @ (
                    columns.T @ reference
                )
            by_draw = correlation.reshape(-1, self.dim, self.dim).transpose(0, 2, 1)
            match = np.abs(by_draw) - 2 * self._different_roles
            self.order = self.order if self.dim == 1 else _best_orders(match)
            matched = np.take_along_axis(by_draw, self.order[:, :, None], axis=2)[:, :, 0]
            self.signs, self.agreement = np.where(matched < 0, -1.0, 1.0), np.minimum(np.abs(matched), 1)
            if self.fit.is_sampled:
                self.loadings = np.array([self.aligned_weights(k).mean(axis=0) for k in range(self.dim)])
                self.log_scale = posterior.transformed[self._rows].mean(axis=0) > 0.5

    @cached_property
    def _whole(self) -> projection.WholePredictor:
        return projection.WholePredictor(self.fit, self.draws)

    def _take_in_background(self) -> None:
        """Each index has its usual columns, with the weights that best describe the whole predictor."""
        posterior, drawn = self.fit.posterior, [self.aligned_weights(k) for k in range(self.dim)]
        acts = self.fit.included[self.draws].toarray() > 0
        supports = [projection.usual_columns(weights.toarray() != 0, acts, self._whole.X) for weights in drawn]
        if posterior.own_acts is not None:  # a variable's line may do its work outside every index
            outside = np.setdiff1d(np.flatnonzero(posterior.own_acts.mean(axis=0) > _LIKELY), np.concatenate(supports))
            supports = [np.union1d(own, outside) for own in supports]
        features = [
            posterior.features(self._whole.X, bool(flag))[:, own]
            for flag, own in zip(self.log_scale, supports, strict=True)
        ]
        index, columns = np.repeat(np.arange(self.dim), list(map(len, supports))), np.concatenate(supports)
        own = np.hstack([weights[:, support].toarray() for weights, support in zip(drawn, supports, strict=True)])
        best, found = projection.best_weights(
            self._whole, features, self.loadings[index, columns], own, self._mean_link
        )
        for k, values in enumerate(features):
            covariance, part = np.atleast_2d(np.cov(values.T, ddof=0)), index == k
            if not (is_in := acts[:, supports[k]]).all():
                found[:, part] = projection.on_supports(found[:, part], is_in, covariance)
                mean = found[:, part].mean(axis=0)
                best[part] = mean / np.sqrt(mean @ covariance @ mean)
            self.agreement[:, k] = np.minimum(np.abs(found[:, part] @ covariance @ best[part]), 1)
        self.loadings[:] = 0
        self.loadings[index, columns] = best
        where = self._rows[:, index].ravel(), np.tile(columns, len(found))
        self._weights = csr_array(((found * self.signs[:, index]).ravel(), where), shape=self._weights.shape)

    @property
    def _different_roles(self) -> np.ndarray:
        """Pairs of indices that the user opened to different columns, and that must not be exchanged."""
        roles = self.fit.specification.indices or [()] * self.dim
        return np.array([[self.dim * (one != other) for other in roles] for one in roles])

    def _put_in_order(self) -> None:
        """By falling contribution, unless the user gave the order; the largest weight of each is positive."""
        flip = np.sign(self.loadings[np.arange(self.dim), np.abs(self.loadings).argmax(axis=1)])
        self.loadings, self.signs = self.loadings * flip[:, None] + 0.0, self.signs * flip
        self.contribution = self._contribution()
        if self.fit.specification.indices is None:
            rank = np.argsort(-self.contribution, kind="stable")
            self.loadings, self.log_scale = self.loadings[rank], self.log_scale[rank]
            self.order, self.signs, self.agreement = self.order[:, rank], self.signs[:, rank], self.agreement[:, rank]
            self.contribution = self.contribution[rank]
            vars(self).pop("_smoother", None)  # it was of the former order

    def _contribution(self) -> np.ndarray:
        """Each index's share of the summed squared changes in the link when one index is shuffled among rows."""
        if self.dim == 1:
            return np.ones(1)
        X = self.fit.data.X[self.fit.some_rows(500)]
        partner, total = np.random.default_rng(0).permutation(len(X)), np.zeros(self.dim)
        chosen = evenly(len(self.draws), 40)
        for s, Z in zip(chosen, self.draw_values(chosen, X), strict=True):
            shuffled = np.tile(Z, (self.dim + 1, 1, 1))
            for k in range(self.dim):
                shuffled[k + 1, :, k] = Z[partner, k]
            links = self.link(s, shuffled)
            total += (((links[1:] - links[0]) / self.fit.family.scale) ** 2).mean(axis=(1, 2))
        return total / (total.sum() or 1)

    def values(self, X: np.ndarray) -> np.ndarray:
        """The estimated indices, as rows by indices."""
        return index_values(self.fit.posterior, X, csr_array(self.loadings), self.log_scale)

    def draw_values(self, chosen: np.ndarray, X: np.ndarray) -> np.ndarray:
        """The aligned indices of some of `draws`, as (chosen, rows, dim)."""
        posterior, rows = self.fit.posterior, self._rows[chosen].ravel()
        values = index_values(posterior, X, self._weights[rows], posterior.transformed[rows])
        return (values.reshape(len(X), len(chosen), self.dim) * self.signs[chosen]).transpose(1, 0, 2)

    def link(self, s: int, Z: np.ndarray) -> np.ndarray:
        """The link of draw `draws[s]` at aligned index values, from (..., dim) to (..., the predictor's columns).

        It includes what a background or a propensity adds along the indices.
        """
        link: projection.Link = partial(self._own_link, s)
        if projection.applies(self.fit):
            smoother, at, share = self._smoother
            link = smoother.beside(link, link(at), share, self._whole.values[s])
        return link(Z.reshape(-1, self.dim)).reshape(*Z.shape[:-1], -1)

    @cached_property
    def _smoother(self) -> tuple[projection.Smoother, np.ndarray, float]:
        whole, at = self._whole, self.values(self._whole.X)
        smoother = projection.Smoother(whole, at, pairs=True)
        return smoother, at, smoother.share(self._mean_link(at), whole.mean, whole.scale)

    def _mean_link(self, Z: np.ndarray) -> np.ndarray:
        return np.asarray(np.mean([self._own_link(s, Z) for s in evenly(len(self.draws), _LINKS)], axis=0))

    def _own_link(self, s: int, Z: np.ndarray) -> np.ndarray:
        own = np.empty(Z.shape)
        own[..., self.order[s]] = Z * self.signs[s]
        return self.fit.posterior.link(int(self.draws[s]), own).reshape(len(Z), -1)

    def frame(self, values: np.ndarray) -> pd.DataFrame:
        """(dim, columns) as columns by indices."""
        return pd.DataFrame(values.T, self.fit.data.columns, self.names)

    @property
    def directions(self) -> np.ndarray:
        raw = self.loadings / self.fit.posterior.column_sd
        return raw / np.linalg.norm(raw, axis=1, keepdims=True)

    @property
    def rank(self) -> int:
        """The dimension that the loadings span, where a direction within about 4 degrees of the rest adds none."""
        unit = self.loadings / np.linalg.norm(self.loadings, axis=1, keepdims=True)
        return int((np.linalg.svd(unit, compute_uv=False) > 0.05).sum()) if self.dim else 0

    @property
    def table(self) -> pd.DataFrame:
        agreement = np.quantile(self.agreement, 0.1, axis=0)
        columns = {"contribution": self.contribution, "agreement": agreement, "unstable": agreement < _STABLE}
        uses_skewed = (np.abs(self.loadings[:, self.fit.posterior.skewed]) > 0.01).any(axis=1)
        return pd.DataFrame(columns | {"log_scale": self.log_scale & uses_skewed}, self.names)

    def credible_radius(self, alpha: float) -> float:
        level, rank = 1 - between(alpha, "alpha"), self.rank
        if not rank:
            return 0.0
        X = self.fit.data.X[self.fit.some_rows(500)]

        def span(Z: np.ndarray) -> np.ndarray:
            return np.linalg.svd(Z, full_matrices=False)[0][..., :rank]

        overlap = span(self.values(X)).T @ span(self.draw_values(evenly(len(self.draws), 400), X))
        cosines = np.linalg.svd(overlap, compute_uv=False)[:, -1]
        return float(np.quantile(np.degrees(np.arccos(np.minimum(cosines, 1))), level))
