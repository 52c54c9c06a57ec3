"""The kernel that maximises the evidence of the working regressions."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._model.kernel import LEAST_CURVED, Kernel
from .regression import COMMON, CURVES, GROWTH, JOINT, LINES, NOISE, RELEVANCE, Point, Regression, Sample

_SDS, _OWN_SD = np.array([3, 0.5, 0.2, 0.5, 0.2, 2, 1.5, 2, 2]), 1.5
_USUAL_RELEVANCE = -1.0
_ROWS_PER_BLOCK = 10  # with fewer, the blocks' own departures are held closer to 0; with far fewer there are no curves
_CLIP = 4.0  # standard deviations of a row's prediction from the others
_CLEAR, CERTAIN = 3.0, 7.0  # log Bayes factors
_NEGLIGIBLE = 30  # a fall in a log relevance
_LONGEST_STEP, _MOST_STEPS = 1.5, 20
_NEARLY, _SMALL_GAIN = 3, 0.05  # gains of a step that has nearly settled, and of the last


class _Points(NamedTuple):
    settings: np.ndarray
    by_output: list[Point]
    log_evidence: float


class Learner:
    def __init__(self, samples: list[Sample], check_for_stop: Callable[[], None]) -> None:
        """There is a sample for each output, and they differ only in their targets and noise."""
        self._check_for_stop, self._regressions, sample = check_for_stop, list(map(Regression, samples)), samples[0]
        self.blocks = self._regressions[0].blocks
        self.is_in = np.ones(self.blocks, dtype=bool)
        share = min(len(sample.target) / (_ROWS_PER_BLOCK * self.blocks), 1)
        is_alone = np.bincount(sample.block)[sample.block] == 1
        self._is_curved = is_alone & (share > 0.25) & [len(np.unique(x)) >= LEAST_CURVED for x in sample.points]
        self._centre = np.zeros(COMMON + 2 * self.blocks)
        self._centre[[JOINT, CURVES, LINES]], self._centre[RELEVANCE] = np.log(sample.leftover), _USUAL_RELEVANCE
        self._sd = np.append(_SDS, np.full(2 * self.blocks, _OWN_SD * np.sqrt(share)))
        self._sd[:3] *= np.where([sample.has_free_scale, *[sample.has_free_growth] * 2], 1, 1e-6)
        self.settings = self._centre.copy()
        self.settings[[NOISE, JOINT, CURVES]] -= 0.7 * np.array([sample.has_free_scale, 1, 1])

    @property
    def sample(self) -> Sample:
        return self._regressions[0].sample

    def prefer_raw(self, points: np.ndarray) -> None:
        """The background reads skewed columns as they are, unless their log scale surely does better."""
        if not self.sample.is_transformed:
            return
        is_transformed, before = self._regressions, self._at(self.settings).log_evidence
        self._regressions = [
            Regression(replace(own.sample, points=points[:, own.sample.rows], is_transformed=False, trust=own.trust))
            for own in is_transformed
        ]
        if self._at(self.settings).log_evidence < before - CERTAIN:
            self._regressions = is_transformed

    def keep(self, is_in: np.ndarray) -> None:
        """Only these blocks act, in the background or in an index."""
        self.is_in = is_in
        for own in self._regressions:
            own.keep(is_in)

    def hold_links(self) -> None:
        for own, point in zip(self._regressions, self._at(self.settings).by_output, strict=True):
            own.hold_link(point)

    def kernel(self, settings: np.ndarray) -> Kernel:
        """Over all columns, with relevance 0 in the blocks that are out."""
        block, own = self.sample.block, settings[COMMON:].reshape(2, -1) + settings[[RELEVANCE, CURVES], None]
        relevance, curves = (np.exp(own) * self.is_in / self.blocks)[:, block]
        joint, lines = np.exp(settings[JOINT]), np.exp(settings[LINES]) / self.blocks
        columns, curves = np.arange(len(block)), curves * self._is_curved
        return Kernel(columns, self.sample.is_transformed, relevance, joint, curves, lines, settings[GROWTH])

    def mean_kernel(self) -> Kernel:
        """With each block's own factors at their posterior means, by Laplace's approximation to their logarithms.

        The mode of one that the rows say little of is far smaller, and would make its intervals too narrow.
        """
        settings = self.settings.copy()
        settings[COMMON:] += (self._narrowing * self._sd**2)[COMMON:] / 2
        return self.kernel(settings)

    def climb(self, is_robust: bool, least_gain: float = _SMALL_GAIN) -> None:
        """Newton's steps with the average information (Gilmour, Thompson and Cullis, 1995), damped until they gain.

        If `is_robust`, rows that the others predict badly lose weight once the steps have nearly settled.
        Sets `settings`, their log `evidence_per_row`, and the degrees of `freedom` that they took.
        """
        point, damping = self._at(self.settings), 0.0
        for _ in range(_MOST_STEPS):
            found = [own.derivatives(each) for own, each in zip(self._regressions, point.by_output, strict=True)]
            gradient, information = (np.sum([each[part] for each in found], axis=0) for part in (0, 1))
            gradient -= (point.settings - self._centre) / self._sd**2
            information += np.diag(self._sd**-2.0)
            gain = -np.inf
            while not gain > 0 and damping < 1e4:
                step = np.linalg.solve(information + damping * np.eye(len(gradient)), gradient)
                if gradient @ step < least_gain:
                    break
                if np.abs(step).max() <= _LONGEST_STEP:
                    trial = self._at(point.settings + step)
                    gain = self._log_posterior(trial) - self._log_posterior(point)
                damping = damping / 4 if gain > 0 else 2 * damping + 0.2
            point = trial if gain > 0 else point
            if is_robust and gain < _NEARLY:
                for own, (_, _, left_out) in zip(self._regressions, found, strict=True):
                    own.trust = np.minimum(own.trust * (_CLIP / left_out) ** 2, 1)
                point, damping, is_robust = self._at(point.settings), 0.0, False
            elif gain < least_gain:
                break
        self.settings = point.settings
        self.evidence_per_row = point.log_evidence / len(self.sample.target) - len(found) * np.log(2 * np.pi) / 2
        self._narrowing = np.linalg.inv(information).diagonal() / self._sd**2  # posterior over prior variance
        self.freedom = float(np.sum(1 - self._narrowing[NOISE + 1 :]))

    def log_prior(self) -> float:
        """Of the kernel's settings, against that of the most usual ones."""
        return -float(self._costs(self.settings)[GROWTH.start :].sum())

    def log_evidence_of(self, is_in: np.ndarray) -> float:
        """With only these blocks acting, as they then do."""
        self.keep(is_in)
        return self._at(self.settings).log_evidence

    def joint_gain(self, blocks: np.ndarray) -> float:
        """In log evidence, from having these blocks in the joint function, less the freedom of their relevances."""
        settings, relevances = self.settings.copy(), COMMON + np.flatnonzero(blocks)
        settings[relevances] -= _NEGLIGIBLE
        gain = self._at(self.settings).log_evidence - self._at(settings).log_evidence
        return float(gain - np.sum(1 - self._narrowing[relevances]))

    def gain_over_curves(self, is_curved: np.ndarray) -> float:
        """In log posterior, over the best kernel that has no joint function, and curves in only these columns."""
        other = copy(self)
        other.settings, other._centre = self.settings.copy(), self._centre.copy()
        other._is_curved = self._is_curved & is_curved
        other.settings[JOINT] = other._centre[JOINT] = self._centre[JOINT] - _NEGLIGIBLE
        other.climb(is_robust=False, least_gain=1)
        return self._log_posterior(self._at(self.settings)) - other._log_posterior(other._at(other.settings))

    def own_costs(self, factors: np.ndarray) -> np.ndarray:
        """By block, in log evidence: Laplace's approximation over its own settings.

        Those are like the settings of the blocks whose log Bayes factors say that they clearly act.
        """
        own = (self.settings / self._sd)[COMMON:].reshape(2, -1)
        usual = own[:, factors > _CLEAR].sum(axis=1, keepdims=True) / (np.sum(factors > _CLEAR) + 1)
        return ((own - usual) ** 2 - np.log(self._narrowing[COMMON:]).reshape(2, -1)).sum(axis=0) / 2

    def _costs(self, settings: np.ndarray) -> np.ndarray:
        return ((settings - self._centre) / self._sd) ** 2 / 2

    def _log_posterior(self, point: _Points) -> float:
        return point.log_evidence - self._costs(point.settings).sum()

    def _at(self, settings: np.ndarray) -> _Points:
        self._check_for_stop()
        points = [own.at(settings, self.kernel(settings)) for own in self._regressions]
        return _Points(settings, points, sum(point.log_evidence for point in points))
