"""A model of a table's variables, for filling its gaps: jointly Gaussian scores, fitted by EM.

A number's score is the normal quantile of its rank, and a class is scored by its dummies. Gaps are drawn one variable
after another: a number from its Gaussian distribution given the others, and a class by linear discriminant analysis.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import log_softmax, ndtri

from .margins import Margin, scores_of

_BLOCK_CELLS = 2_000_000
_EM_ROWS, _EM_STEPS, _EM_TOLERANCE = 20_000, 50, 1e-3
_SHRINKAGES = np.geomspace(1e-4, 0.9, 25)


class _Distribution(NamedTuple):
    """Of the missing scores of some rows."""

    mean: np.ndarray  # (rows, k)
    root: np.ndarray  # (rows, k, k), lower triangular


@dataclass
class Copula:
    margins: list[Margin]
    mean: np.ndarray
    covariance: np.ndarray

    @classmethod
    def learn(cls, margins: list[Margin], values: np.ndarray, counts: np.ndarray) -> Self:
        rows = np.random.default_rng(0).permutation(len(values))[:_EM_ROWS]
        scores, weights = scores_of(margins, values[rows]), counts[rows] / counts[rows].sum()
        absent, width = np.isnan(scores), scores.shape[1]
        mean, covariance, filled, shrinkage = np.zeros(width), np.eye(width), np.nan_to_num(scores), 0.0
        groups = list(_by_count(absent))
        for step in range(_EM_STEPS):
            precision, spread = np.linalg.inv(covariance), np.zeros(width * width)
            for own, columns in groups:
                centre, variance = _given_the_rest(scores[own], columns, mean, precision)
                filled[own[:, None], columns] = centre
                cells = columns[:, :, None] * width + columns[:, None, :]
                spread += np.bincount(cells.ravel(), (variance * weights[own, None, None]).ravel(), width * width)
            mean, before = weights @ filled, covariance
            if step in (0, 3):
                shrinkage = _best_shrinkage(filled - mean)
            moments = ((filled - mean).T * weights) @ (filled - mean) + spread.reshape(width, width)
            covariance = (1 - shrinkage) * moments + shrinkage * np.eye(width)
            if not groups or (step > 3 and np.abs(covariance - before).max() < _EM_TOLERANCE):
                break
        return cls(margins, mean, covariance)

    def first(self, count: int) -> "Copula":
        """The model of the first variables alone."""
        width = self._starts[count]
        return Copula(self.margins[:count], self.mean[:width], self.covariance[:width, :width])

    def draw(
        self, values: np.ndarray, uniforms: Callable[..., np.ndarray], ways: int, hinted: "Copula | None" = None
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """For each variable, ways by its gaps; and each way's log weight, by row.

        `uniforms(rows, variables)` gives ways by rows by variables. `hinted` is a model with more variables, which
        `values` then has too, without gaps: the first half of the ways are drawn from it, and the others from this
        model with wider steps, which reach values that only the fit's own likelihood calls for. The weights turn the
        mixture into this model.
        """
        count, models = len(self.margins), [*filter(None, [hinted]), self]
        absent = np.isnan(values[:, :count])
        scores, place = scores_of(models[0].margins, values), np.cumsum(absent, axis=0) - 1
        drawn, log_weight = [np.empty((ways, gaps)) for gaps in absent.sum(axis=0)], np.zeros((ways, len(values)))
        source = np.arange(ways) * len(models) // ways
        for rows, classes, numbers in self._alike(absent, ways):
            columns = np.hstack([*(np.tile(self._span(j), (len(rows), 1)) for j in classes), self._starts[numbers]])
            priors = [model._distribution(scores[rows], columns) for model in models]
            variables = np.hstack([np.tile(classes, (len(rows), 1)), numbers])
            found, log_weight[:, rows] = self._draw_in_turn(priors, classes, uniforms(rows, variables), source)
            for j in np.unique(variables):
                own, position = np.nonzero(variables == j)
                drawn[j][:, place[rows[own], j]] = found[:, own, position]
        return [margin.value(each) for margin, each in zip(self.margins, drawn, strict=True)], log_weight

    def _draw_in_turn(
        self, priors: list[_Distribution], classes: np.ndarray, uniforms: np.ndarray, source: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Classes' positions, then numbers' scores, each way from its `source`; and the ways' log weights."""
        (ways, rows, _), every = uniforms.shape, np.arange(len(source))
        means = np.stack(
            [np.broadcast_to(distribution.mean, (ways, *distribution.mean.shape)) for distribution in priors]
        )
        roots, found = np.stack([distribution.root for distribution in priors]), np.empty(uniforms.shape)
        log_density, start = np.zeros((len(priors), ways, rows)), 0
        for position, j in enumerate(classes):
            table, stop = self.margins[j].table, start + self.margins[j].width
            whiten = np.linalg.inv(roots[:, :, start:stop, start:stop])
            points = np.einsum("lrab,kb->lrka", whiten, table)
            centres = np.einsum("lrab,lwrb->lwra", whiten, means[..., start:stop])
            closeness = np.einsum("lwra,lrka->lwrk", centres, points) - (points**2).sum(axis=-1)[:, None] / 2
            log_probs = log_softmax(closeness + self._log_prior(j), axis=-1)
            below = np.exp(log_probs[source, every]).cumsum(axis=-1)[..., :-1]
            found[..., position] = chosen = (below < uniforms[..., [position]]).sum(axis=-1)
            log_density += np.take_along_axis(log_probs, chosen[None, ..., None], -1)[..., 0]
            innovations = points[:, np.arange(rows), chosen] - centres
            means, start = means + np.einsum("lrca,lwra->lwrc", roots[..., start:stop], innovations), stop
        roots, means, noise = roots[:, :, start:, start:], means[..., start:], ndtri(uniforms[..., len(classes) :])
        widths = np.array([1, 1 + 1 / max(noise.shape[-1], 1)])[: len(priors), None, None]
        steps = np.einsum("lrab,wrb->lwra", roots, noise) * widths[..., None]
        found[..., len(classes) :] = scores = (means + steps)[source, every]
        distance = (np.einsum("lrab,lwrb->lwra", np.linalg.inv(roots), scores - means) ** 2).sum(axis=-1)
        log_density -= np.log(np.einsum("lraa->lra", roots)).sum(axis=-1)[:, None]
        proposals = log_density - distance / (2 * widths**2) - noise.shape[-1] * np.log(widths)
        return found, log_density[-1] - distance[-1] / 2 - np.logaddexp.reduce(proposals) + np.log(len(priors))

    def _log_prior(self, j: int) -> np.ndarray:
        """The log of each class's share over the Gaussian density at its scores, which Bayes' rule needs."""
        margin, span = self.margins[j], self._span(j)
        shares = np.linalg.solve(np.c_[np.ones(len(margin.values)), margin.table].T, np.r_[1, self.mean[span]])
        apart = margin.table - self.mean[span]
        distance = (apart * np.linalg.solve(self.covariance[np.ix_(span, span)], apart.T).T).sum(axis=1)
        return np.log(np.maximum(shares, margin.shares / 10)) + distance / 2

    def _distribution(self, scores: np.ndarray, columns: np.ndarray) -> _Distribution:
        mean, covariance = _given_the_rest(scores[:, : len(self.mean)], columns, self.mean, self._precision)
        return _Distribution(mean, np.linalg.cholesky(covariance))

    def _alike(self, absent: np.ndarray, ways: int) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Blocks of rows that lack the same classes and equally many numbers: the rows, classes, and each's numbers."""
        is_discrete = np.array([margin.is_discrete for margin in self.margins], dtype=bool)
        classes, numbers = np.flatnonzero(is_discrete), np.flatnonzero(~is_discrete)
        kinds, kind = np.unique(np.c_[absent[:, classes], absent[:, numbers].sum(axis=1)], axis=0, return_inverse=True)
        for number, (*lacks, count) in enumerate(kinds):
            own, lacking = np.flatnonzero(kind.ravel() == number), classes[np.flatnonzero(lacks)]
            size = count + sum(self.margins[j].width + 1 for j in lacking)
            for rows in np.array_split(own, min(len(own), 1 + len(own) * size * (size + 2 * ways) // _BLOCK_CELLS)):
                yield rows, lacking, numbers[np.nonzero(absent[np.ix_(rows, numbers)])[1]].reshape(len(rows), count)

    def _span(self, j: int) -> np.ndarray:
        return np.arange(self._starts[j], self._starts[j + 1])

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.cumsum([0, *(margin.width for margin in self.margins)])

    @cached_property
    def _precision(self) -> np.ndarray:
        return np.linalg.inv(self.covariance)

    def to_payload(self) -> dict[str, Any]:
        return {"margins": [each._asdict() for each in self.margins], "mean": self.mean, "covariance": self.covariance}

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> Self:
        return cls([Margin(**margin) for margin in payload["margins"]], payload["mean"], payload["covariance"])


def stratified(generator: np.random.Generator, ways: int, shape: tuple[int, ...]) -> np.ndarray:
    """The middles of equal parts of (0, 1), in a random order for each entry."""
    return (generator.random((ways, *shape)).argsort(axis=0) + 0.5) / ways


def _by_count(absent: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Blocks of rows with equally many gaps, and each row's columns."""
    counts = absent.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        own = np.flatnonzero(counts == count)
        for rows in np.array_split(own, min(len(own), 1 + len(own) * count**2 // _BLOCK_CELLS)):
            yield rows, np.nonzero(absent[rows])[1].reshape(len(rows), count)


def _given_the_rest(
    scores: np.ndarray, columns: np.ndarray, mean: np.ndarray, precision: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of each row's missing `columns`: m - P_mm^-1 P_mo (z_o - m_o), and P_mm^-1."""
    covariance = np.linalg.inv(precision[columns[:, :, None], columns[:, None, :]])
    pull = np.take_along_axis(np.nan_to_num(scores - mean) @ precision, columns, axis=1)
    return mean[columns] - np.einsum("rab,rb->ra", covariance, pull), covariance


def _best_shrinkage(centred: np.ndarray, folds: int = 5) -> float:
    """Of the covariance towards the identity, by the likelihood of held-out rows. The rows are in random order."""
    total, loss = centred.T @ centred, np.zeros(len(_SHRINKAGES))
    for held in np.array_split(centred, min(folds, len(centred))):
        spectrum, axes = np.linalg.eigh((total - held.T @ held) / (len(centred) - len(held)))
        variances = np.outer(1 - _SHRINKAGES, np.maximum(spectrum, 0)) + _SHRINKAGES[:, None]
        loss += (len(held) * np.log(variances) + ((held @ axes) ** 2).sum(axis=0) / variances).sum(axis=1)
    return float(_SHRINKAGES[loss.argmin()])
