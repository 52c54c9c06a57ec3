"""The search that settles whether a fit gets a background, and which."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._base.progress import Progress
from ..._core.draws import Draws
from ..._model.background import Background
from ..job import Job
from ..search.stages import Found, Search
from . import strong
from .all_rows import on_all_rows
from .candidate import Candidate
from .coupled import overcharge
from .final_form import finish
from .signs import Signs
from .starts import different_starts
from .subsample import Subsample

_MOST_COLUMNS = {False: 300, True: 500}  # for a search, which must be quick; for chains, which integrate out each line
_HOPELESS = 0.25  # in log evidence for each row: a kernel that is so far behind is not worth building
_INDEX_ALLOWANCE = 0.05  # in log evidence for each row, by which no index must win where that is only approximate
_ROUNDS, _FAR_BEHIND = 4, 0.1  # of learning the kernel, unless it is so far behind for each row
_ENLARGEMENTS = 2
#: In log evidence, for each row and weak index. So much is given up for a background when the indices alone share
#: columns: the chains would not converge on those, and a search's best set of them flatters them.
_OVERLAP_ALLOWANCE = 0.013
#: In log evidence, in all and for each row. So much is given up for one where chains may mix slowly without it.
_MIXING_ALLOWANCE = 5, 0.013
#: For one beside the indices of a noisy fit. Noise hides a remainder, which nearly every real table has.
_PRIOR_LOG_ODDS = 7


class Choice(NamedTuple):
    background: Background | None
    found: Found
    is_final: bool  # no other search is called for: there is a background, or one search took its whole budget
    drawn: Draws | None = None  # that model with random coefficients, if its best ones would pull a dispersion to 0

    @property
    def start(self) -> Found:
        return self.found if self.drawn is None else self.found._replace(model=self.drawn)

    def starts(self, job: Job, chains: int) -> list[Found]:
        """For a job that has this background. The other chains search for their own."""
        return different_starts(job, self.start, chains if self.is_final else 1)


def choose(
    job: Job,
    may_have_background: bool,
    seed: np.random.SeedSequence,
    draws: int,
    is_for_chains: bool,
    progress: Progress,
    stop: np.ndarray,
) -> Choice:
    """`draws` is as for `Search.found`. With any, no chain will need the background on all rows at once."""
    may_have_background &= len(job.problem.columns.transformed_form) <= _MOST_COLUMNS[is_for_chains]
    is_streamed = may_have_background and draws > 0 and job.is_long and job.cells == job.rows
    alone = Search(job.sample() if is_streamed else job, np.random.default_rng(seed), stop, progress)
    alone.from_nothing()
    found, is_spent = alone.found(draws), alone.space.evidence.work > alone.grower.budget
    if best := may_have_background and _best_candidate(alone, is_for_chains):
        background, search = finish(best, is_for_chains)
        if is_streamed:
            return Choice(replace(background, outliers=None), on_all_rows(search, job, draws), True)
        is_held = job.family.has_dispersion and not search.family.has_free_scale  # a free one is integrated out
        return Choice(background, search.found(draws), True, search.draft.draw(search.space.rng) if is_held else None)
    if is_streamed:
        whole = Search(job, alone.generator, stop, progress)
        whole.resume(found.model)
        found = whole.found(draws)
    return Choice(None, found, is_spent)


def _best_candidate(alone: Search, is_for_chains: bool) -> Candidate | None:
    """None if the indices alone do better, or if nothing suggests that they might not."""
    job, n, subsample = alone.job, alone.job.rows, Subsample.of(alone)
    signs = Signs.of(alone, subsample.rows, is_for_chains)
    if not signs.is_worth_a_trial:
        return None
    starts = [signs.pruned]
    if signs.is_short or (signs.pruned.draft.dim and job.is_coupled):
        starts.append(signs.pruned.followed_by(job))
        strong.drop_weak_indices(starts[1].grower, np.inf)
    least, best, most = -_OVERLAP_ALLOWANCE * n * min(signs.overlapping, 3), None, -np.inf
    prior_log_odds = _PRIOR_LOG_ODDS * signs.may_hide_a_remainder
    for start in starts:
        candidate, gain = _weighed(start, subsample, alone)
        charge = candidate.learner.freedom - candidate.learner.log_prior()  # chosen settings overstate the evidence
        charge += _INDEX_ALLOWANCE * n * (start is not signs.pruned and not job.family.is_continuous)
        if gain - charge + prior_log_odds > least:
            gain += prior_log_odds
        elif least - _FAR_BEHIND * n < gain - charge <= least and candidate.drop_idle():  # a choice that is not charged
            gain = _gain(candidate, alone)
        if gain - charge > most:
            best, most = candidate, gain - charge
    if most > least and (signs.has_remainder or alone.draft.dim):
        return best
    is_close = best and most + best.learner.freedom > least - np.dot(_MIXING_ALLOWANCE, (1, n))
    return best if is_close and signs.may_mix_slowly else None


def _weighed(start: Search, subsample: Subsample, alone: Search) -> tuple[Candidate, float]:
    """The kernel is learned again beside any steps, and about the new fit if the response is not continuous.

    That working regression ignores that rows lose curvature as the kernel grows, so larger kernels are tried too.
    """
    candidate = Candidate(start, subsample)
    gain = _gain(candidate, alone)
    is_continuous = alone.job.family.is_continuous
    if gain <= -(np.inf if is_continuous else _FAR_BEHIND * alone.job.rows):
        return candidate, gain
    for _ in range(_ROUNDS - 1):
        if (again := candidate.again()) is None:
            break
        better = _gain(again, alone) - gain
        candidate, gain = (again, gain + better) if better > 0 else (candidate, gain)
        if better < 2:
            break
    for _ in range(0 if is_continuous else _ENLARGEMENTS):
        larger = candidate.enlarged()
        if (more := _gain(larger, alone)) + larger.learner.log_prior() <= gain + candidate.learner.log_prior():
            break
        candidate, gain = larger, more
    return candidate, gain


def _gain(candidate: Candidate, alone: Search) -> float:
    """Of the model with this background over the one without. Continuous responses meet one loss in both."""
    without = alone.followed_by(alone.job, candidate.precision)
    if not alone.job.family.is_continuous:
        return (
            _laplace_score(candidate.fit(), candidate.rows)
            - candidate.unpaid()
            - _laplace_score(without, candidate.rows)
        )
    if without.draft.score / len(candidate.precision) - candidate.learner.evidence_per_row > _HOPELESS:
        return -np.inf
    pair = candidate.fit(), without
    for first, second in zip(pair[0].space.rows, pair[1].space.rows, strict=True):
        first.precision_array[:] = second.precision_array[:] = np.minimum(first.precision_array, second.precision_array)
    for search in pair:
        search.draft.reweigh()
        search.draft.rescale(True)
        search.draft.refine(range(search.draft.dim), 3, -1)
        search.draft.rescale(True)
    return pair[0].draft.score - candidate.unpaid() - pair[1].draft.score


def _laplace_score(search: Search, some: np.ndarray) -> float:
    return search.draft.laplace_score() + (overcharge(search, some) if search.job.is_coupled else 0)
