"""Whether chains forced to start at different numbers of indices agree, and simulation-based calibration.

python benchmarks/mixing.py
"""

import sys
from dataclasses import replace
from itertools import combinations, product
from types import SimpleNamespace

import numpy as np
import pandas as pd
from harness import ROOT, measure, publish
from scipy.stats import chisquare

import pacmim
from pacmim import datasets
from pacmim._core import sweep
from pacmim._inference.fitting import prepare
from pacmim._inference.job import Job
from pacmim._inference.sampler import warmup
from pacmim._inference.sampler.chain import advance
from pacmim._inference.sampler.tuning import Tuning
from pacmim._inference.search.editing import Draft
from pacmim._inference.search.stages import Found
from pacmim._results.mixing import mcse

sys.path.insert(0, str(ROOT / "tests"))
from core import exactness, toy  # the tests' simulator of the prior
from core.cases import CASES

WEAK = datasets.HARD["weak"]
PROBLEMS = {"weak": WEAK, "weaker": replace(WEAK, link=lambda a, b: np.sin(2 * a) + 0.057 * b**2)}
STARTS, STOP = (0, 1, 4), np.zeros(1, np.intc)


def forced_start(name, dim):
    """No search: the indices are random single columns, and the chain tunes itself alone."""
    data, rng = datasets.sample(PROBLEMS[name], 0), np.random.default_rng(dim)
    model = pacmim.MultiIndex(data.y, data.X)
    job = prepare(model._data.observations(), model._specification)
    draft = Draft(job.workspace(rng, STOP), job.problem.priors)
    draft.reweigh()
    for k, direction in enumerate(rng.permutation(np.eye(10))[:dim]):
        draft.begin()
        draft.set_direction(k, direction, False)
        draft.set_part((k,), (draft.shape(3),))
        draft.commit()
    start = Found(draft.draw(), np.zeros(10), np.ones(20), None)  # no block or variance feature is favoured
    run = warmup.start(job, [start], [np.random.SeedSequence(dim)], 1000)
    while not run.is_warm:
        run.add([advance(job, run.tuning, run.states[0], run.goal, 1, STOP)])
        warmup.end_stage(job, run, 1000, np.inf)
    for _ in range(10):
        run.add([advance(job, run.tuning, run.states[0], 400, 4, STOP)])
    is_at = [1.0 * (run.draws[0].scalar("dim") == d)[None] for d in range(5)]
    return {"probs": [each.mean() for each in is_at], "errors": [mcse(each) for each in is_at]}


def calibration(replications):
    """The p value of uniform ranks for each statistic, from the default moves on a small problem."""
    problem, gaussian, rng, ranks = toy.problem(30), CASES["gaussian"], np.random.default_rng(0), []
    job = Job(problem, SimpleNamespace(family=gaussian.family, background=None))
    space, cases = (
        toy.workspace(problem, gaussian.family.core()),
        exactness.replications(problem, gaussian, replications),
    )
    moves = list(Tuning.first(problem.priors, cases[0].draw, np.zeros(4), np.zeros(0)).moves(job).values())
    for case in cases:
        space.rows[0].y_array[:] = case.y[0]
        space.restore(toy.as_draw(problem, [], [], [1]))
        draws = sweep.run(space, moves, 24, 20).take(np.arange(5, 24))
        true, drawn = (toy.statistics(each) | {"sd": each.family[:, 0]} for each in (case.draw, draws))
        gaps = {name: np.round(drawn[name] - true[name], 9) for name in true}
        ranks.append({name: np.sum(gap < 0) + rng.integers(np.sum(gap == 0) + 1) for name, gap in gaps.items()})
    counts = [np.bincount(column // 2, minlength=10) for _, column in pd.DataFrame(ranks).items()]
    return {"p": [chisquare(each).pvalue for each in counts]}


if __name__ == "__main__":
    chains, rows = measure(forced_start, product(PROBLEMS, STARTS)), {}
    for name, group in chains.groupby("name"):
        probs, errors = np.array(group.probs.tolist()), np.array(group.errors.tolist())
        gaps = [
            abs(probs[a] - probs[b]) / (np.hypot(errors[a], errors[b]) + 1e-12) for a, b in combinations(range(3), 2)
        ]
        rows[name] = {f"P(d = {d})": " ".join(f"{p:.3f}" for p in probs[:, d]) for d in (1, 2, 3)}
        rows[name] |= {"largest error": errors.max(), "largest gap, in errors": np.max(gaps)}
    p = measure(calibration, [(400,)]).p[0]
    note = f"Calibration: over {len(p)} statistics, the least p value of uniform ranks is {min(p):.3f}."
    publish("mixing", pd.DataFrame.from_dict(rows, "index").rename_axis("problem"), note)
