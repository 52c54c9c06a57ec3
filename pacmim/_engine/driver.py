"""Takes a run from its searches to its last draw, a segment at a time."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np

from . import warmup
from .chain import advance
from .checkpoint import Checkpoint
from .index_posterior import IndexPosterior
from .inputs import Schedule
from .job import Job
from .posterior import Posterior
from .run import Run
from .search.stages import search
from .workers import sharing

_FIRST_DRAWS, _GROWTH = 200, 1.4
_MOST_KEPT, _MOST_SWEEPS = 2000, 8000  # by a chain, when the diagnostics decide its length
# Work is counted in operations, not seconds, so that it stops a chain at the same draw on every machine.
_LEAST_BUDGET, _BUDGET_PER_ROW = 4e9, 1.5e6
_PATIENCE, _HOPELESS_ESS = 1 / 3, 80
_SEGMENT_WORK, _SEGMENT_DRAWS = 1e9, 500
_BAR_DELAY = 1  # seconds


class Driver(ExitStack):
    def __init__(self, job: Job, schedule: Schedule) -> None:
        super().__init__()
        self._job, self._schedule, self._run_tasks = job, schedule, self.enter_context(sharing(job, schedule.n_jobs))
        self._budget = max(_LEAST_BUDGET, _BUDGET_PER_ROW * len(job.problem.response.y))
        self._checkpoint: Checkpoint | None = None
        self._bar: Any = None
        if schedule.progress:
            from tqdm.auto import tqdm

            self._bar = self.enter_context(tqdm(desc="Searching", unit=" draws", delay=_BAR_DELAY, leave=False))

    def sample(self, seed: np.random.SeedSequence, is_converged: Callable[[Posterior], bool]) -> IndexPosterior:
        schedule = self._schedule
        if schedule.checkpoint is not None:
            self._checkpoint = Checkpoint(schedule.checkpoint, self._job, schedule, seed)
        run = (self._checkpoint and self._checkpoint.read()) or self._start(seed)
        while not run.is_warm:
            self._reach_goal(run)
            warmup.end_stage(self._job, run, schedule.warmup, self._budget)
        if not run.length:
            affordable = int(0.5 * self._budget / max(run.sweep_work, 1))
            run.goal = schedule.draws or min(_FIRST_DRAWS, max(affordable, _FIRST_DRAWS // 2))
        while True:
            self._reach_goal(run)
            posterior = run.posterior(self._job)
            if schedule.draws or is_converged(posterior) or not self._lengthen(run):
                return posterior

    def extend(self, run: Run) -> IndexPosterior:
        run.goal = run.length + (self._schedule.draws or 0)
        self._reach_goal(run)
        return run.posterior(self._job)

    def _start(self, seed: np.random.SeedSequence) -> Run:
        search_seeds, chain_seeds = zip(*(each.spawn(2) for each in seed.spawn(self._schedule.chains)), strict=True)
        searches = self._run_tasks(search, [(each, 0) for each in search_seeds])
        return warmup.start(self._job, searches, list(chain_seeds), self._schedule.warmup)

    def _lengthen(self, run: Run) -> bool:
        """Sets the next goal. False at the cap, or well before it if the chains are far from mixing."""
        sweeps = run.length * run.thin
        more = min((_GROWTH - 1) * sweeps, _MOST_SWEEPS - sweeps, (self._budget - run.work) / run.sweep_work)
        ess_at_cap = run.rough_ess("log_evidence") * (1 + (self._budget - run.work) / (run.sweep_work * sweeps))
        if more < 0.1 * sweeps or (run.work > _PATIENCE * self._budget and ess_at_cap < _HOPELESS_ESS):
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
            if self._bar is not None:
                self._bar.total = self._bar.n + count + run.goal - run.length
                self._bar.set_description("Sampling" if run.is_warm else "Warming up", refresh=False)
                self._bar.update(count)
