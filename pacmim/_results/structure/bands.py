"""Bands of a spectrum, or of any long run of columns that each nearly repeat the last.

The data cannot say which of several neighbours acts, but they do fix the sum of the neighbours' slopes.
"""

import numpy as np
import pandas as pd

from ..estimates import EST, summarise, with_design
from ..fit import LINEAR, Fit
from .inclusion import draws_using
from .principal import gradients_of, spread_of

_LEAST_RUN, _MOST_RUN, _NEIGHBOURLY = 20, 2000, 0.95
_WINDOWS = 30  # slopes are smoothed over the run's length divided by this
_FAINT = 0.15  # of a band's steepest slope, below which its ends are cut off
_LEAST_SHARE = 0.04


def spectrum(fit: Fit) -> list[str]:
    """The longest such run among the indices' plain columns, if there is one."""
    encoder = fit.data.exog.encoder
    plain = [term for term in encoder.terms if term.rule == "copy"]
    if len(plain) < _LEAST_RUN:
        return []
    values = fit.data.X[np.ix_(fit.some_rows(500), np.array([term.start for term in plain]))]
    scores = (values - values.mean(axis=0)) / np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)
    breaks = np.flatnonzero((scores[:, 1:] * scores[:, :-1]).mean(axis=0) < _NEIGHBOURLY) + 1
    run = max(map(range, [0, *breaks], [*breaks, len(plain)]), key=len)
    return [encoder.variables[plain[j].variables[0]].name for j in run] if _LEAST_RUN <= len(run) <= _MOST_RUN else []


def bands(fit: Fit, names: list[str], alpha: float) -> pd.DataFrame:
    """Stretches over which the average slope keeps its sign: `first`, `last`, EST and `share`, in the columns' order.

    The estimate is the predictor's average slope when the whole band rises by one unit, and the share is that of the
    summed absolute slopes. Where the predictor has several columns, it is the first's.
    """
    from scipy.ndimage import uniform_filter1d

    acts = np.array([draws_using(fit, [name]).any() for name in names])
    spread = np.array([spread_of(fit, fit.data.observed(name)) for name in names])
    if not acts.any():
        return pd.DataFrame(columns=["first", "last", *EST, "share"])

    def slopes_of(fit: Fit) -> np.ndarray:
        found = gradients_of(fit, list(np.array(names)[acts]))[..., :: fit.width(LINEAR)]
        slopes = np.zeros((len(found), len(names)))
        slopes[:, acts] = found.mean(axis=2) * np.ravel(fit.family.scale)[0] / spread[acts]
        return slopes

    slopes = slopes_of(fit)
    fitted = (slopes if fit.is_sampled else slopes_of(fit.point)).mean(axis=0)
    smooth = uniform_filter1d(fitted * spread, 2 * (len(names) // (2 * _WINDOWS)) + 1, mode="constant")
    members = []
    for run in np.split(np.arange(len(names)), np.flatnonzero(np.diff(np.sign(smooth))) + 1):
        steep = run[np.abs(smooth[run]) >= _FAINT * np.abs(smooth[run]).max()]
        members.append((np.arange(len(names)) >= steep[0]) & (np.arange(len(names)) <= steep[-1]))
    sizes = np.abs(np.array(members) @ (fitted * spread))
    shares = sizes / (sizes.sum() or 1)
    is_shown = shares >= min(_LEAST_SHARE, shares.max())
    chosen = np.array(members)[is_shown]
    found = summarise(fit, with_design(fit, slopes @ chosen.T), alpha, chosen @ fitted)
    ends = pd.DataFrame([np.array(names)[band][[0, -1]] for band in chosen], columns=["first", "last"])
    return ends.assign(**{name: found[name] for name in EST}, share=shares[is_shown])
