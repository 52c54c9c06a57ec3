"""The lines on the noise, the design and the groups."""

import numpy as np
import pandas as pd

from ..._base.messages import Message, Term
from ..._contract.family import FAMILIES
from ..._summary import interval, number
from ..estimates import estimate
from ..fit import Fit
from ..sampling import is_survey, units_of
from ..structure.groups import residual_correlation, variance_components
from .wording import counted, distinct, few, level, short

_COMPONENTS = 12
_PARAMETERS = "dispersion", "power", "precision"


def noise(fit: Fit, alpha: float) -> list[str]:
    posterior = fit.point.posterior
    trace, facts = posterior.trace, []
    if "df" in trace:
        facts.append(f"Student, {number(np.median(trace['df']), 2)} degrees of freedom")
    if fit.family.noise_law:
        facts.append(fit.family.noise_law)
    if fit.family.is_quasi:
        facts.append(f"dispersion {number(trace['dispersion'][0])}; intervals follow the residuals")
    else:
        facts += [f"{name} {_trace_interval(fit, name, alpha)}" for name in _PARAMETERS if name in trace]
    if fit.family.learns_noise and not fit.family.resists_outliers:
        facts.append("its tails change with the predictors, so the mean is fitted by least squares")
    elif fit.family.learns_noise:
        facts.append(f"tail weight {trace['tail'].mean():z.2f} (0 is Gaussian)")
        facts += [f"skew {trace['skew'].mean():z.2f}", f"outliers {trace['outliers'].mean():.1%}"]
    if posterior.residual_covariance is not None:
        facts.append(_joint_noise(fit))
    elif FAMILIES[fit.specification.family].learns_noise and fit.family.is_gaussian:
        is_forced = fit.specification.lam or fit.data.freq_weights is not None or is_survey(fit)
        facts.append("Gaussian" if is_forced else "Gaussian, since one value of the response is so common")
    lines = [f"Noise: {', '.join(facts)}"] if facts else []
    if fit.family.temper < 1:
        lines.append(
            f"The rows vary {number(1 / fit.family.temper, 2)} times as much as that, so the likelihood is tempered "
            "and intervals follow the residuals; a hurdle may fit better"
        )
    if "shape" in trace:
        lines.append(f"Weibull shape {_trace_interval(fit, 'shape', alpha)} (1 is a constant hazard)")
    if fit.family.is_ordered:  # the trace omits the cut that stays at 0
        cuts = [number(float(np.mean(trace.get(f"cut{k}", 0.0)))) for k in range(1, fit.width())]
        lines.append(f"Cut points: {few(cuts, 10)}")
    probs, names = posterior.variance_probs, distinct(fit.data.columns, 22)
    if changing := [f"{names[fit.data.columns[j]]} ({probs[j]:.2f})" for j in np.argsort(-probs) if probs[j] > 0.5]:
        lines.append(f"Its variance changes with {few(changing)}")
    if "noise_growth" in trace and abs(growth := trace["noise_growth"].mean()) > max(
        0.05, 2 * trace["noise_growth"].std()
    ):
        lines.append(f"Its variance {'rises' if growth > 0 else 'falls'} with the fitted value")
    return lines


def design_facts(fit: Fit) -> list[str]:
    """For the heading."""
    if (units := units_of(fit)) is None:
        return []
    cluster, strata = fit.data.design.cluster, fit.data.design.sample_strata
    facts = [f"{counted(units.sizes.sum(), 'cluster')} of {short(cluster.name)}"] if cluster else []
    return facts + ([f"{counted(len(strata.levels), 'stratum', 'strata')} of {short(strata.name)}"] if strata else [])


def _joint_noise(fit: Fit) -> str:
    correlation, covariance = residual_correlation(fit), fit.point.posterior.residual_covariance
    assert correlation is not None and covariance is not None
    names = list(distinct(correlation.columns, 18).values())
    spreads = [
        f"{number(sd)} ({name})" for sd, name in zip(np.sqrt(np.diag(covariance.mean(axis=0))), names, strict=True)
    ]
    j, k = divmod(int(np.abs(np.triu(correlation, 1)).argmax()), len(names))
    return f"SD {few(spreads, 4)}; strongest correlation {correlation.iloc[j, k]:z.2f} ({names[j]}, {names[k]})"


def pooled_factors(fit: Fit, alpha: float) -> list[str]:
    """With several columns in the predictor, the largest of their SDs."""
    if not (names := fit.data.exog.encoder.pooled):
        return []
    table, lines = variance_components(fit.grouped, alpha), []
    for name in names:
        spread = interval(*table[table.group == name].nlargest(1, "estimate")[["estimate", "lower", "upper"]].iloc[0])
        lines.append(f"The {len(fit.data.variables[name].levels)} levels of {short(name)} are pooled: SD {spread}")
    return lines


def groups(fit: Fit, alpha: float) -> list[pd.DataFrame | list[str]]:
    """A line for one grouping of intercepts, and otherwise a table."""
    if not (groupings := fit.data.groupings):
        return []
    table = variance_components(fit, alpha).query("group != 'Residual' or term != 'sd'")
    numbers = [interval(*row) for row in table[["estimate", "lower", "upper"]].to_numpy()]
    if len(table) == 1 and groupings[0].has_intercept:
        name = f" of {short(groupings[0].name)}" if groupings[0].name != "groups" else ""
        return [[f"Random intercepts for {len(groupings[0].labels)} groups{name}: SD {numbers[0]}"]]
    sizes, names = {each.name: len(each.labels) for each in groupings}, distinct(table.group, 24)
    shown = {"random effects of": [f"{names[name]} ({counted(sizes[name], 'group')})" for name in table.group]}
    if "outcome" in table:
        shown["outcome"] = list(table.outcome.map(distinct(table.outcome, 16)))
    shown |= {"term": list(table.term.map(distinct(table.term, 34))), f"estimate [{level(alpha)}]": numbers}
    more = Message(f"{len(table) - _COMPONENTS} more: see ", Term("variance_components()", "VarCorr(fit)"))
    return [pd.DataFrame(shown).head(_COMPONENTS), [more] if len(table) > _COMPONENTS else []]


def _trace_interval(fit: Fit, name: str, alpha: float) -> str:
    found = estimate(fit, lambda fit: fit.posterior.trace[name], alpha)
    return interval(float(found["estimate"]), float(found["lower"]), float(found["upper"]))
