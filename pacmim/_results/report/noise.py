"""The lines on the noise and on random intercepts."""

import numpy as np

from ..._base.summary import interval, number
from ..fit import Fit
from .wording import few, short


def noise(fit: Fit, alpha: float) -> list[str]:
    posterior = fit.point.posterior
    trace, facts = posterior.trace, []
    if "df" in trace:
        facts.append(f"Student, {number(np.median(trace['df']), 2)} degrees of freedom")
    if "dispersion" in trace:
        facts.append(f"variance = mean + dispersion mean^2, dispersion {_trace_interval(fit, 'dispersion', alpha)}")
    if "tail" in trace:
        facts.append(f"tail weight {trace['tail'].mean():z.2f} (0 is Gaussian)")
    if "skew" in trace:
        facts.append(f"skew {trace['skew'].mean():z.2f}")
    if "outliers" in trace:
        facts.append(f"outliers {trace['outliers'].mean():.1%}")
    if fit.specification.family == "auto" and not facts:
        facts.append("Gaussian" if fit.specification.lam else "Gaussian, since one value of the response is so common")
    lines = [f"Noise: {', '.join(facts)}"] if facts else []
    probs = posterior.variance_probs
    if changing := [f"{short(fit.data.columns[j], 22)} ({probs[j]:.2f})" for j in np.argsort(-probs) if probs[j] > 0.5]:
        lines.append(f"Its variance changes with {few(changing)}")
    if "noise_growth" in trace and abs(growth := trace["noise_growth"].mean()) > max(
        0.05, 2 * trace["noise_growth"].std()
    ):
        lines.append(f"Its variance {'rises' if growth > 0 else 'falls'} with the fitted value")
    return lines


def groups(fit: Fit, alpha: float) -> list[str]:
    if "group_sd" not in fit.posterior.trace:
        return []
    name = f" of {short(fit.data.named['groups'])}" if "groups" in fit.data.named else ""
    spread = _trace_interval(fit, "group_sd", alpha)
    return [f"Random intercepts for {len(fit.data.group_labels)} groups{name}: SD {spread}"]


def _trace_interval(fit: Fit, name: str, alpha: float) -> str:
    found = fit.estimate(lambda fit: fit.posterior.trace[name], alpha)
    return interval(float(found["estimate"]), float(found["lower"]), float(found["upper"]))
