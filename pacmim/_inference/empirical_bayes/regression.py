"""One output's working regression under a kernel, on few enough rows to factorise their covariance."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri, dpotrs

from ..._model.kernel import CURVE_TERMS, Kernel, curve_terms

# The settings are logarithms, or slopes in the level. After these come each block's own departures from RELEVANCE,
# and then from CURVES. All have Gaussian priors.
NOISE, NOISE_GROWTH, GROWTH = 0, slice(1, 3), slice(3, 5)
JOINT, RELEVANCE, CURVES, LINES, COMMON = range(5, 10)


@dataclass(frozen=True)
class Sample:
    points: np.ndarray  # (columns, rows)
    is_transformed: bool
    block: np.ndarray  # of each column
    level: np.ndarray
    target: np.ndarray
    variance: np.ndarray  # of each row's noise, before the settings scale it
    trust: np.ndarray  # below 1 in rows that may be outliers
    known: np.ndarray  # the covariance that the steps, the linear terms and the groups give
    link: np.ndarray  # (terms, rows): changes in its shape, times their prior standard deviations
    tangents: np.ndarray  # (weights, rows): the fit's derivative in each weight, times its prior standard deviation
    tangent_block: np.ndarray
    leftover: float  # about the variance that a background could explain
    has_free_scale: bool
    has_free_growth: bool
    #: If there are several observations of a row: which row, and each one's weights on the outputs.
    rows: np.ndarray | slice = field(default_factory=lambda: slice(None))
    loads: np.ndarray | None = None


class Point(NamedTuple):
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


class Regression:
    def __init__(self, sample: Sample) -> None:
        self.sample, self.trust, self._curves = sample, sample.trust, curve_terms(sample.points)
        self._overlap = None if sample.loads is None else sample.loads.T @ sample.loads
        self.blocks = int(sample.block.max()) + 1
        self.keep(np.ones(self.blocks, dtype=bool))

    def keep(self, is_in: np.ndarray) -> None:
        """Only these blocks act in an index."""
        tangents = np.vstack([self.sample.link, self.sample.tangents[is_in[self.sample.tangent_block]]])
        self._known = self.sample.known + tangents.T @ tangents

    def hold_link(self, point: Point) -> None:
        """At its mean. A free curve in the index as it stands would bring back any block that left it."""
        link = self.sample.link
        self.sample = replace(self.sample, target=self.sample.target - link @ point.solved @ link, link=link[:0])

    def _noise(self, settings: np.ndarray) -> np.ndarray:
        scale = np.exp(settings[NOISE] + 2 * settings[NOISE_GROWTH] @ self.sample.level)
        return scale * self.sample.variance / self.trust

    def at(self, settings: np.ndarray, kernel: Kernel) -> Point:
        sample, slopes = self.sample, np.empty(self._known.shape)
        joint, is_curved = kernel.correlation(sample.points, sample.points, slopes), kernel.curves > 0
        curves = self._curves[is_curved] * np.sqrt(kernel.curves[is_curved])[:, None, None]
        lines = np.sqrt(kernel.lines) * sample.points[kernel.relevance > 0]
        if sample.loads is not None:
            joint *= self._overlap
            slopes *= self._overlap
            curves = (curves[:, :, None] * sample.loads).reshape(
                len(curves), CURVE_TERMS * len(sample.loads), len(joint)
            )
            lines = (lines[:, None] * sample.loads).reshape(-1, len(joint))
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
        return Point(settings, kernel, joint, slopes, curves, lines, root, solved, value)

    def derivatives(self, point: Point) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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
