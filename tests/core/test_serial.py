"""The path of serial correlation: its steps leave the posterior invariant."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from core import exactness, slow, toy
from core.cases import CASES
from pacmim._core.moves.transform import Transform
from pacmim._model.serial import serial_covariance

GAPS = np.array([np.inf, 1, 1, 2, 1, 0.5, 1, 4, np.inf, 1, 1, np.inf, 3, 1])
SERIES = np.isinf(GAPS).cumsum() - 1
GROUPINGS = {
    None: (),
    "nesting": ((SERIES // 2, np.ones((14, 1))),),
    "crossed": ((np.arange(14) % 3, np.ones((14, 1))),),
}


@cache
def setting(name, groups):
    case, rng, found = CASES[name], np.random.default_rng(3), []
    problem, core = toy.with_response(case.problem(), groupings=GROUPINGS[groups]), case.family.core()
    for _ in range(1200):
        draw = toy.prior_draw(problem, case.prior(rng, False), rng)
        time_scale, sd = 100 ** rng.random(), abs(rng.normal())
        if core.has_free_scale:
            sd *= 2 * draw.family[0, 0] / np.sqrt(1 - np.exp(-2 / time_scale))
        path = np.linalg.cholesky(serial_covariance(GAPS, np.arange(14), sd, time_scale)) @ rng.normal(size=14)
        fitted = slow.fitted(problem, draw) + path
        draw = replace(draw, groups=np.concatenate([draw.groups[0], [sd, time_scale], path])[None])
        observed = case.simulate(problem, draw, fitted, rng)
        advice = case.advice(problem, draw, observed) if core.is_approximate else None
        y = np.atleast_2d(case.family.in_core_units(observed, np.zeros(14))[0])
        found.append(exactness.Replication(draw, fitted, observed, y, advice))
    return toy.with_response(problem, gaps=GAPS), found


def statistics(draws):
    (sd, time_scale), path = draws.groups[:, -16:-14].T, draws.groups[:, -14:]
    found = {"sd": np.log(sd), "time scale": np.log(time_scale), "size": np.log((path**2).sum(axis=1) / sd**2)}
    found["roughness"] = np.log((np.diff(path[:, :8]) ** 2).sum(axis=1) * time_scale / sd**2)
    return found | {f"parameter {i}": np.log(values) for i, values in enumerate(draws.family.T)}


@pytest.mark.parametrize(
    ("name", "groups", "planted"),
    [
        *(("gaussian", groups, 1) for groups in GROUPINGS),
        *((name, None, 1) for name in ("student", "binomial", "negbinomial")),
        *((name, None, planted) for name in ("gaussian", "negbinomial") for planted in (0, 3)),
    ],
)
def test_the_path_leaves_the_posterior_invariant(name, groups, planted):
    problem, replications = setting(name, groups)
    space = toy.workspace(problem, CASES[name].family.core())
    space.rows[0].factors[-1].prior_power = planted
    change = exactness.largest_change(space, [Transform()], replications, statistics, sweeps=10)
    assert change[0] < exactness.PASSES if planted == 1 else change[0] > exactness.FAILS, change
