"""Cross-validation of a model, and the comparison of fits."""

import warnings
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._base.arguments import between, seed_of, shows_progress, workers
from .._base.messages import ConvergenceWarning, Message, Term, listing, warn
from .._base.progress import progress
from .._contract.family import FAMILIES
from .._contract.inputs import Grouping
from .._data import Dataset
from .._data.new_levels import notice
from .._data.read.held_out import HeldOut
from .._results.validation import comparison
from .._results.validation.folds import Fold, held_rows, make_folds, require_fit, seen_rows, unmet_levels
from .._results.validation.forecast import Forecast, forecast, horizons
from .._results.validation.scores import scores
from .._storage.pickles import public
from .results import MultiIndexResults

if TYPE_CHECKING:
    from .model import MultiIndex

_FIT_OPTIONS = ("method", "chains", "draws", "warmup", "lam")


@public("pacmim.results")
@dataclass(frozen=True)
class CrossValidation:
    """What fits to some rows predicted of the others, from `MultiIndex.cross_validate`.

    Attributes
    ----------
    scores : DataFrame
        As `MultiIndexResults.score` gives them, of all the folds' predictions together.
    predictions : DataFrame
        Under the rows' labels: the `fold`, and the `predicted` mean, or `predicted[outcome]` for each class or
        response. For censored times it is the risk, and where there is a likelihood, `log_score` is the log density.
        The copies that a frequency weight counts may fall in several folds, and the row then stands once for each.
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame = field(repr=False)

    def __str__(self) -> str:
        return f"Cross-validation in {self.predictions.fold.nunique()} folds\n{self.scores}"


def cross_validate(
    model: "MultiIndex",
    folds: Any,
    rng: Any,
    n_jobs: Any,
    times: Any,
    alpha: float,
    shown: Any,
    options: dict[str, Any],
) -> CrossValidation:
    from joblib import delayed, effective_n_jobs

    from .._base.workers import one_blas_thread, pool

    if unknown := options.keys() - set(_FIT_OPTIONS):
        raise TypeError(f"cross_validate() got an unexpected keyword argument {min(unknown)!r}")
    data, family, seed, alpha = (
        model._data,
        FAMILIES[model._specification.family],
        seed_of(rng),
        between(alpha, "alpha"),
    )
    times, n_jobs = horizons(data, family, times), effective_n_jobs(None) if n_jobs is None else workers(n_jobs)
    are_classes = family.is_categorical or bool(np.isin(data.y, (0, 1)).all())
    parts = make_folds(data, folds, are_classes, np.random.default_rng(seed))
    found: list[tuple[Forecast, bool]] = []
    # One warning at the end stands for those of the fits. Threads would restore these two settings out of turn.
    with warnings.catch_warnings(action="ignore"), one_blas_thread(), progress(shows_progress(shown), "folds") as bar:
        for fold in parts:
            require_fit(data, fold, family.is_categorical)
        pairs = zip(parts, seed.spawn(len(parts)), strict=True)
        calls = [delayed(_predict_fold)(model, fold, times, options | {"rng": child}) for fold, child in pairs]
        for start in range(0, len(calls), wave := effective_n_jobs(n_jobs)):
            bar.advance("Cross-validating", 0, len(calls) - start)
            found += pool(n_jobs)(calls[start : start + wave])
            bar.advance("Cross-validating", len(found) - start, len(calls) - len(found))
    _warn_of_unmet_levels(data, parts)
    if unsettled := [fold.label for fold, (_, has_converged) in zip(parts, found, strict=True) if not has_converged]:
        cause = f"the predictions had not converged in fold {listing(unsettled)}; more "
        warn(Message(cause, Term("draws"), " may give slightly better scores"), ConvergenceWarning)
    rows = [np.flatnonzero(fold.held) for fold in parts]
    order = np.argsort(np.concatenate(rows), kind="stable")
    joined, positions = Forecast.join([own for own, _ in found], order), np.concatenate(rows)[order]
    names = [f"predicted[{', '.join(map(_key, key.values()))}]" for key in joined.keys]
    labels = positions if data.labels is None else data.labels[positions]
    table = pd.DataFrame(joined.mean, labels, names if len(names) > 1 else ["predicted"])
    table.insert(0, "fold", pd.Index([fold.label for fold in parts]).repeat(list(map(len, rows)))[order])
    if joined.log_density is not None:
        table["log_score"] = joined.log_density
    return CrossValidation(scores(joined, alpha), table)


def _warn_of_unmet_levels(data: Dataset, folds: list[Fold]) -> None:
    labels: dict[str, list[Any]] = {}
    for fold in folds:
        for name, unmet in unmet_levels(data, fold).items():
            labels[name] = list(dict.fromkeys([*labels.get(name, ()), *unmet.labels]))
    if labels:
        warn(notice(labels, "a fold's fit"))


def _key(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _predict_fold(
    model: "MultiIndex", fold: Fold, times: tuple[float, ...], options: dict[str, Any]
) -> tuple[Forecast, bool]:
    data, part = model._data, seen_rows(model._data, fold)
    if options.get("lam") is not None:  # the same noise, n / (2 lam), on fewer rows
        options = options | {"lam": options["lam"] * part.units / data.units}
    results = type(model)._from_dataset(part, model._specification).fit(**options, n_jobs=1, progress=False)
    held, re_form = _in_groups(data, fold, held_rows(data, fold))
    return forecast(results._fit, held, times, re_form), bool(results.convergence["predictions"])


def _in_groups(data: Dataset, fold: Fold, held: HeldOut) -> tuple[HeldOut, str]:
    """Rows keep their groups' effects if the fit has met all of those, as it may have under the user's own folds."""
    groupings = []
    for groups, (codes, terms) in zip(data.groupings, held.rows.groupings, strict=True):
        if not np.isin(codes, met := np.unique(groups.codes[fold.seen > 0])).all():
            return held, "marginal"
        groupings.append(Grouping(np.searchsorted(met, codes), terms))
    return held._replace(rows=held.rows._replace(groupings=tuple(groupings))), "conditional"


def compare(*fits: MultiIndexResults, **named: MultiIndexResults) -> pd.DataFrame:
    """Fits to the same rows, ranked by how well they predict a row that is left out.

    A response such as `np.log(y)` is put back on the scale of `y`, so that it can be compared with a fit to `y`.

    Parameters
    ----------
    *fits : MultiIndexResults
        They are labelled by their formulas.
    **named : MultiIndexResults
        They are labelled by these names.

    Returns
    -------
    DataFrame
        Best first: the `elpd` of `loo`, its `difference` from the best, and the `se` of that difference.

    Examples
    --------
    >>> import numpy as np, pandas as pd, pacmim
    >>> rng = np.random.default_rng(0)
    >>> table = pd.DataFrame({"dose": rng.uniform(0, 4, 300), "sex": rng.integers(0, 2, 300)})
    >>> table["y"] = np.sin(table.dose) * (1 + table.sex) + rng.normal(0, 0.05, 300)
    >>> fits = [pacmim.MultiIndex.from_formula(f, table).fit("map", rng=0) for f in ("y ~ dose", "y ~ dose + sex")]
    >>> pacmim.compare(*fits).index.tolist()
    ['y ~ dose + sex', 'y ~ dose']
    """
    everything = [*fits, *named.values()]
    if strays := [type(each).__name__ for each in everything if not isinstance(each, MultiIndexResults)]:
        raise TypeError(f"compare takes fits of a MultiIndex, not a {strays[0]}")
    if len(everything) < 2:
        raise ValueError("compare needs at least two fits")
    labels = [each._fit.data.formula or f"fit {k}" for k, each in enumerate(fits, 1)]
    for extras in ([each.family for each in fits], [f"fit {k + 1}" for k in range(len(fits))]):
        if len({*labels, *named}) < len(everything) and len(set(extras)) > (not named):
            labels = [f"{label} ({extra})" for label, extra in zip(labels, extras, strict=True)]
    return comparison.compare({label: each._fit for label, each in zip([*labels, *named], everything, strict=True)})
