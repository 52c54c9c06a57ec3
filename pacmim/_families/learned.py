"""Noise whose tails, skew, outliers and changing variance are learned. `_core.families.noise_model` states it.

Arguments: the outliers' standard deviation, the columns with which the variance may change, and how many tails it has.
With one tail and no outliers it is least squares with a changing variance.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._contract.family import Family, Given
from .._contract.inputs import Observations, Specification
from .._core.families import learned, mixture, variance
from .continuous import NormalMixture, log_normal
from .gaussian import Gaussian

_LIGHT_TAILS = 3
_MOST_TIES = 0.2  # a value with more of the rows than this would draw a mixture's narrow component on to itself
_GRIDS, _VARIANCE, _GROWTH = slice(1, 4), slice(4, None), -2  # among the parameters


@dataclass(frozen=True)
class Learned(NormalMixture):
    name = "auto"
    learns_noise = takes_lam = True
    takes_copies = matches_mean = False

    is_wide: bool = False  # the variance may change far more, and in steps; see `_core.families.variance`

    @classmethod
    def of(cls, data: Observations, specification: Specification, columns: int) -> Family:
        if specification.lam is not None or data.copies is not None or data.y.ndim > 1 or data.design.cluster:
            return Gaussian.of(data, specification, columns)
        y = data.y if data.offset is None else data.y - data.offset
        if np.unique(y, return_counts=True)[1].max() > max(_MOST_TIES * len(y), 1):
            return Gaussian.of(data, specification, columns)
        family = cls.standardising(data)
        # Incomplete rows have no columns of their own for the variance to follow.
        columns = columns if data.completions is None else 0
        return replace(family, arguments=(float(np.abs(y - family.centre).max() / family.scale), columns))

    def beside_background(self) -> Self:
        """A background can follow single rows, which a narrow component would then trap."""
        return replace(self, arguments=(*self.arguments[:2], _LIGHT_TAILS if self.resists_outliers else 1))

    def by_least_squares(self) -> Self:
        return replace(self, arguments=(*self.arguments[:2], 1))

    def widened(self) -> Self:
        return replace(self, is_wide=True)

    @property
    def resists_outliers(self) -> bool:
        return tuple(self.arguments[2:]) != (1,)

    def core(self) -> learned.Learned:
        outlier_sd, columns, tails = (*self.arguments, len(mixture.TAILS))[:3]
        return learned.Learned(outlier_sd, int(columns), int(tails), self.is_wide)

    def traces(self, parameters: np.ndarray) -> dict[str, np.ndarray]:
        tail, skew, outlier = parameters[:, _GRIDS].astype(int).T
        growth = {"noise_growth": parameters[:, _GROWTH]} if parameters[:, _GROWTH].any() else {}
        skews = mixture.SKEWS[skew] * (tail > 0)
        return {"tail": mixture.TAILS[tail], "skew": skews, "outliers": mixture.OUTLIERS[outlier]} | growth

    def variance_probs(self, parameters: np.ndarray, columns: int) -> np.ndarray:
        active = np.sort(variance.active_columns(parameters[:, _VARIANCE], self.is_wide), axis=1)
        return np.bincount(active[np.diff(active, prepend=-1) > 0], minlength=columns) / len(parameters)

    def rough_sd(self, parameters: np.ndarray) -> np.ndarray:
        tail, skew, _ = parameters[:, _GRIDS].astype(int).T
        return parameters[:, :1] * np.sqrt(mixture.VARIANCES[tail, skew, None])

    def noise_sd(self, given: Given) -> np.ndarray:
        return self.scale * self._distribution(given)[0]

    def variance(self, predictor: np.ndarray, given: Given) -> np.ndarray:
        """Of a row that is no outlier."""
        tail, skew, _ = given.parameters[:, _GRIDS].astype(int).T
        return self.noise_sd(given) ** 2 * mixture.VARIANCES[tail, skew, None]

    def _distribution(self, given: Given) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        parameters, weights, features = given[:3]
        tail, skew, outlier = parameters[:, _GRIDS].astype(int).T
        log_sd = variance.log_sd(parameters[:, _VARIANCE], features, self.is_wide)
        sd = parameters[:, :1] * np.exp(log_sd) / np.sqrt(weights)
        return sd, mixture.MEANS[tail, skew], mixture.SDS[tail, skew], mixture.OUTLIERS[outlier, None]

    def log_noise_density(self, noise: np.ndarray, given: Given, widening: np.ndarray | float = 0.0) -> np.ndarray:
        (sd, means, sds, outliers), widening = self._distribution(given), np.broadcast_to(widening, noise.shape)
        result = log_normal(noise, sd**2 + widening)
        mixed = np.flatnonzero(given.parameters[:, _GRIDS.start])
        sd, means, sds = sd[mixed], means[mixed].T[..., None], sds[mixed].T[..., None]
        components = log_normal(noise[mixed] - sd * means, (sd * sds) ** 2 + widening[mixed])
        largest = components.max(axis=0)
        result[mixed] = largest + np.log(np.tensordot(mixture.SHARES, np.exp(components - largest), 1))
        mixed = np.flatnonzero(outliers)
        wide = np.log(outliers[mixed]) + log_normal(noise[mixed], self.arguments[0] ** 2 + widening[mixed])
        result[mixed] = np.logaddexp(result[mixed] + np.log1p(-outliers[mixed]), wide)
        return result

    def noise(self, given: Given, rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
        sd, means, sds, outliers = self._distribution(given)
        component = np.searchsorted(mixture.SHARES.cumsum()[:-1], rng.random(shape))
        normal = rng.standard_normal(shape)
        usual = sd * (np.take_along_axis(means, component, 1) + np.take_along_axis(sds, component, 1) * normal)
        return np.where(rng.random(shape) < outliers, self.arguments[0] * normal, usual)
