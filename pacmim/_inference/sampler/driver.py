"""Takes a run from its searches to its last draw, a segment at a time."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from ..._base.progress import progress
from ..._base.workers import sharing
from ..._contract.inputs import Schedule
from ..._contract.posterior import Posterior, Shortfall
from ..._core.draws import Draws
from ..._model.index_posterior import IndexPosterior
from ..job import Job
from ..search.stages import Found, search
from . import warmup
from .chain import advance, advice_at
from .checkpoint import Checkpoint
from .run import Run
from .tuning import HeldTuning

_FIRST_DRAWS, _FIRST_SHARE = 160, 0.15  # fewer if they would take more of the budget than this
_LEAST_GROWTH, _MOST_GROWTH = 1.2, 1.7
_MOST_KEPT, _MOST_SWEEPS = 2000, 16_000  # by a chain, when the diagnostics decide its length
# Work is counted in operations, not seconds, so that it stops a chain at the same draw on every machine.
_LEAST_BUDGET, _BUDGET_PER_ROW = 4e9, 1.5e6
_BUDGET_BESIDE_BACKGROUND = 1.6e10, 1e8  # and for each variable: indices trade with it slowly
_BUDGET_PER_SMOOTH_PAIR = 6e6  # of weights, which are factorised together however few the rows are
_HOPE = 2  # a run goes on while its diagnostics promise to pass within so many times what it may still reach
_NEAR = 2  # a run that promises to pass within so many times its length gets as many times the budget
_PATIENCE = 6e8  # work before which it goes on regardless, since one rare excursion can spoil a short run's diagnostics
#: Once the answers pass, free indices are waited for up to so many sweeps, or so much work for each entry of the table.
#: Rare visits to other sets of indices would otherwise cost a narrow table many times what its answers did.
_WAIT_SWEEPS, _WAIT_PER_ENTRY, _ROW_ENTRIES, _WAIT_ROWS = 640, 2e5, 5, 2700
_WAIT_FOR_HELD = 2  # held indices are waited for only if the run need grow no more than this
_SEGMENT_WORK, _SEGMENT_DRAWS = 1e9, 500
_HELD_WARMUP, _HELD_DRAWS, _HELD_WORK = 24, (320, 1000), 5e7  # of the chain around a search's model


class Driver(ExitStack):
    def __init__(self, job: Job, schedule: Schedule) -> None:
        super().__init__()
        self._job, self._schedule, self._run_tasks = job, schedule, self.enter_context(sharing(job, schedule.n_jobs))
        widths = [each.precisions.shape[1] for each in job.problem.priors.declared if each.precisions is not None]
        least = _LEAST_BUDGET + _BUDGET_PER_SMOOTH_PAIR * sum(width**2 for width in widths)
        self._budget = max(least * job.cells / job.rows, _BUDGET_PER_ROW * job.cells)
        self._patience = _PATIENCE + (least - _LEAST_BUDGET) / 2
        if job.background is not None:
            self._budget = max(self._budget, np.dot(_BUDGET_BESIDE_BACKGROUND, (1, len(job.frame.scaling.sd))))
        entries = min(job.rows, _WAIT_ROWS) * (_ROW_ENTRIES + job.problem.priors.block_start[-1])
        self._wait = max(self._patience, _WAIT_PER_ENTRY * entries) + least - _LEAST_BUDGET
        self._checkpoint: Checkpoint | None = None
        self._progress = self.enter_context(progress(schedule.progress))

    def sample(
        self, seed: np.random.SeedSequence, starts: list[Found], shortfall: Callable[[Posterior], Shortfall]
    ) -> IndexPosterior:
        """Chains for which `starts` has no model search for their own."""
        schedule = self._schedule
        if schedule.checkpoint is not None:
            self._checkpoint = Checkpoint(schedule.checkpoint, self._job, schedule, seed)
        run = (self._checkpoint and self._checkpoint.read()) or self._start(seed, starts)
        while not run.is_warm:
            self._reach_goal(run)
            warmup.end_stage(self._job, run, schedule.warmup, self._budget)
        if not run.length:
            affordable = int(_FIRST_SHARE * self._budget / max(run.sweep_work, 1))
            run.goal = schedule.draws or min(_FIRST_DRAWS, max(affordable, _FIRST_DRAWS // 4))
        while True:
            self._reach_goal(run)
            posterior = run.posterior(self._job)
            if schedule.draws or not self._lengthen(run, shortfall(posterior)):
                return posterior

    def sample_around(self, seed: np.random.SeedSequence, found: Found) -> Draws:
        """One short chain, in which all moves but the form of the model that was found."""
        run = warmup.start(self._job, [found], [seed], _HELD_WARMUP, HeldTuning)
        while not run.is_warm:
            self._reach_goal(run)
            warmup.end_stage(self._job, run, _HELD_WARMUP, np.inf)
        run.goal = int(np.clip(_HELD_WORK / max(run.sweep_work, 1), *_HELD_DRAWS))
        # Under a Metropolis test half the sweeps are undone. A background's are too dear to make up for that.
        run.thin += self._job.family.core().is_approximate and self._job.background is None
        self._reach_goal(run)
        return run.draws[0]

    def extend(self, run: Run) -> IndexPosterior:
        if not len(run.tuning.advice):  # its family may have had no proposal to tune when it was stored
            run.tuning = replace(run.tuning, advice=advice_at(self._job, run.states[0]))
        run.tuning = replace(run.tuning, typical=run.tuning.typical or run.states[0].model.tables())
        run.goal = run.length + (self._schedule.draws or 0)
        self._reach_goal(run)
        return run.posterior(self._job)

    def _start(self, seed: np.random.SeedSequence, starts: list[Found]) -> Run:
        search_seeds, chain_seeds = zip(*(each.spawn(2) for each in seed.spawn(self._schedule.chains)), strict=True)
        searches = starts + self._run_tasks(search, [(each,) for each in search_seeds[len(starts) :]])
        return warmup.start(self._job, searches, list(chain_seeds), self._schedule.warmup)

    def _lengthen(self, run: Run, shortfall: Shortfall) -> bool:
        """Sets the next goal. False once the diagnostics pass, or show that they would not by the cap."""
        sweeps = run.length * run.thin
        is_near = max(shortfall.answers, shortfall.structure * (self._job.background is None)) <= _NEAR
        room = min(_MOST_SWEEPS - sweeps, (self._budget * (_NEAR if is_near else 1) - run.work) / run.sweep_work)
        if shortfall.answers <= 1 and self._job.background is None:
            room = min(room, max(_WAIT_SWEEPS - sweeps, (self._wait - run.work) / run.sweep_work))
        reach = _HOPE * (1 + room / sweeps)
        if self._job.background is None:
            is_awaited = run.work <= _PATIENCE or shortfall.structure <= max(_WAIT_FOR_HELD, reach)
        else:
            is_awaited = shortfall.structure <= max(_WAIT_FOR_HELD, _PATIENCE / (sweeps * run.sweep_work))
        needed = max(shortfall.answers, shortfall.structure) if is_awaited else shortfall.answers
        more = min((np.clip(1.05 * needed, _LEAST_GROWTH, _MOST_GROWTH) - 1) * sweeps, room)
        is_hopeless = needed > reach and run.work > self._patience
        if needed <= 1 or is_hopeless or more < 0.1 * sweeps:
            return False
        if sweeps + more > _MOST_KEPT * run.thin:
            run.halve()
        run.goal = run.length + int(more / run.thin)
        return True

    def _reach_goal(self, run: Run) -> None:
        while run.length < run.goal:
            affordable = max(int(_SEGMENT_WORK / (run.sweep_work * run.thin)), 2) if run.sweep_work else 20
            count = min(run.goal - run.length, affordable, _SEGMENT_DRAWS)
            run.add(self._run_tasks(advance, [(run.tuning, state, count, run.thin) for state in run.states]))
            if self._checkpoint:
                self._checkpoint.write(run)
            self._progress.advance("Sampling" if run.is_warm else "Warming up", count, run.goal - run.length)
