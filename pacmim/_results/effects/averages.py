"""From rows and settings to averaged draws. Every question about averages is a summary of what `average` gives.

All draws by all rows by all settings would cost more than the fit. So every draw sees a sample of the rows, and a few
draws see many rows. The few give the mean and the spread, and the rest give the posterior's shape and most of the
precision, since a sample's error is nearly the same in every draw.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..._base.messages import listing
from ..._data import Population, Rows
from ..estimates import with_design
from ..fit import Fit, evenly, row_blocks
from ..sampling import units_of
from ..scale import POPULATION
from ..units import Units
from .question import Question
from .sample import Sample

#: Coded values by variable, one for all rows or one for each; or the question's rows with a user's setting applied.
Setting = Mapping[str, Any] | Population
#: From averages as (draws, settings, cells, outcomes) to quantities as (draws, subgroups, items, outcomes).
Combine = Callable[[np.ndarray], np.ndarray]

MOST_AVERAGES = 100_000
_DRAWS, _FEW_DRAWS = (200, 1000), (20, 200)  # the least and the most
_INDEPENDENT_DRAWS = 500  # around a search's best model
_ROWS = (20, 400)  # of each cell, that every draw sees
_ENOUGH_ROWS = 100  # before draws are given up for rows
# What one question may evaluate: at least so much, or so much for each training row, since a fit's cost grows so too.
_VALUES, _VALUES_PER_ROW = 2_000_000, 200
_VISITS, _VISITS_PER_ROW = 100_000, 20
_DEAR = 500  # the cost of a row from which a question visits a third as many, and each just once
_SPREAD_ROWS = 8000  # under all settings together
_WIDE = 4_000_000  # entries of the design matrix that one setting may encode
_CLOSE = 0.5  # a sample's error that varies by more of the posterior's spread is measured by more draws
_FOLDS = (20, 400)
_NUDGE = 1e-3


class Answer(NamedTuple):
    draws: np.ndarray  # (draws, subgroups, items, outcomes)
    point: np.ndarray | None  # at the best model, after a search


def average(
    question: Question, settings: Sequence[Setting], combine: Combine, moved: np.ndarray | None = None
) -> Answer:
    """`moved` marks, among all the fit's draws, those in which the quantities can be other than 0."""
    fit, cells = question.fit, question.sample.size
    count = len(settings) * cells * fit.width(question.scale)
    if count > MOST_AVERAGES:
        raise ValueError(f"this needs {count:,} averages, past the limit of {MOST_AVERAGES:,}: shorten at, by or times")
    budget = max(_VALUES, _VALUES_PER_ROW * len(fit.data.y) // _thrift(fit))
    per_draw = len(settings) * min(len(question.sample.rows), cells * _ENOUGH_ROWS)
    most = _DRAWS[1] if fit.is_sampled else _INDEPENDENT_DRAWS
    draws = fit.draws(int(np.clip(budget // max(per_draw, count, 1), _DRAWS[0], most)))
    is_moved = np.ones(len(draws), bool) if moved is None else moved[draws]
    values = np.zeros(
        (len(draws), *combine(np.full((1, len(settings), cells, fit.width(question.scale)), 0.5)).shape[1:])
    )
    if not is_moved.any() and fit.is_sampled:
        return Answer(values, None)
    many, point = _many_rows(question, settings), None
    own: Any = 0.0
    if not fit.is_sampled:
        point = combine(_means(fit.point, question, settings, many, question.turns).mean(axis=0, keepdims=True))[0]
    if is_moved.any():
        values[is_moved] = _quantities(question, settings, combine, many, draws[is_moved], budget, point)
        if question.is_survey and (units := units_of(fit)):
            own = is_moved.mean() * _influences(question, settings, combine, draws[is_moved], units)
        elif question.is_survey:
            own = is_moved.mean() ** 2 * _sampling_variance(question, settings, combine, draws[is_moved])
    return Answer(with_design(fit, values, draws, own), point)


def _thrift(fit: Fit) -> int:
    """A search costs far less than sampling, and so must its questions."""
    return 1 if fit.is_sampled else 3


def _many_rows(question: Question, settings: Sequence[Setting]) -> Sample:
    """All the rows if that is affordable, and otherwise a sample that is balanced in the middle setting's values."""
    fit, cells = question.fit, question.sample.size
    pool = question.sample.thinned(max(_WIDE // max(fit.data.X.shape[1], 1) // cells, _ROWS[1]))
    visits = max(_VISITS, _VISITS_PER_ROW * len(pool.rows)) // (3 if fit.row_cost > _DEAR else 1)
    if len(settings) * len(pool.rows) <= visits:
        return pool
    draws, middle, along = fit.draws(8), [settings[len(settings) // 2]], np.empty(len(pool.rows))
    for first, rows in visit(question, middle, pool.rows):
        along[first : first + len(rows.X)] = fit.values(without_gaps(rows), draws, question.scale)[..., -1].mean(axis=0)
    return pool.thinned(max(visits // (len(settings) * cells), _ROWS[0]), along)


def _quantities(
    question: Question,
    settings: Sequence[Setting],
    combine: Combine,
    many: Sample,
    draws: np.ndarray,
    budget: int,
    point: np.ndarray | None,
) -> np.ndarray:
    fit, cost = question.fit, question.fit.row_cost

    def over(sample: Sample, chosen: np.ndarray, fit: Fit = fit) -> np.ndarray:
        return combine(_means(fit, question, settings, sample, chosen))

    sample = many.thinned(int(np.clip(budget // (len(draws) * len(settings) * many.size), *_ROWS)))
    has_effects = fit.data.groupings and question.scale.re_form in ("conditional", POPULATION)
    if point is not None and not has_effects and not fit.is_pooled.any() and not question.population.with_new_levels:
        # The best model has seen the many rows, so the draws need only enough for their spread.
        some = sample if cost > _DEAR else many.thinned(max(_SPREAD_ROWS // (len(settings) * many.size), _ROWS[0]))
        if 3 * len(some.rows) < len(many.rows):
            around = _quantities(question, settings, combine, some, draws, budget, None)
            return around + point - over(some, fit.point.draws(1), fit.point)
    few = evenly(len(draws), _FEW_DRAWS[cost > _DEAR])
    in_two_passes = (cost + len(draws)) * len(sample.rows) + (cost + len(few)) * len(many.rows)
    if (cost + len(draws)) * len(many.rows) <= 1.5 * in_two_passes:
        return over(many, draws)
    coarse, fine = over(sample, draws), over(many, draws[few])
    affordable = min(_FEW_DRAWS[1], 2 * budget // (len(settings) * len(many.rows)))
    if affordable >= 2 * len(few) and np.mean((fine - coarse[few]).std(axis=0) > _CLOSE * fine.std(axis=0)) > 0.25:
        few = evenly(len(draws), affordable)
        fine = over(many, draws[few])
    spreads = np.array([fine.var(axis=0), coarse[few].var(axis=0)])
    if question.fit.family.is_categorical:  # one factor for all classes, so that they still sum as they should
        spreads = spreads.sum(axis=-1, keepdims=True)
    factor = np.sqrt(np.divide(spreads[0], spreads[1], out=np.ones(spreads.shape[1:]), where=spreads[1] > 0))
    return fine.mean(axis=0) + factor * (coarse - coarse[few].mean(axis=0))


def _sampling_variance(question: Question, settings: Sequence[Setting], combine: Combine, draws: np.ndarray) -> Any:
    """What comes of averaging over these rows and not the population's: a jackknife that leaves out folds of rows."""
    whole = question.sample
    sample = whole.thinned(max(_VISITS // (len(settings) * whole.size), _ROWS[1]))
    folds = min(len(sample.rows), int(np.clip(_VISITS // (len(settings) * sample.size), *_FOLDS)))
    cells = sample.cells * folds + np.random.default_rng(0).permutation(len(sample.rows)) % folds
    parts = Sample.of(sample.rows, sample.weights, cells, sample.size * folds)
    means = _means(question.fit, question, settings, parts, draws[evenly(len(draws), _FEW_DRAWS[0])]).mean(axis=0)
    shares = np.bincount(cells, sample.weights, parts.size).reshape(sample.size, folds, 1)
    totals = np.nan_to_num(means).reshape(len(settings), sample.size, folds, -1) * shares
    overall = totals.sum(axis=2, keepdims=True)
    # Each fold's influence is taken to first order, so a subgroup with one row does no harm.
    left_out = overall - (totals - shares * overall)
    variance = folds * combine(np.moveaxis(left_out, 2, 0)).var(axis=0)
    return variance * (whole.weights**2).sum() / (sample.weights**2).sum()


def _influences(
    question: Question, settings: Sequence[Setting], combine: Combine, draws: np.ndarray, units: Units
) -> np.ndarray:
    """As `_sampling_variance`, by pool: what its rows add to the quantities, to first order, centred in its stratum."""
    sample, pools = question.sample, len(units)
    cells = sample.cells * pools + units.pool[sample.rows]
    parts = Sample.of(sample.rows, sample.weights, cells, sample.size * pools)
    few = np.clip(_VALUES // (len(settings) * max(parts.size, len(parts.rows))), 4, _FEW_DRAWS[0])
    means = _means(question.fit, question, settings, parts, draws[evenly(len(draws), few)]).mean(axis=0)
    shares = np.bincount(cells, sample.weights, parts.size).reshape(sample.size, pools, 1)
    totals = np.nan_to_num(means).reshape(len(settings), sample.size, pools, -1) * shares
    overall = totals.sum(axis=2, keepdims=True)
    moved = combine(np.moveaxis(overall + _NUDGE * (totals - shares * overall), 2, 0))
    slopes = (moved - combine(np.moveaxis(overall, 2, 0))) / _NUDGE
    return units.centred(slopes.reshape(pools, -1))


def _means(fit: Fit, question: Question, settings: Sequence[Setting], sample: Sample, draws: np.ndarray) -> np.ndarray:
    """(draws, settings, cells, outcomes); NaN for an empty cell."""
    count = len(sample.rows)
    totals = np.zeros((len(draws), len(settings) * sample.size, fit.width(question.scale)))
    for first, rows in visit(question, settings, sample.rows):
        setting, row = np.divmod(np.arange(first, first + len(rows.X)), count)
        slots, weights = (
            setting * sample.size + sample.cells[row],
            np.where(is_defined(rows), sample.weights[row], np.nan),
        )
        for where, values in fit.walk(without_gaps(rows), draws, question.scale):
            starts = np.flatnonzero(np.diff(slots[where], prepend=-1))
            totals[:, slots[where][starts]] += np.add.reduceat(values * weights[where, None], starts, axis=1)
    means = totals.reshape(len(draws), len(settings), sample.size, -1)
    means[:, :, np.bincount(sample.cells, minlength=sample.size) == 0] = np.nan
    return means


def visit(question: Question, settings: Sequence[Setting], rows: np.ndarray) -> Iterator[tuple[int, Rows]]:
    """The rows under each setting in turn, in long stretches, each with its first position."""
    table, count, width = question.population, len(rows), max(question.fit.data.X.shape[1] // 4, 25)
    coded = [setting for setting in settings if isinstance(setting, Mapping)]
    if not coded:
        for k, moved in enumerate(each for each in settings if isinstance(each, Population)):
            for where in row_blocks(count, width):
                yield k * count + where.start, _quietly(moved, rows[where], {})
        return
    observed = {name: table.observed(name) for name in {name for setting in coded for name in setting}}
    for where in row_blocks(len(coded) * count, width):
        start, stop, _ = where.indices(len(coded) * count)
        pieces = [
            (coded[k], rows[max(start - k * count, 0) : stop - k * count])
            for k in range(start // count, -(-stop // count))
        ]
        values = {
            name: np.concatenate([_at(setting.get(name, column), own) for setting, own in pieces])
            for name, column in observed.items()
        }
        yield start, _quietly(table, np.concatenate([own for _, own in pieces]), values)


def _quietly(population: Population, rows: np.ndarray, values: Mapping[str, Any]) -> Rows:
    with np.errstate(all="ignore"):  # undefined terms are reported in other words
        return population.rows(rows, values)


def where_defined(question: Question, settings: Sequence[Setting], names: Sequence[str]) -> Question:
    """Without the rows that a setting of these variables takes outside the domain of a term."""
    population, rows = question.population, question.sample.rows
    sides = filter(None, (population.exog, population.linear, population.offset_term))
    if not any(
        term.rule == "expression" and not term.is_factor and side.encoder.variables[j].name in names
        for side in sides
        for term in side.encoder.terms
        for j in term.variables
    ):
        return question
    found = np.concatenate([is_defined(each) for _, each in visit(question, settings, rows)])
    if (is_kept := np.logical_and.reduce(found.reshape(len(settings), -1))).all():
        return question
    question.say(
        f"Moving {listing(names)} leaves a term undefined in {np.sum(~is_kept)} of {len(rows)} rows"
        + (", so the average is over the rest" if is_kept.any() else "")
    )
    return replace(question, sample=question.sample.where(is_kept)) if is_kept.any() else question


def _at(value: Any, rows: np.ndarray) -> np.ndarray:
    return value[rows] if np.ndim(value) else np.full(len(rows), value, float)


def is_defined(rows: Rows) -> np.ndarray:
    """A setting can take a term such as log(stop - start) out of its domain."""
    return np.isfinite(rows.X.sum(axis=1) + rows.linear.sum(axis=1) + (0 if rows.offset is None else rows.offset))


def without_gaps(rows: Rows) -> Rows:
    """Finite rows, of which those that were undefined mean nothing."""
    if is_defined(rows).all():
        return rows
    finite = {name: np.nan_to_num(getattr(rows, name), posinf=0, neginf=0) for name in ("X", "linear")}
    offset = None if rows.offset is None else np.nan_to_num(rows.offset, posinf=0, neginf=0)
    return rows._replace(X=finite["X"], linear=finite["linear"], offset=offset, completions=None)
