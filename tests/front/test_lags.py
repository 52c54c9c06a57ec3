"""Lags follow the times, and their effects are those of the truth."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pacmim

model = pacmim.MultiIndex.from_formula
WEIGHTS = np.array([0.5, 0.4, 0.25, 0.1, 0])


@cache
def days():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=300), "x": rng.normal(size=300)})
    return table.assign(y=np.convolve(table.x, WEIGHTS)[:300] + 0.3 * rng.normal(size=300), half=np.arange(300) // 150)


@cache
def fitted():
    return model("y ~ lags(x, 4)", days(), time="date").fit("map", rng=0)


def test_lags_follow_the_times_in_every_way_in():
    table, expected = days().sample(frac=1, random_state=0), np.column_stack([days().x.shift(k) for k in range(5)])
    for each in (
        model("y ~ lags(x, 4)", table, time="date", missing="raise"),
        model("y ~ lags(x, 4) + . - half", table, time="date", missing="impute"),
        model("y ~ x", table.astype({"date": str}), time="date", blocks=[pacmim.Lags("x", 4)]),
        pacmim.MultiIndex(table.y, table[["x"]], time=table.index, blocks=[pacmim.Lags("x", 4)]),
    ):
        assert_array_equal(each.exog, expected[table.index[table.index >= 4]])


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2020-01-31", periods=300, freq="ME"),
        pd.date_range("2020", periods=300, freq="QS"),
        pd.date_range("2020", periods=300, freq="W"),
        pd.date_range("2020", periods=300, tz="Europe/Paris"),
        pd.date_range("2020-10-20", periods=300, freq="h", tz="Europe/Paris"),
        np.arange(300) * 5,
    ],
)
def test_a_step_is_the_calendars(times):
    assert_array_equal(model("y ~ lags(x, 4)", days().assign(date=times), time="date").exog, fitted().model.exog)


def test_neither_a_gap_nor_a_series_is_bridged():
    with pytest.warns(UserWarning, match="gaps in the times leave 4 more rows"):
        res = model("y ~ lags(x, 4)", days().drop(100), time="date", series="half", missing="impute").fit("map", rng=0)
    assert set(days().index) - set(res.fittedvalues.index) == {*range(4), *range(100, 105), *range(150, 154)}
    assert "lack of a past 12" in str(res.summary())
    assert list(res.predict(days().drop(100)).dropna().index) == list(res.fittedvalues.index)


def test_rows_that_are_not_fitted_still_are_a_past():
    assert len(model("y ~ lags(x, 4)", days(), days().index >= 10, time="date").endog) == 290
    assert len(model("y ~ lags(x, 4)", days().assign(y=days().y.mask(days().index == 9)), time="date").endog) == 295


def test_new_rows_bring_their_own_past(tmp_path):
    fitted().save(tmp_path / "fit")
    res = pacmim.load(tmp_path / "fit")
    found = res.predict(days()[50:60][::-1])
    assert found.loc[53:].isna().all()
    assert_allclose(found.loc[:54], fitted().fittedvalues[found.index[:6]])
    with pytest.raises(ValueError, match="no row of new has the past"):
        res.predict(days()[:50:2])
    with pytest.raises(ValueError, match="own past, has no column 'date'"):
        res.predict(days()[["x"]])


def test_lag_effects_and_contrasts_find_the_truth():
    res = fitted()
    for cumulative, truth in ((False, WEIGHTS), (True, WEIGHTS.cumsum())):
        table = res.lag_effects("x", [1, -1], 0, cumulative=cumulative)
        assert list(table.columns) == ["at", "lag", "estimate", "se", "lower", "upper"]
        assert (np.abs(table.estimate - np.r_[truth, -truth]) < 3 * table.se).all()
        assert table.se.max() < 0.12
    for lags, second, truth in ((None, {"x": 0}, 1.25), ((0, 1), {"x": 0}, 0.9), ((2, 4), {}, 0.35)):
        found = res.contrast({"x": 1 if second else lambda x: x + 1}, second, lags=lags)
        assert abs(found.estimate - truth) < 3 * found.se < 0.35
    assert table.estimate[4] == pytest.approx(res.contrast({"x": 1}, {"x": 0}).estimate, abs=0.01)
    assert list(res.lag_effects("x", 1, 0, new=days(), by="half").half.unique()) == [0, 1]
    assert list(res.index_weights().variable) == [0, 1, 2, 3, 4]
    assert list(res.effects().variable) == ["x"]


def test_the_plot_draws_the_table():
    pytest.importorskip("matplotlib")
    line = fitted().plot_lags("x", 1, 0, cumulative=True).axes[0].lines[-1]
    assert_allclose(line.get_ydata(), fitted().lag_effects("x", 1, 0, cumulative=True).estimate)


@pytest.mark.parametrize(
    ("formula", "time", "message"),
    [
        ("y ~ lags(x, 4)", None, "need time="),
        ("y ~ lags(x, 4) + x", "date", "include its present value"),
        ("y ~ lags(y, 4)", "date", "response cannot have lags"),
        ("y ~ lags(x, 4):half", "date", "joined to other terms"),
        ("y ~ lags(np.exp(x), 4)", "date", "takes a column and a number"),
        ("y ~ lags(x, 0)", "date", "longest lag"),
        ("y ~ lags(x, 300)", "date", "no row of data has the past"),
    ],
)
def test_refusals(formula, time, message):
    with pytest.raises(ValueError, match=message):
        model(formula, days(), time=time)


def test_a_contrast_finds_a_curve_that_acts_before_the_lags_are_summed():
    rng = np.random.default_rng(1)
    table = days().assign(y=np.convolve(np.abs(days().x), WEIGHTS)[:300] + 0.3 * rng.normal(size=300))
    found = model("y ~ lags(x, 4)", table, time="date").fit("map", rng=0).contrast({"x": 2}, {"x": 1})
    assert abs(found.estimate - WEIGHTS.sum()) < 3 * found.se < WEIGHTS.sum() / 2


def test_a_kept_smooth_series_is_not_explained_away_by_the_date():
    rng, day = np.random.default_rng(0), np.arange(700)
    x = np.cos(day / 58.1) + np.convolve(rng.normal(size=700), 0.6 ** np.arange(20))[:700] / 3
    y = np.convolve(x, np.full(11, 1 / 11))[:700] + 0.5 * np.cos(day / 58.1) + 0.2 * rng.normal(size=700)
    table = pd.DataFrame({"date": pd.date_range("2020", periods=700), "x": x, "y": y})
    res = model("y ~ lags(x, 10) + date", table, time="date", keep="x").fit("map", rng=0)
    found = res.contrast({"x": 0.5}, {"x": -0.5})
    assert abs(found.estimate - 1) < 3 * found.se < 0.25
