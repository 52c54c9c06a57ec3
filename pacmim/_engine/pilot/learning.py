"""The kernel that maximises the evidence of a working regression, on few enough rows to factorise their covariance."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri, dpotrs

from ..target.kernel import Kernel, curve_terms

# The settings are logarithms, or slopes in the level. After these come each block's own departures from RELEVANCE,
# and then from CURVES. All have Gaussian priors.
NOISE, NOISE_GROWTH, GROWTH = 0, slice(1, 3), slice(3, 5)
JOINT, RELEVANCE, CURVES, LINES, _COMMON = range(5, 10)
_SDS, _OWN_SD = np.array([3, 0.5, 0.2, 0.5, 0.2, 2, 1.5, 2, 2]), 1.5
_USUAL_RELEVANCE = -1.0
_ROWS_PER_BLOCK = 10  # with fewer, the blocks' own departures are held closer to 0; with far fewer there are no curves
_LEAST_CURVED = 3  # distinct values
_CLIP = 4.0  # standard deviations of a row's prediction from the others
_CLEAR = 3.0  # a log Bayes factor
_LONGEST_STEP, _MOST_STEPS, _SMALL_GAIN = 1.5, 20, 0.3


@dataclass(frozen=True)
class Sample:
    points: np.ndarray  # (columns, rows)
    is_straight: bool
    block: np.ndarray  # of each column
    level: np.ndarray
    target: np.ndarray
    variance: np.ndarray  # of each row's noise, before the settings scale it
    trust: np.ndarray  # below 1 in rows that may be outliers
    known: np.ndarray  # the covariance that the link's shape, the linear terms and the groups give
    tangents: np.ndarray  # (weights, rows): the fit's derivative in each weight, times its prior standard deviation
    tangent_block: np.ndarray
    leftover: float  # about the variance that a background could explain
    has_free_scale: bool
    has_free_growth: bool


class _Point(NamedTuple):
    """One choice of settings, with the pieces of its covariance C."""

    settings: np.ndarray
    kernel: Kernel
    joint: np.ndarray  # its correlations, and their slopes in the squared distance
    slopes: np.ndarray
    curves: np.ndarray  # (columns, terms, rows)
    lines: np.ndarray
    root: np.ndarray  # C = root root'
    solved: np.ndarray  # C^-1 target
    log_evidence: float


class Learner:
    def __init__(self, sample: Sample, check_for_stop: Callable[[], None]) -> None:
        self._check_for_stop, self._trust = check_for_stop, sample.trust
        self._read(sample)
        self.blocks = int(sample.block.max()) + 1
        self.keep(np.ones(self.blocks, dtype=bool))
        share = min(len(sample.target) / (_ROWS_PER_BLOCK * self.blocks), 1)
        is_alone = np.bincount(sample.block)[sample.block] == 1
        self._is_curved = is_alone & (share > 0.25) & [len(np.unique(x)) >= _LEAST_CURVED for x in sample.points]
        self._centre = np.zeros(_COMMON + 2 * self.blocks)
        self._centre[[JOINT, CURVES, LINES]], self._centre[RELEVANCE] = np.log(sample.leftover), _USUAL_RELEVANCE
        self._sd = np.append(_SDS, np.full(2 * self.blocks, _OWN_SD * np.sqrt(share)))
        self._sd[:3] *= np.where([sample.has_free_scale, *[sample.has_free_growth] * 2], 1, 1e-6)
        self.settings = self._centre.copy()
        self.settings[[NOISE, JOINT, CURVES]] -= 0.7 * np.array([sample.has_free_scale, 1, 1])

    def _read(self, sample: Sample) -> None:
        self.sample, self._curves = sample, curve_terms(sample.points)

    def prefer_raw(self, points: np.ndarray) -> None:
        """The background reads skewed columns as they are, unless their log scale does clearly better."""
        straight, before = self.sample, self._at(self.settings).log_evidence
        self._read(replace(straight, points=points, is_straight=False))
        if self._at(self.settings).log_evidence < before - _CLEAR:
            self._read(straight)

    def keep(self, is_in: np.ndarray) -> None:
        """Only these blocks act, in the background or in an index."""
        tangents = self.sample.tangents[is_in[self.sample.tangent_block]]
        self.is_in, self._known = is_in, self.sample.known + tangents.T @ tangents

    def kernel(self, settings: np.ndarray) -> Kernel:
        """Over all columns, with relevance 0 in the blocks that are out."""
        block, own = self.sample.block, settings[_COMMON:].reshape(2, -1) + settings[[RELEVANCE, CURVES], None]
        relevance, curves = (np.exp(own) * self.is_in / self.blocks)[:, block]
        joint, lines = np.exp(settings[JOINT]), np.exp(settings[LINES]) / self.blocks
        columns, curves = np.arange(len(block)), curves * self._is_curved
        return Kernel(columns, self.sample.is_straight, relevance, joint, curves, lines, settings[GROWTH])

    def climb(self, is_robust: bool) -> None:
        """Newton's steps with the average information (Gilmour, Thompson and Cullis, 1995), damped until they gain.

        If `is_robust`, rows that the others predict badly lose weight once the steps have nearly settled.
        Sets `settings`, their log `evidence_per_row`, and the degrees of `freedom` that they took.
        """
        point, damping = self._at(self.settings), 0.0
        for _ in range(_MOST_STEPS):
            gradient, information, left_out = self._derivatives(point)
            gradient -= (point.settings - self._centre) / self._sd**2
            information += np.diag(self._sd**-2.0)
            gain = -np.inf
            while not gain > 0 and damping < 1e4:
                step = np.linalg.solve(information + damping * np.eye(len(gradient)), gradient)
                if gradient @ step < _SMALL_GAIN:
                    break
                if np.abs(step).max() <= _LONGEST_STEP:
                    trial = self._at(point.settings + step)
                    gain = self._log_posterior(trial) - self._log_posterior(point)
                damping = damping / 4 if gain > 0 else 2 * damping + 0.2
            point = trial if gain > 0 else point
            if is_robust and gain < 10 * _SMALL_GAIN:
                self._trust, is_robust = np.minimum(self._trust * (_CLIP / left_out) ** 2, 1), False
                point, damping = self._at(point.settings), 0.0
            elif gain < _SMALL_GAIN:
                break
        self.settings, self.evidence_per_row = (
            point.settings,
            point.log_evidence / len(left_out) - np.log(2 * np.pi) / 2,
        )
        self._narrowing = np.linalg.inv(information).diagonal() / self._sd**2  # posterior over prior variance
        self.freedom = float(np.sum(1 - self._narrowing[NOISE + 1 :]))

    def log_prior(self) -> float:
        """Of the kernel's settings, against that of the most usual ones."""
        return -float(self._costs(self.settings)[GROWTH.start :].sum())

    def log_bayes_factors(self) -> np.ndarray:
        """Of each block acting, given the others, against its being out."""
        factors = np.full(self.blocks, self._at(self.settings).log_evidence)
        for block in range(self.blocks):
            self.keep(np.arange(self.blocks) != block)
            factors[block] -= self._at(self.settings).log_evidence
        self.keep(np.ones(self.blocks, dtype=bool))
        # Laplace's approximation over a block's own settings, which are like those of the blocks that clearly act.
        own = (self.settings / self._sd)[_COMMON:].reshape(2, -1)
        usual = own[:, factors > _CLEAR].sum(axis=1, keepdims=True) / (np.sum(factors > _CLEAR) + 1)
        return factors - ((own - usual) ** 2 - np.log(self._narrowing[_COMMON:]).reshape(2, -1)).sum(axis=0) / 2

    def _costs(self, settings: np.ndarray) -> np.ndarray:
        return ((settings - self._centre) / self._sd) ** 2 / 2

    def _log_posterior(self, point: _Point) -> float:
        return point.log_evidence - self._costs(point.settings).sum()

    def _noise(self, settings: np.ndarray) -> np.ndarray:
        scale = np.exp(settings[NOISE] + 2 * settings[NOISE_GROWTH] @ self.sample.level)
        return scale * self.sample.variance / self._trust

    def _at(self, settings: np.ndarray) -> _Point:
        self._check_for_stop()
        sample, kernel, slopes = self.sample, self.kernel(settings), np.empty(self._known.shape)
        joint, is_curved = kernel.correlation(sample.points, sample.points, slopes), kernel.curves > 0
        curves = self._curves[is_curved] * np.sqrt(kernel.curves[is_curved])[:, None, None]
        lines = np.sqrt(kernel.lines) * sample.points[kernel.relevance > 0]
        amplitude = np.exp(kernel.growth @ sample.level)
        additive = np.vstack([curves.reshape(-1, len(amplitude)), lines]) * amplitude
        covariance = joint * (kernel.joint * amplitude)
        covariance *= amplitude[:, None]
        covariance += additive.T @ additive
        covariance += self._known
        covariance.flat[:: len(amplitude) + 1] += self._noise(settings)
        root, failure = dpotrf(covariance.T, lower=True, overwrite_a=True)
        solved = dpotrs(root, sample.target, lower=True)[0]
        value = -np.inf if failure else -sample.target @ solved / 2 - np.log(root.diagonal()).sum()
        return _Point(settings, kernel, joint, slopes, curves, lines, root, solved, value)

    def _derivatives(self, point: _Point) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The log evidence's gradient and average information, and the rows' standardised leave-one-out residuals.

        With a = C^-1 target and u = dC a for each setting, they are (a.u - tr(C^-1 dC)) / 2 and u' C^-1 u / 2.
        """
        sample, kernel, x = self.sample, point.kernel, self.sample.points
        inverse = dpotri(point.root, lower=True)[0].T
        inverse += np.triu(inverse, 1).T
        noise, amplitude = self._noise(point.settings), np.exp(kernel.growth @ sample.level)
        scaled, a = inverse * amplitude * amplitude[:, None], point.solved * amplitude
        # Each by rows: the trace's terms, and then u over the amplitude.
        joint = kernel.joint * np.array([np.einsum("ij,ij->i", scaled, point.joint), point.joint @ a])
        flat = point.curves.reshape(-1, len(a))
        spread = (flat @ scaled).reshape(point.curves.shape)
        curves = np.array([(point.curves * each).sum(axis=1) for each in (spread, (point.curves @ a)[..., None])])
        lines = np.array([(point.lines * (point.lines @ scaled)).sum(axis=0), point.lines @ a @ point.lines])
        scaled *= point.slopes
        traces = 2 * x * (x * scaled.sum(axis=1) - x @ scaled)
        pushes = x**2 * (point.slopes @ a) - 2 * x * (x * a @ point.slopes) + x**2 * a @ point.slopes
        starts, by_curve = np.flatnonzero(np.diff(sample.block, prepend=-1)), np.zeros((2, self.blocks, len(a)))
        by_relevance = np.add.reduceat(kernel.joint * kernel.relevance[:, None] * [traces, pushes], starts, axis=1)
        by_curve[:, sample.block[kernel.curves > 0]] = curves
        whole = joint + curves.sum(axis=1) + lines
        growth = np.array([2 * whole[0] * sample.level, whole[1] * sample.level])
        additive, b = np.vstack([flat, point.lines]), sample.level * a
        growth[1] += kernel.joint * b @ point.joint + b @ additive.T @ additive
        common = np.stack([joint, by_relevance.sum(axis=1), by_curve.sum(axis=1), lines], axis=1)
        traces, pushes = np.concatenate([growth, common, by_relevance, by_curve], axis=1)
        by_noise = noise * np.vstack([np.ones(len(a)), 2 * sample.level])
        pushes = np.vstack([by_noise * point.solved, pushes * amplitude])
        gradient = pushes @ point.solved - np.append(by_noise @ inverse.diagonal(), traces.sum(axis=1))
        return gradient / 2, pushes @ inverse @ pushes.T / 2, point.solved / np.sqrt(inverse.diagonal())
