"""The first and last lines: the model, how well it predicts, and how the chains ran."""

import numpy as np
import pandas as pd

from ..._base.messages import Message, Term
from ..._contract.family import FAMILIES
from ..._contract.inputs import MAX_ORDER, Prior
from ..._papers.steffen.prior import SteffenPrior
from ..._summary import number
from ..checks import loo, psis
from ..checks.baseline import linear_r2
from ..checks.monitor import by_aspect
from ..fit import Fit
from ..sampling import kish_weights
from . import survival
from .noise import design_facts
from .wording import counted, distinct, few, short

_LOO_ROWS, _ROWS_OF_A_GROUP = 2000, 20


def heading(fit: Fit) -> list[str]:
    data, specification = fit.data, fit.specification
    asked = FAMILIES[specification.family]
    family = asked.name if asked.learns_noise and fit.family.is_continuous else fit.family.title
    if fit.family.is_categorical:
        family += f", {counted(fit.width(), 'class', 'classes')}"
    elif data.response.levels:
        family += f", probability of {short(data.response.levels[1])}"
    facts = [f"Family {family}", f"n {fit.nobs}" + (f" ({data.dropped} dropped)" if data.dropped else "")]
    if fit.family.is_censored:
        facts += survival.facts(fit)
    facts += [
        f"{what} {short(data.named.get(what, 'given'))}"
        for what in ("weights", "freq_weights", "sample_weights", "offset")
        if getattr(data, what) is not None
    ]
    if data.sample_weights is not None and (powers := kish_weights(fit)) is not None:
        facts.append(f"effective n {powers.sum() / fit.family.temper:.0f}")
    facts += design_facts(fit)
    if data.kept:
        facts.append(f"keep {few(list(data.kept), 3)}")
    if isinstance(prior := specification.prior, SteffenPrior):
        facts += [f"Steffen's {prior.link} prior", f"lam {number(fit.posterior.trace['lam'][0])}"]
    elif specification.lam is not None:
        facts.append(f"lam {number(specification.lam)}")
    formula = data.formula or f"{data.response.name} on {counted(len(data.columns), 'column')}"
    return [f"Multi-index regression: {short(formula, 170)}", "   ".join(facts + _restrictions(fit)), *_gaps(fit)]


def _gaps(fit: Fit) -> list[str]:
    """Which columns cost how many rows, and which were filled."""

    def counts(by_column: dict[str, int]) -> str:
        names = sorted(by_column, key=lambda name: -by_column[name])
        shown = ", ".join(f"{text} {by_column[str(name)]}" for name, text in distinct(names[:4], 20).items())
        return shown + (f" and {counted(len(names) - 4, 'more column')}" if len(names) > 4 else "")

    data, lines = fit.data, list[str]()
    if data.dropped_by:
        option = "; ", Term("missing='impute'", "na.action = na.pass"), " keeps rows that lack a covariate"
        can_help = not data.dropped_by.keys().isdisjoint(data.variables)
        lines.append(Message(f"Rows dropped for {counts(data.dropped_by)}", *option * can_help))
    if gaps := data.population().gaps:
        lines.append(f"Values imputed in {counts({name: len(own.rows) for name, own in gaps.items()})}")
    return lines


def accuracy(fit: Fit) -> list[str]:
    if len(draws := fit.draws(loo.DRAWS)) < 25:
        return []
    rows = _scored_rows(fit.grouped)
    left_out = loo.leave_one_out(fit, rows)
    line = _score(fit, rows, left_out)
    if len(rows) < len(fit.data.y):
        line += f" on {len(rows)} rows"
    if unreliable := psis.doubts(left_out.pointwise.pareto_k, len(draws)):
        line += f", unreliable: {counted(unreliable, 'influential row')}"
    if fit.family.is_continuous and fit.family.has_noise_model and fit.data.y.ndim == 1:
        is_fixed = fit.specification.lam is not None and isinstance(fit.specification.prior, Prior)
        spread = number(np.sqrt(np.mean(fit.point.posterior.trace["noise"] ** 2)))
        line += f"   noise SD {spread}, set by lam" if is_fixed else f"   residual SD {spread}"
    return [line]


def _scored_rows(fit: Fit) -> np.ndarray:
    """With groups they come from few enough of those that each keeps some rows, from which a linear model can learn."""
    rows = fit.some_rows(_LOO_ROWS)
    if not fit.data.groupings or len(rows) == len(fit.data.y):
        return rows
    rng, codes = np.random.default_rng(0), max((groups.codes for groups in fit.data.groupings), key=np.max)
    by_group = np.argsort(rng.permutation(codes.max() + 1)[codes], kind="stable")
    thinning = max(len(codes) / (codes.max() + 1) / _ROWS_OF_A_GROUP, 1)
    return np.sort(rng.choice(by_group[: round(len(rows) * thinning)], len(rows), replace=False))


def _score(fit: Fit, rows: np.ndarray, left_out: loo.LeaveOneOut) -> str:
    y, predicted = fit.data.y[rows], left_out.pointwise.to_numpy()[:, 2:]
    weights = None if fit.row_weights is None else fit.row_weights[rows]
    if fit.family.is_censored:
        return f"LOO concordance {loo.concordance(fit, rows, predicted[:, 0]):.3f}"
    if fit.family.is_categorical:
        right, commonest = (
            np.average(predicted.argmax(axis=1) == y, weights=weights),
            np.bincount(y.astype(int), weights),
        )
        return (
            f"LOO accuracy {right:.3f} (commonest class {commonest.max() / commonest.sum():.3f}), R2 {left_out.r2:z.3f}"
        )
    if not fit.family.has_noise_model:
        return f"LOO share of rows below the fit {np.average(y < predicted[:, 0], weights=weights):.3f}"
    return f"LOO R2 {left_out.r2:z.3f} (linear model {linear_r2(fit, rows):z.3f})"


def verdict(fit: Fit, diagnostics: pd.DataFrame) -> str:
    if not fit.is_sampled:
        return "Best model of a search: its intervals take the columns and the link's form as known"
    verdicts = by_aspect(diagnostics).items()
    return "   ".join(f"{str(aspect).capitalize()} {'ok' if passed else 'unresolved'}" for aspect, passed in verdicts)


def mixing(fit: Fit, diagnostics: pd.DataFrame) -> list[str]:
    if not fit.is_sampled:
        return []
    chains, r_hat = fit.posterior.chains, diagnostics.r_hat.dropna()
    worst = f"worst R-hat {r_hat.max():.3f} ({short(r_hat.idxmax())})" if len(r_hat) else "R-hat undefined"
    length = f"{counted(chains, 'chain')} of {counted(fit.size // chains, 'draw')}"
    return [f"{length}   {worst}   least ESS {number(np.floor(diagnostics.ess_bulk.min()))}"]


def _restrictions(fit: Fit) -> list[str]:
    """The options that narrow the model, where they are not the defaults."""
    specification, prior = fit.specification, fit.specification.prior
    facts = [f"max_dim {specification.max_dim}"] if specification.max_dim else []
    if specification.basis != "auto":
        facts.append(f"basis {specification.basis}")
    if specification.interactions < MAX_ORDER:
        facts.append(f"interactions {specification.interactions}")
    if isinstance(prior, Prior):
        facts += [f"prior {name} {value}" for name, value in vars(prior).items() if value != getattr(Prior(), name)]
    return facts
