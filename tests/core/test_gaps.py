"""The move among an incomplete row's ways leaves the posterior invariant."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from core import exactness, slow, toy
from core.cases import CASES
from core.test_moves import MOVES
from pacmim._core import sweep
from pacmim._core.draws import Draws
from pacmim._core.gaps import Gaps
from pacmim._core.model.problem import Ways

ROWS, WAYS = np.array([0, 1, 4, 5, 7, 8, 9, 11, 12]), 3


def filled(problem, ways):
    tables = {name: getattr(problem.columns, name).copy() for name in ("values", "fixed", "background")}
    for name, table in tables.items():
        table[:, ROWS] = getattr(problem.ways.columns, name)[:, ways * len(ROWS) + np.arange(len(ROWS))]
    return replace(problem, columns=replace(problem.columns, **tables))


@cache
def setting(name):
    case, rng, found = CASES[name], np.random.default_rng(0), []
    problem, chances = case.problem(groups=True, background=True), rng.dirichlet([3] * WAYS, len(ROWS))
    ways = Ways(ROWS, problem.columns.take(rng.choice(14, WAYS * len(ROWS))), np.log(chances.T), np.zeros(len(ROWS)))
    problem = replace(problem, ways=ways)
    for _ in range(1500):
        draw, own = (
            toy.prior_draw(problem, case.prior(rng, True), rng),
            np.array([rng.choice(WAYS, p=p) for p in chances]),
        )
        fitted = slow.fitted(filled(problem, own), draw)
        y = case.simulate(problem, draw, fitted, rng)
        advice = case.advice(problem, draw, y) if case.family.core().is_approximate else None
        found.append((exactness.Replication(draw, fitted, y, y[None], advice), own))
    return problem, found


@pytest.mark.parametrize("planted", [1, 0, 2])
@pytest.mark.parametrize("name", ["student", "multinomial"])
def test_ways_and_model_keep_their_joint_distribution(name, planted):
    (problem, replications), before, after, draws = setting(name), [], [], []
    space, moves = toy.workspace(problem, CASES[name].family.core()), [make() for make in MOVES.values()]

    def describe(each, draw, fitted, ways):
        [density] = CASES[name].family.log_density(each.observed, *CASES[name].seen(problem, draw, fitted))
        return [np.arcsinh(density[ROWS]).sum(), *(ways == 0)]

    for each, ways in replications:
        gaps = Gaps(space, problem.ways, ways)
        gaps.target_power = planted
        before.append(describe(each, each.draw, exactness.load(space, each), ways))
        draws.append(sweep.run(space, moves, 1, 4, gaps))
        after.append(describe(each, draws[-1], exactness.fitted_values(space), gaps.way_array))
    np.testing.assert_allclose(exactness.fitted_values(space), slow.fitted(filled(problem, gaps.way_array), draws[-1]))
    first, last = toy.statistics(Draws.join([each.draw for each, _ in replications])), toy.statistics(Draws.join(draws))
    changes = {name: last[name] - first[name] for name in first}
    change = exactness.most_errors(changes | {f"rows {j}": each for j, each in enumerate(np.subtract(after, before).T)})
    assert change[0] < exactness.PASSES if planted == 1 else change[0] > exactness.FAILS, change
