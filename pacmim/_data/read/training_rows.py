"""A Dataset from arguments that have been read: choose the rows, fill or drop their gaps, encode, check."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..._base.arguments import one_of
from ..._base.messages import Message, Term, listing, warn
from ..._contract.design import NO_DESIGN, Design
from ..covariates import Covariates, Groups
from ..dataset import Dataset
from ..lags import NO_PAST, Past
from ..missing.group_level import describes_groups, draw_for_groups, from_group
from ..missing.imputation import Imputation, auxiliaries
from ..pooling import MayPool, never, with_gaps_as_levels, with_pooled
from . import checks
from .arguments import Source
from .follow_up import check_follow_up
from .grouping import GroupSource, check_groupings
from .limits import MAX_COPIES, MIN_ROWS
from .new_rows import infinite_columns
from .response import Response, name_of
from .times import check_times

_NOTABLE_LOSS = 0.01  # of the rows with a response; the summary alone reports a smaller one
_IMPUTE, _DROP = Term("missing='impute'", "na.action = na.pass"), Term("missing='drop'", "na.action = na.omit")


@dataclass
class Inputs:
    """A model's arguments as read: every row, complete or not."""

    response: Response
    exog: Source
    linear: Source
    labels: pd.Index | None
    columns: dict[str, np.ndarray] = field(default_factory=dict)  # each kind of weight, and "offset"
    offset: Source | None = None  # in place of that column, where it follows from variables
    groups: list[GroupSource] = field(default_factory=list)
    named: dict[str, str] = field(default_factory=dict)
    of_groups: dict[str, list[int]] = field(default_factory=dict)  # as in `Imputation`
    design: Design = NO_DESIGN
    past: Past | None = None
    unreached: np.ndarray | None = None  # the rows whose past is not there, which go whatever `missing` says


def assemble(inputs: Inputs, missing: str, may_pool: MayPool = never) -> Dataset:
    one_of(missing, "missing", ("raise", "drop", "impute"))
    check_times(inputs.design)
    checks.refuse_dates([*inputs.response.sources, *(groups.slopes for groups in inputs.groups)])
    inputs = replace(inputs, exog=_pooled(inputs, may_pool, missing == "impute"))
    if missing == "impute":
        inputs = _filled_from_groups(inputs)
    keep, dropped_by, unknown = _usable_rows(inputs, missing)
    first = inputs.response.columns[0]
    checks.check_totals(first.names[0], first.values[:, 0], inputs.exog.values, keep)
    while not isinstance(made := _encode(inputs, rows := _with_copies(inputs, keep, unknown), missing), Dataset):
        undefined = np.unique(rows[np.any(list(made.values()), axis=0)])
        if missing == "raise":
            raise ValueError(Message(f"{listing(made)} is undefined in some rows; pass ", _DROP, " to fit the others"))
        warn(f"{listing(made)} is undefined in {len(undefined)} rows, which were dropped")
        dropped_by |= {name: int(np.count_nonzero(mask)) for name, mask in made.items()}
        keep[undefined] = False
        _require_rows(inputs, keep, dropped_by)
    made.dropped = int(np.count_nonzero(~keep))
    made.dropped_by = dict(sorted(dropped_by.items(), key=lambda pair: -pair[1]))
    check_follow_up(made)
    checks.check_dataset(made)
    check_groupings(made.groupings, made.units)
    checks.warn_of_doubts(made, inputs.exog.terms.unchosen if inputs.exog.matching == "names" else set())
    return made


def _pooled(inputs: Inputs, may_pool: MayPool, imputes: bool) -> Source:
    """The predictors. Another language has chosen the pooled factors already."""
    exog, variables, values = inputs.exog, inputs.exog.variables, inputs.exog.values
    if exog.encoder is None:
        sources = filter(None, [inputs.linear, inputs.offset, *(groups.slopes for groups in inputs.groups)])
        elsewhere = [name for own in sources for name in own.names] + [n for own in inputs.groups for n in own.factors]
        variables = with_pooled(exog.terms, variables, values, elsewhere, may_pool)
    if imputes:
        variables, values = with_gaps_as_levels(variables, values)
    encoder = exog.encoder and replace(exog.encoder, variables=variables)
    return replace(exog, variables=variables, values=values, encoder=encoder)


def _filled_from_groups(inputs: Inputs) -> Inputs:
    """Rows that will be dropped tell of their group too."""
    copies = np.fmax(inputs.columns.get("freq_weights", np.ones(len(inputs.exog.values))), 1)
    own, filled, of_groups = _columns([inputs.exog, inputs.linear]), dict[str, np.ndarray](), dict[str, list[int]]()
    for number, groups in sorted(enumerate(inputs.groups), key=lambda pair: len(pair[1].labels)):
        codes = np.nan_to_num(groups.codes, nan=-1).astype(int)
        for name, (column, _) in own.items():
            if describes_groups(column, codes, copies):
                of_groups.setdefault(name, []).append(number)
                if np.isnan(column).any():
                    filled[name] = from_group(filled.get(name, column), codes)
    exog, linear = inputs.exog.with_columns(filled), inputs.linear.with_columns(filled)
    return replace(inputs, exog=exog, linear=linear, of_groups=of_groups)


def _drawn_for_groups(
    sources: list[Source],
    groupings: tuple[Groups, ...],
    of_groups: dict[str, list[int]],
    beside: list[tuple[np.ndarray, bool]],
    counts: np.ndarray,
) -> list[Source]:
    """The largest groups come first, since their values hold for those within them."""
    for number, groups in sorted(enumerate(groupings), key=lambda pair: len(pair[1].labels)):
        own = _columns(sources)
        names = [name for name in own if number in of_groups.get(name, ()) and not np.isnan(own[name][0]).all()]
        names = [name for name in names if not np.isnan(own[name][0]).any() or of_groups[name][0] == number]
        if any(np.isnan(own[name][0]).any() for name in names):
            drawn = draw_for_groups(own, names, beside, groups.codes, counts)
            sources = [source.with_columns(drawn) for source in sources]
    return sources


def _columns(sources: list[Source]) -> dict[str, tuple[np.ndarray, bool]]:
    """Each variable's values, and whether they are a factor's."""
    pairs = (pair for source in sources for pair in zip(source.variables, source.values.T, strict=True))
    return {variable.name: (column, bool(variable.levels)) for variable, column in pairs if not variable.is_pooled}


def _usable_rows(inputs: Inputs, missing: str) -> tuple[np.ndarray, dict[str, int], np.ndarray]:
    """The rows to fit, what each column cost, and the rows with a gap in a covariate."""
    sources = [*(groups.slopes for groups in inputs.groups), *filter(None, [inputs.offset])]
    others = [(source.values, source.names) for source in sources]
    others += [(groups.codes[:, None], [groups.name]) for groups in inputs.groups]
    others += [(column[:, None], [inputs.named.get(what, what)]) for what, column in inputs.columns.items()]
    others += [(column.values[:, None], [column.name]) for _, column in inputs.design.items()]
    responses = _gaps([(source.values, source.names) for source in inputs.response.sources])
    covariates = _gaps([(source.values, source.names) for source in (inputs.exog, inputs.linear)])
    unfillable, length = _gaps(others), len(inputs.exog.values)
    if inputs.unreached is not None:
        covariates = {name: own for name, mask in covariates.items() if (own := mask & ~inputs.unreached).any()}
    if empty := [name for name, absent in (responses | covariates | unfillable).items() if absent.all()]:
        raise ValueError(f"column {listing(empty)} is empty: it is missing in every row")
    answered, unknown = ~_any(responses, length), _any(covariates, length)
    weightless = checks.zero_weights(inputs.columns, inputs.named, answered & ~(unknown & (missing != "impute")))
    if inputs.unreached is not None and inputs.unreached.any():
        weightless[NO_PAST] = inputs.unreached
    gaps = responses | unfillable | ({} if missing == "impute" else covariates)
    if gaps and missing == "raise":
        fill = Message(", or ", _IMPUTE, " to fill the gaps") if covariates else ""
        raise ValueError(
            Message(f"column {listing(gaps)} has missing values; pass ", _DROP, " to fit the complete rows", fill)
        )
    keep = ~_any(gaps, length) & ~_any(weightless, length)
    dropped_by = {name: int(np.count_nonzero(mask)) for name, mask in (gaps | weightless).items()}
    _require_rows(inputs, keep, dropped_by, can_impute=missing == "drop" and bool(covariates))
    if np.count_nonzero(answered & _any(gaps, length)) >= _NOTABLE_LOSS * np.count_nonzero(answered):
        costs = sorted(((int(mask.sum()), name) for name, mask in gaps.items()), key=lambda cost: -cost[0])
        shown = ", ".join(f"{name!r} in {count}" for count, name in costs[:8]) + ", ..." * (len(costs) > 8)
        head = f"{np.count_nonzero(_any(gaps, length))} of {length} rows were dropped for missing values: {shown}"
        if missing == "impute" or covariates.keys() <= unfillable.keys():
            warn(Message(head, ". Gaps in weights, offsets, groups and their slopes cannot be imputed"))
        else:
            warn(Message(head, ". ", _IMPUTE, " keeps the rows that have a response"))
    return keep, dropped_by, unknown


def _gaps(parts: list[tuple[np.ndarray, list[str]]]) -> dict[str, np.ndarray]:
    """A mask for each column that has any."""
    gaps: dict[str, np.ndarray] = {}
    for values, names in parts:
        with np.errstate(all="ignore"):
            suspects = np.flatnonzero(~np.isfinite(values.sum(axis=0)))
        for j in suspects:
            if infinite_columns(values[:, j : j + 1], [names[j]]):
                raise ValueError(f"column {names[j]!r} has infinite values")
            if not (absent := np.isnan(values[:, j])).any():
                raise ValueError(f"column {names[j]!r} has values too large to compute with; change its units")
            gaps[names[j]] = absent | gaps.get(names[j], False)
    return gaps


def _any(masks: dict[str, np.ndarray], length: int) -> np.ndarray:
    return np.any([np.zeros(length, dtype=bool), *masks.values()], axis=0)


def _require_rows(inputs: Inputs, keep: np.ndarray, dropped_by: dict[str, int], can_impute: bool = False) -> None:
    count = np.sum(inputs.columns["freq_weights"][keep] if "freq_weights" in inputs.columns else keep)
    if count < MIN_ROWS:
        worst = max(dropped_by, key=dropped_by.__getitem__, default=None)
        cause = "" if worst is None else f"; column {worst!r} is missing or undefined in {dropped_by[worst]}"
        remedy = Message(". ", _IMPUTE, " keeps incomplete rows") if can_impute else ""
        raise ValueError(
            Message(f"a fit needs at least {MIN_ROWS} complete rows, and there are {count:.0f}{cause}", remedy)
        )


def _with_copies(inputs: Inputs, keep: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    """The positions of the rows to fit. Each of the units that an incomplete row counts has its own unknown values."""
    rows = np.flatnonzero(keep)
    if "freq_weights" not in inputs.columns:
        return rows
    copies = np.where(unknown[rows], inputs.columns["freq_weights"][rows], 1)
    if (added := copies.sum() - len(rows)) > MAX_COPIES:
        raise ValueError(f"freq_weights adds {added:,.0f} incomplete rows to impute; the limit is {MAX_COPIES:,}")
    return np.repeat(rows, copies.astype(int))


def _encode(inputs: Inputs, rows: np.ndarray, missing: str) -> Dataset | dict[str, np.ndarray]:
    """The Dataset of these rows or, if any term is undefined in some of them, a mask for each such term."""
    response, columns = inputs.response.take(rows), {what: column[rows] for what, column in inputs.columns.items()}
    if "freq_weights" in columns:
        columns["freq_weights"] /= np.bincount(rows)[rows]
    units = columns["freq_weights"].sum() if "freq_weights" in columns else len(rows)
    evaluated = response.evaluate()
    offset = None if inputs.offset is None else inputs.offset.take(rows).covariates(units)
    groupings = tuple(groups.groups(rows, units) for groups in inputs.groups)
    sides = [*(groups.slopes for groups in groupings), *filter(None, [offset])]
    parts = [(found[1][:, None], [name_of(each)]) for each, found in zip(response.sources, evaluated, strict=True)]
    if undefined := _gaps(parts) | _undefined(sides):
        return undefined
    if offset is not None:
        columns["offset"] = offset.matrix.sum(axis=1)
    fields = response.fields(evaluated, inputs.design.take(rows).without_unused())
    sources, imputation = [inputs.exog.take(rows), inputs.linear.take(rows)], None
    if missing == "impute":
        counts = columns.get("freq_weights", columns.get("sample_weights", np.ones(len(rows))))
        beside = auxiliaries(fields["y"], fields["response"], response.event is not None, columns.get("offset"), counts)
        sources = _drawn_for_groups(sources, groupings, inputs.of_groups, beside, counts)
        bounded = {name for source in sources for name in source.terms.bounded}
        imputation = Imputation.learn(
            [(source.variables, source.values) for source in sources], beside, counts, bounded
        )
        imputation.of_groups = inputs.of_groups
        sources = [source.holding(imputation.filled(source.names, source.values)) for source in sources]
    exog, linear = (source.covariates(units) for source in sources)
    if imputation is not None:
        exog, linear = imputation.repaired([exog, linear])
    if undefined := _undefined([exog, linear]):
        return undefined
    for side in (exog, linear, *sides):
        checks.check_row_by_row(side)
    return Dataset(
        exog=exog,
        linear=linear,
        groupings=groupings,
        labels=None if inputs.labels is None else inputs.labels[rows],
        named=inputs.named,
        past=inputs.past,
        offset_term=offset,
        imputation=imputation,
        **fields | columns,
    )


def _undefined(sides: list[Covariates]) -> dict[str, np.ndarray]:
    return _gaps([(side.matrix, side.encoder.columns) for side in sides if side.encoder.expressions])
