"""Starts the chains from their searches, and decides when they are warm."""

from dataclasses import replace

import numpy as np

from ..._core.draws import Draws
from ..job import Job
from ..search.stages import Found
from .chain import State
from .run import Run
from .tuning import Tuning

_FIRST_STAGE = 8
_FEWEST, _LEAST, _MOST = 24, 56, 1500  # sweeps: where they are dear, otherwise, and at most
_AFFORDABLE = 750  # sweeps that the budget should pay for
_EASY_GRAM, _LEAST_PACE = 5e7, 0.1  # a model whose rows times squared terms are more starts at a slower pace
_WORK_SHARE = 0.12  # of the budget, after which no further stage begins


def start(
    job: Job,
    searches: list[Found],
    seeds: list[np.random.SeedSequence],
    sweeps: int | None,
    kind: type[Tuning] = Tuning,
) -> Run:
    # The search calibrates a temperature, which all chains must share.
    if job.family.is_quasi or not job.family.has_noise_model:
        scale = np.median([found.model.family for found in searches], axis=0)
        searches = [found._replace(model=replace(found.model, family=scale)) for found in searches]
    states = [
        State(
            found.model, None if job.problem.ways is None else job.problem.ways.first, dict(np.random.PCG64(seed).state)
        )
        for found, seed in zip(searches, seeds, strict=True)
    ]
    models = Draws.join([found.model for found in searches])
    promise, advice = (np.max([getattr(found, name) for found in searches], axis=0) for name in ("promise", "advice"))
    tuning = kind.first(job.problem.priors, models, promise, advice)
    gram_work = job.rows * np.mean(models.scalar("terms") ** 2)
    tuning = replace(tuning, pace=_pace(job, _EASY_GRAM / gram_work))
    goal = _FIRST_STAGE if sweeps is None else min(_FIRST_STAGE, sweeps)
    return Run(states, tuning, goal, is_warm=sweeps == 0)


def end_stage(job: Job, run: Run, sweeps: int | None, budget: float) -> None:
    """Adapts the proposals, then sets a stage twice as long or ends the warm-up."""
    evidence = np.array([draws.scalar("log_evidence") for draws in run.draws])
    attempts, acceptances = np.transpose(run.tallies)
    acceptance = dict(zip(run.tuning.moves(job), (acceptances + 0.3) / (attempts + 1), strict=True))
    run.tuning = run.tuning.adapted(job.problem.priors, Draws.join(run.draws), acceptance)
    pace = _pace(job, run.tuning.pace * budget / (_AFFORDABLE * run.sweep_work))
    run.sweep_work *= pace / run.tuning.pace
    advice, is_tuned = job.family.core().revised(run.tuning.advice, np.asarray(run.experience))
    run.tuning, run.warmed = replace(run.tuning, pace=pace, advice=advice), run.warmed + run.length
    if sweeps is None:
        is_spent = run.work > _WORK_SHARE * budget
        has_settled = run.rough_ess("log_evidence") >= 2 * len(run.states)  # halves differ less than draws do
        run.is_warm, run.goal = (
            run.warmed >= _MOST
            or (is_tuned and (run.warmed >= _FEWEST if is_spent else run.warmed >= _LEAST and has_settled)),
            2 * run.length,
        )
    else:
        run.is_warm, run.goal = run.warmed >= sweeps, min(2 * run.length, sweeps - run.warmed)
    if not run.is_warm:
        _rescue(run, evidence[:, evidence.shape[1] // 2 :].mean(axis=1), job.cells)
    run.discard()


def _pace(job: Job, affordable: float) -> float:
    """Beside a background, the part of a sweep that no pace changes costs as much as the moves."""
    return 1.0 if job.background is not None else float(np.clip(affordable, _LEAST_PACE, 1))


def _rescue(run: Run, levels: np.ndarray, rows: int) -> None:
    """A chain whose search missed a large part of the signal carries on from the best chain's model."""
    best = run.states[int(levels.argmax())]
    for chain in np.flatnonzero(levels < levels.max() - 25 - 0.1 * rows):
        run.states[chain] = replace(best, bits=run.states[chain].bits)
