"""A background has steps where the response jumps, and only there."""

import warnings

import numpy as np
import pandas as pd
import pytest
from base_data import diffuse_table, quick_fit
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import norm

from pacmim import ConvergenceWarning, MultiIndex
from pacmim._inference.empirical_bayes import candidate
from pacmim._storage.archive import dumps, loads

TABLE, SMOOTH = diffuse_table(1500)
TABLE["g"] = np.random.default_rng(1).choice(list("abcd"), len(TABLE))
JUMPS = (0.8 * (TABLE.x4 > 0.5) + ((TABLE.x7 < -0.3) & (TABLE.g == "c"))).to_numpy()
TRAIN, NEW = TABLE.assign(y=TABLE.y + JUMPS)[:700], TABLE[700:]


def fit(table=TRAIN, **options):
    return quick_fit(MultiIndex.from_formula("y ~ .", table, **options))


def steps_of(res):
    return res._fit.posterior.frame.background.steps


@pytest.fixture(scope="module")
def stepped():
    return fit()


def test_they_halve_the_risk_and_the_intervals_cover(stepped, monkeypatch):
    truth, bands = (SMOOTH + JUMPS)[700:], stepped.get_prediction(NEW).summary_frame(0.1)
    monkeypatch.setattr(candidate, "more_steps", lambda search, steps: None)
    assert np.mean((bands["mean"] - truth) ** 2) < 0.5 * np.mean((fit().predict(NEW) - truth) ** 2)
    covered = (bands.mean_ci_lower <= truth) & (truth <= bands.mean_ci_upper)
    assert covered.mean() > 0.9 - 4 * np.sqrt(0.9 * 0.1 / len(NEW))


def test_a_jump_has_its_height_and_its_variables_are_in(stepped):
    assert np.bincount(steps_of(stepped).owner).tolist() in ([1, 2], [2, 1])
    assert (stepped.inclusion_probs.filter(regex="x4|x7|g") == 1).all()
    for level, height in [("c", 1), ("a", 0)]:
        jump = stepped.contrast({"x7": -0.5, "g": level}, {"x7": -0.1, "g": level})
        assert abs(jump.estimate - height) < 3 * jump.se < 0.4


def test_slopes_are_taken_over_a_distance_where_it_jumps(stepped):
    without = fit(TABLE[:700]).get_margeff().summary_frame()["dy/dx"]["x4"]
    found = stepped.get_margeff().summary_frame().loc["x4"]
    assert abs(found["dy/dx"] - without - 0.8 * norm.pdf(0.5)) < 3 * found.se < 0.1
    first = stepped.principal_directions().query("direction == 1").set_index("variable").estimate
    assert abs(first[["x1", "x2", "x3"]]).min() > 0.4


def test_they_are_stored_and_extended(stepped):
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        assert_allclose(loads(dumps(stepped)).extend(3).predict(NEW[:50]), stepped.extend(3).predict(NEW[:50]))


def test_a_binary_response_has_them_too():
    is_odd = (TABLE.x7 < -0.5) & (TABLE.x8 > 0)
    chance = expit(3 * SMOOTH - 3 + 7 * is_odd)
    res = fit(TABLE.assign(y=np.random.default_rng(2).random(len(TABLE)) < chance))
    assert len(steps_of(res).heights) == 1
    assert abs(res.fittedvalues - chance)[is_odd].mean() < 0.1


@pytest.mark.parametrize("seed", range(4))
def test_neither_a_smooth_function_nor_a_noisy_group_of_rows_is_a_step(seed):
    table, truth = diffuse_table(500, seed)
    noise = (table.y - truth) * np.where((table.x7 > 1) & (seed % 2 == 1), 3, 1)
    res = MultiIndex.from_formula("y ~ .", table.assign(y=truth + noise), family="gaussian").fit("map", rng=0)
    assert steps_of(res) is None


def test_a_copy_of_its_column_shares_a_step():
    res = fit(pd.concat([TRAIN, TRAIN.x7.rename("copy")], axis=1))
    assert res.inclusion_probs["copy"] == res.inclusion_probs["x7"]
