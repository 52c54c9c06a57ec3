"""What summary() says. Every table is cut to a few rows, so that it stays one screen for any number of columns."""

from collections import Counter

import numpy as np
import pandas as pd

from .._steffen.prior import SteffenPrior
from .._summary import Summary, interval, number
from . import effects, loo, selection
from .concerns import concerns
from .fit import Fit, evenly
from .indices import Indices, dim_probs
from .monitor import by_aspect

_LOO_ROWS = 2000
_EFFECT_ROWS = 12
_LEVELS = 4
_CLUSTERS = 3
_WEIGHT_ROWS = 10
_INDICES = 4
_NAME_WIDTH = 30


def summarise(fit: Fit, indices: Indices, diagnostics: pd.DataFrame, alpha: float) -> Summary:
    effect_rows, left_out = _effects(fit, alpha)
    weights, weight_notes = _weights(indices, alpha)
    return Summary(
        [
            [*_heading(fit), *_accuracy(fit), _verdict(fit, diagnostics)],
            effect_rows,
            left_out,
            [*_noise(fit, alpha), *_groups(fit, alpha)],
            _structure(fit, indices, alpha),
            weights,
            weight_notes,
            [*_mixing(fit, diagnostics), *(f"Warning: {message}" for message, _ in concerns(fit, diagnostics))],
        ]
    )


def _short(name: object, width: int = _NAME_WIDTH) -> str:
    text = number(name, 4) if isinstance(name, float) else str(name)
    return text if len(text) <= width else f"{text[: width - 13]}...{text[-10:]}"


def _names(names: list[str], most: int = 5) -> str:
    return ", ".join(map(_short, names[:most])) + (f" and {len(names) - most} more" if len(names) > most else "")


def _level(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}%"


def _heading(fit: Fit) -> list[str]:
    data, specification = fit.data, fit.specification
    family = f"quantile {specification.quantile:g}" if specification.family == "quantile" else specification.family
    if data.response.levels:
        family += f", probability of {_short(data.response.levels[1])}"
    facts = [f"Family {family}", f"n {len(data.y)}" + (f" ({data.dropped} dropped)" if data.dropped else "")]
    facts += [
        f"{what} {_short(data.named.get(what, 'given'))}"
        for what in ("weights", "offset")
        if getattr(data, what) is not None
    ]
    if isinstance(prior := specification.prior, SteffenPrior):
        facts += [f"Steffen's {prior.link} prior", f"lam {number(fit.posterior.trace['lam'][0])}"]
    elif specification.lam is not None:
        facts.append(f"lam {number(specification.lam)}")
    formula = data.formula or f"{data.response.name} on {len(data.columns)} columns"
    lines = [f"Multi-index regression: {_short(formula, 170)}", "   ".join(facts)]
    if linear := list(data.linear.encoder.columns_of_term):
        lines.append(f"Linear terms, always kept: {_names(linear)}")
    return lines


def _accuracy(fit: Fit) -> list[str]:
    if fit.size < 25:
        return []
    rows, family = fit.some_rows(_LOO_ROWS), fit.specification.family
    left_out = loo.leave_one_out(fit, rows)
    errors = fit.data.y[rows] - left_out.pointwise.predicted.to_numpy()
    if family == "quantile":
        line = f"LOO share of rows below the fit {np.mean(errors < 0):.3f}"
    else:
        line = f"LOO R2 {left_out.r2:z.3f} (linear model {loo.linear_r2(fit, rows):z.3f})"
    if len(rows) < len(fit.data.y):
        line += f" on {len(rows)} rows"
    if (unreliable := (left_out.pointwise.pareto_k > loo.RELIABLE_K).sum()) > 0.02 * len(rows):
        line += f", optimistic: {unreliable} rows are too influential"
    if family not in ("binomial", "negbinomial", "quantile"):
        line += f"   residual SD {number(np.sqrt(np.mean(fit.point.posterior.trace['noise'] ** 2)))}"
    return [line]


def _verdict(fit: Fit, diagnostics: pd.DataFrame) -> str:
    if not fit.is_sampled:
        return "Best model of a search: its intervals take the columns and the link's form as known"
    verdicts = by_aspect(diagnostics).items()
    return "   ".join(f"{aspect.capitalize()} {'ok' if passed else 'unresolved'}" for aspect, passed in verdicts)


def _effects(fit: Fit, alpha: float) -> tuple[pd.DataFrame, list[str]]:
    inclusion = effects.variable_inclusion(fit)
    table = effects.effect_table(fit, effects.leading_variables(fit, 2 * _EFFECT_ROWS), alpha)
    table["size"] = table.change.abs()
    table["is_linear"] = ~table.variable.isin(list(fit.data.exog.encoder.position))
    table["largest"] = table.groupby("variable")["size"].transform("max")
    table["rough"] = table.inclusion.astype(float).round(1)
    kept = table[table.groupby("variable")["size"].rank(method="first", ascending=False) <= _LEVELS]
    kept = kept.sort_values(["is_linear", "rough", "largest"], ascending=[True, False, False], kind="stable")
    kept = kept.head(_EFFECT_ROWS)
    rows = [
        [
            _short(row["variable"]),
            f"{_short(row['from'], 18)} -> {_short(row['to'], 18)}",
            interval(row["change"], row["lower"], row["upper"]),
            "linear" if row["is_linear"] else f"{row['inclusion']:.2f}",
        ]
        for _, row in kept.iterrows()
    ]
    rows += _cluster_rows(fit)
    notes = []
    if len(rest := inclusion.drop(kept.variable.unique())):
        terms = f"{len(rest)} {'more ' * bool(len(kept))}term{'s' * (len(rest) > 1)}"
        bound = f"at most {np.ceil(100 * rest.max()) / 100:.2f}" if rest.max() else "0"
        notes.append(f"{terms} with P(in) {bound}")
    if hidden := table.variable.isin(kept.variable).sum() - len(kept):
        notes.append(f"{hidden} more levels")
    notes = [" and ".join(notes) + ": see effects()"] if notes else []
    return pd.DataFrame(rows, columns=["term", "from -> to", f"change [{_level(alpha)}]", "P(in)"]), notes


def _cluster_rows(fit: Fit) -> list[list[str]]:
    """Correlated columns that are probable together though none is alone."""
    probs = selection.inclusion_probs(fit)
    if not probs.between(0.02, 0.9).any():
        return []
    return [
        [f"any of {_names(columns, 2)}", "(correlated)", "", f"{joint:.2f}"]
        for columns, joint in selection.joint_inclusion(fit, None, 0.9)[["columns", "any"]].to_numpy()
        if joint >= max(0.5, probs[columns].max() + 0.1)
    ][:_CLUSTERS]


def _trace_interval(fit: Fit, name: str, alpha: float) -> str:
    found = fit.estimate(lambda fit: fit.posterior.trace[name], alpha)
    return interval(*(float(found[key]) for key in ("estimate", "lower", "upper")))


def _noise(fit: Fit, alpha: float) -> list[str]:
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
    lines = [f"Noise: {', '.join(facts)}"] if facts else []
    probs = posterior.variance_probs
    if changing := [
        f"{_short(fit.data.columns[j], 22)} ({probs[j]:.2f})" for j in np.argsort(-probs) if probs[j] > 0.5
    ]:
        lines.append(f"Its variance changes with {_names(changing)}")
    return lines


def _groups(fit: Fit, alpha: float) -> list[str]:
    if "group_sd" not in fit.posterior.trace:
        return []
    name = f" of {_short(fit.data.named['groups'])}" if "groups" in fit.data.named else ""
    spread = _trace_interval(fit, "group_sd", alpha)
    return [f"Random intercepts for {len(fit.data.group_labels)} groups{name}: SD {spread}"]


def _structure(fit: Fit, indices: Indices, alpha: float) -> list[str]:
    probs = dim_probs(fit).sort_values(ascending=False, kind="stable")
    likely = ", ".join(map(str, sorted(probs.index[: int((probs.cumsum() < 0.9).sum()) + 1])))
    if fit.specification.dim is not None or not fit.is_sampled:
        line = f"Indices: {indices.dim}" + (", fixed" if fit.specification.dim is not None else "")
    else:
        line = f"Indices: mode {indices.dim} (probability {probs.iloc[0]:.2f}), 90% set {{{likely}}}"
    if not indices.dim:
        return [line + "   No index is needed"]
    if indices.rank < indices.dim:
        line += f", spanning only {indices.rank} direction{'s' * (indices.rank > 1)}"
    radius = f"{_level(alpha)} radius of their span {indices.credible_radius(alpha):.1f} degrees"
    return [f"{line}   {radius}", _link(indices)]


def _link(indices: Indices) -> str:
    """Each index's most frequent basis, and the interactions that most draws have."""
    bases: list[Counter[str]] = [Counter() for _ in range(indices.dim)]
    interactions: Counter[tuple[int, ...]] = Counter()
    chosen = evenly(len(indices.draws), 200)
    for s in chosen:
        reported, parts = np.argsort(indices.order[s]), indices.fit.posterior.parts(int(indices.draws[s]))
        interactions.update({tuple(sorted(reported[list(part.members)])) for part in parts if len(part.members) > 1})
        for part in parts:
            for member, basis in zip(part.members, part.bases, strict=True):
                bases[reported[member]][basis] += part.terms
    usual = [counts.most_common(1)[0][0] if counts else "flat" for counts in bases]
    line = f"Link: {usual[0] if len(set(usual)) == 1 else _names(usual, 6)}"
    if indices.dim == 1:
        return line
    common = [members for members, count in interactions.most_common() if count > len(chosen) / 2]
    named = [" x ".join(indices.names[k] for k in members) for members in common]
    return f"{line}; {f'interactions {_names(named, 3)}' if named else 'no interaction is in most draws'}"


def _weights(indices: Indices, alpha: float) -> tuple[pd.DataFrame, list[str]]:
    if not indices.dim:
        return pd.DataFrame(), []
    table, columns = indices.table, indices.fit.data.columns
    shown = range(min(indices.dim, _INDICES))
    lower, upper = indices.loading_intervals(alpha)
    size = np.abs(indices.loadings[shown])
    matters = (size >= 0.05) | (lower[shown] > 0) | (upper[shown] < 0) | (size == size.max(axis=1, keepdims=True))
    candidates = np.flatnonzero(matters.any(axis=0))
    kept = candidates[np.argsort(-size.max(axis=0)[candidates], kind="stable")][:_WEIGHT_ROWS]

    def cell(k: int, j: int) -> str:
        if not matters[k, j]:
            return "."
        ends = "unstable" if table.unstable.iloc[k] else f"{lower[k, j]:z.2f}, {upper[k, j]:z.2f}"
        return f"{indices.loadings[k, j]:z.2f} [{ends}]"

    rows = [["contribution", *(f"{table.contribution.iloc[k]:.0%}" for k in shown)]]
    for j in sorted(kept, key=lambda j: size[:, j].argmax()):
        rows.append([_short(columns[j], 24), *(cell(k, j) for k in shown)])
    left_out = {"columns": len(candidates) - len(kept), "indices": indices.dim - len(shown)}
    more = " and ".join(f"{count} more {what}" for what, count in left_out.items() if count)
    notes = [f"{more}: see loadings"] if more else []
    if table.log_scale.any():
        used = (np.abs(indices.loadings[table.log_scale.to_numpy()]) >= 0.05).any(axis=0)
        if skewed := [columns[j] for j in np.flatnonzero(used & indices.fit.posterior.skewed)]:
            notes.append(f"On a log scale in {_names(list(table.index[table.log_scale]))}: {_names(skewed)}")
    return pd.DataFrame(rows, columns=["per SD", *indices.names[: len(shown)]]), notes


def _mixing(fit: Fit, diagnostics: pd.DataFrame) -> list[str]:
    if not fit.is_sampled:
        return []
    chains, r_hat = fit.posterior.chains, diagnostics.r_hat.dropna()
    worst = f"worst R-hat {r_hat.max():.3f} ({_short(r_hat.idxmax())})" if len(r_hat) else "R-hat undefined"
    length = f"{chains} chain{'s' * (chains > 1)} of {fit.size // chains} draws"
    return [f"{length}   {worst}   least ESS {number(np.floor(diagnostics.ess_bulk.min()))}"]
