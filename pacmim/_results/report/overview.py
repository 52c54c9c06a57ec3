"""The first and last lines: the model, how well it predicts, and how the chains ran."""

import numpy as np
import pandas as pd

from ..._base.summary import number
from ..._contract.inputs import MAX_ORDER, Prior
from ..._steffen.prior import SteffenPrior
from ..checks import loo
from ..checks.monitor import by_aspect
from ..fit import Fit
from .wording import counted, short

_LOO_ROWS = 2000


def heading(fit: Fit) -> list[str]:
    data, specification = fit.data, fit.specification
    family = f"quantile {specification.quantile:g}" if specification.family == "quantile" else specification.family
    if data.response.levels:
        family += f", probability of {short(data.response.levels[1])}"
    facts = [f"Family {family}", f"n {len(data.y)}" + (f" ({data.dropped} dropped)" if data.dropped else "")]
    facts += [
        f"{what} {short(data.named.get(what, 'given'))}"
        for what in ("weights", "offset")
        if getattr(data, what) is not None
    ]
    if isinstance(prior := specification.prior, SteffenPrior):
        facts += [f"Steffen's {prior.link} prior", f"lam {number(fit.posterior.trace['lam'][0])}"]
    elif specification.lam is not None:
        facts.append(f"lam {number(specification.lam)}")
    formula = data.formula or f"{data.response.name} on {counted(len(data.columns), 'column')}"
    return [f"Multi-index regression: {short(formula, 170)}", "   ".join(facts + _restrictions(fit))]


def accuracy(fit: Fit) -> list[str]:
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
        line += f", unreliable: {counted(unreliable, 'influential row')}"
    if family not in ("binomial", "negbinomial", "quantile"):
        is_fixed = fit.specification.lam is not None and isinstance(fit.specification.prior, Prior)
        spread = number(np.sqrt(np.mean(fit.point.posterior.trace["noise"] ** 2)))
        line += f"   noise SD {spread}, set by lam" if is_fixed else f"   residual SD {spread}"
    return [line]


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
