"""Gaps in a variable that describes a group."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pacmim import MultiIndex
from pacmim._data import from_formula
from pacmim._storage.archive import dumps, loads

pytestmark = pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")


def schools(seed=0):
    """60 schools of 10 pupils, in 20 districts."""
    rng, g = np.random.default_rng(seed), np.arange(600) % 60
    table = pd.DataFrame({"g": g, "district": g % 20, "x": rng.normal(size=600), "size": rng.normal(size=60)[g]})
    table["kind"] = rng.choice(["city", "town", "village"], 20)[table.district]
    table["y"] = 1.5 * table["size"] + 0.5 * rng.normal(size=60)[g] + table.x + 0.5 * rng.normal(size=600)
    return rng, table


@pytest.mark.parametrize("linear", [None, "size"])
def test_gaps_that_the_group_fills_are_no_gaps(linear):
    rng, table = schools()
    holed = table.assign(**{name: table[name].mask(rng.random(600) < 0.3) for name in ("size", "x")})
    holed["kind"] = table.kind.mask(table.g >= 20)  # known from another school of the district
    holed.loc[holed.g == 0, "size"], holed.loc[0, ["size", "y"]] = np.nan, (table["size"][0], np.nan)
    data = from_formula("y ~ x + size + kind + (1 | district/g)", holed, linear=linear, missing="impute")
    assert_array_equal(data.observed("size"), table["size"][1:])
    assert_array_equal(data.variables["kind"].decode(data.observed("kind")), table.kind[1:])
    assert list(data.imputation.gaps) == ["x"]


def test_agreement_by_luck_is_not_taken_for_a_groups_variable():
    """A rare flag is 0 in most rows, and its only 1 has a gap beside it."""
    _, table = schools()
    table = table[:120].assign(flag=0.0)
    table.loc[[0, 60, 1], "flag"] = 1, np.nan, np.nan
    assert list(from_formula("y ~ x + flag + (1 | g)", table, missing="impute").imputation.gaps) == ["flag"]


def test_new_rows_take_their_groups_value():
    _, table = schools()
    res = MultiIndex.from_formula("y ~ size + x + (1 | g)", table, family="gaussian", missing="impute").fit(
        "map", rng=0
    )
    new = table.loc[[0, 1, 2, 62]].assign(g=[0, 1, 99, 99])
    holed = new.assign(size=[np.nan, np.nan, np.nan, new["size"][62]])
    for each in (res, loads(dumps(res))):
        assert_allclose(each.predict(holed), res.predict(new))
    assert np.isfinite(res.predict(holed.drop(columns="g"))).all()


def test_groups_with_no_value_do_not_flatten_the_slope():
    found = []
    for seed in range(5):
        rng, table = schools(seed)
        holed = table.assign(size=table["size"].mask((rng.random(60) < 0.3)[table.g]))
        holed["kind"] = table.kind.mask(table.district < 3)
        model = MultiIndex.from_formula(
            "y ~ x + (1 | district/g)", holed, linear="size + kind", family="gaussian", missing="impute"
        )
        assert (pd.Series(model._data.observed("kind")).groupby(table.district).nunique() == 1).all()
        res = model.fit(chains=1, draws=60, warmup=40, rng=0, n_jobs=1)
        found.append(res.contrast({"size": 0.5}, {"size": -0.5}))
    found = pd.DataFrame(found)
    assert found.estimate.mean() == pytest.approx(1.5, abs=3 * found.se.mean() / np.sqrt(5))
