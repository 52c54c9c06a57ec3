"""What users bring, through a whole fit. tests/data checks the reading itself in more detail."""

import tracemalloc
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from base_data import base_table, quick_fit
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal, assert_series_equal

from pacmim import MultiIndex

NUMERIC = [f"x{j}" for j in range(1, 7)]


def search(formula, table, **options):
    return MultiIndex.from_formula(formula, table, **options).fit("map", rng=0)


def assert_finite(res):
    effects = res.effects().query("inclusion > 0")  # a search has no interval for what it leaves out
    for values in (res.get_prediction().summary_frame(), res.conf_int(), res.bse, effects[["lower", "upper"]]):
        assert np.isfinite(values.to_numpy(float)).all()
    assert "nan" not in str(res.summary())


def test_a_missing_value_at_prediction_spoils_its_own_row_alone(sampled, table):
    new = table.head(4).set_axis(["a", "a", "b", "a"])
    holed = new.assign(x1=[new.x1.iloc[0], np.nan, *new.x1.iloc[2:]])
    for method in (sampled.predict, sampled.transform, lambda rows: sampled.get_prediction(rows).summary_frame()):
        whole, partial = method(new), method(holed)
        assert partial.index.equals(new.index)
        assert np.isnan(partial.iloc[1]).all()
        assert_allclose(partial.iloc[[0, 2, 3]], whole.iloc[[0, 2, 3]])


@pytest.mark.parametrize("right", ["x1 + x2 + g", "scale(x1) + x2"])
def test_incomplete_rows_give_the_fit_without_them(table, right):
    holed = table.assign(unused=np.nan)
    holed.loc[3, "y"] = holed.loc[9, "x1"] = np.nan
    res = search(f"y ~ {right}", holed)
    assert_series_equal(res.fittedvalues, search(f"y ~ {right}", table.drop([3, 9])).fittedvalues)
    assert "n 198 (2 dropped)" in str(res.summary())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x3": [np.nan, *range(199)]}, "'x3' has missing"),
        ({"x3": [np.inf, *range(199)]}, "'x3' has infinite"),
        ({"x3": ["n/a", *map(str, range(199))]}, "'x3' looks numeric"),
        ({"who": [f"p{i}" for i in range(200)]}, "'who' has 200 levels"),
        ({"y": 1.0}, "'y' is constant"),
        ({"y": list("abcd") * 50}, "'y' has the classes 'a', 'b', 'c', 'd'; use family='multinomial'"),
    ],
)
def test_bad_columns_are_named_before_any_fit(table, change, message):
    with pytest.raises(ValueError, match=message):
        MultiIndex.from_formula("y ~ .", table.assign(**change), missing="raise")


def test_factor_levels_at_prediction(table):
    table["y"] += table.g == "lo"
    res = search("y ~ .", table)
    assert res.inclusion_probs["g[T.lo]"] == 1
    full, is_mid = res.predict(table), table.g == "mid"
    assert_series_equal(res.predict(table[is_mid]), full[is_mid])
    assert_series_equal(res.predict(table.astype({"g": pd.CategoricalDtype(["mid", "lo", "hi"])})), full)
    with pytest.warns(UserWarning, match="'g' has the level 'top'"):
        res.predict(table.assign(g="top"))


def test_transforms_keep_what_they_learned(table):
    res = search("scale(y) ~ . - x1 + scale(x1)", table)
    assert "y" not in res.model.exog_names
    assert_allclose(res.predict(table.iloc[[7]]), res.fittedvalues.iloc[[7]])


def test_columns_are_matched_by_name(sampled, table):
    assert_series_equal(sampled.predict(table[table.columns[::-1]]), sampled.predict(table))
    with pytest.raises(ValueError, match="no column 'x2'"):
        sampled.predict(table.drop(columns="x2"))


def test_awkward_names_are_kept_and_escaped(table, searched):
    names = ["<b>&", "dose mg", "a.b", "class", "C", "größe"]
    renamed = table.rename(columns=dict(zip(NUMERIC, names, strict=True)))
    res = search("y ~ .", renamed)
    assert list(res.loadings.index[:6]) == names
    assert_allclose(res.predict(renamed), searched.predict(table))
    summary = res.summary()
    assert "<b>&" in summary.as_text()
    assert "&lt;b&gt;&amp;" in summary.as_html()
    assert "<b>" not in summary.as_html()
    assert r"\textless{}b\textgreater{}\&" in summary.as_latex()


def test_columns_named_after_transforms(table):
    clashing = table.rename(columns={"x2": "C", "x3": "scale"})
    expected = search("y ~ scale(x1) + x2 + x3 + C(g)", table).fittedvalues
    assert_series_equal(search("y ~ scale(x1) + C + scale + C(g)", clashing).predict(clashing), expected)


def test_numbers_as_objects(table, searched):
    untidy = pd.concat([table.astype(object), pd.DataFrame({"y": [pd.NA], "x1": [pd.NA]}, [200])])
    assert_series_equal(search("y ~ .", untidy).params, searched.params)


def test_a_response_of_booleans_or_two_classes(table):
    high = table.y + table.x3 > 0
    fits = [search("y ~ x1 + x2", table.assign(y=y), family="binomial") for y in (high * 1, high, high.map(str))]
    for res in fits[1:]:
        assert_series_equal(res.fittedvalues, fits[0].fittedvalues)
    assert "probability of True" in str(fits[2].summary())
    assert_series_equal(search("y ~ x1 + x2", table.assign(y=high)).fittedvalues, fits[0].fittedvalues)


def test_a_held_out_table_is_scored_on_the_formulas_scale(table):
    table["raw"] = np.exp(table.y)
    one, other = (search(f"{y} ~ x1 + x2", table[:100]).certify(table[100:], clip=1) for y in ("np.log(raw)", "y"))
    assert one.value == pytest.approx(other.value, rel=0.01)


def test_a_model_without_predictors(table):
    res = search("y ~ 1", table, family="gaussian")
    assert_allclose(res.predict(table.head()), table.y.mean(), atol=0.1 * table.y.sem())
    assert "n 200" in str(res.summary())


def test_misspelt_keywords(table):
    for call in (
        lambda: MultiIndex(table.y, table[NUMERIC], famly="auto"),
        lambda: MultiIndex.from_formula("y ~ .", table, famly="auto"),
        lambda: MultiIndex(table.y, table[NUMERIC]).fit(famly="auto"),
    ):
        with pytest.raises(TypeError, match="'famly'"):
            call()


@pytest.mark.parametrize(
    ("options", "schedule", "message"),
    [
        ({"dim": 2.5}, {}, "dim must be a whole number"),
        ({"max_dim": 33}, {}, "max_dim must be a whole number from 1 to 32"),
        ({"dim": 3, "max_dim": 2}, {}, "above max_dim"),
        ({"family": "pareto"}, {}, "family must be one of"),
        ({"family": "binomial"}, {}, "'y' must be 0 or 1"),
        ({"family": "negbinomial"}, {}, "'y' must hold counts"),
        ({"basis": "spline"}, {}, "basis must be one of"),
        ({"interactions": 0}, {}, "interactions must be"),
        ({"indices": [["x9"]]}, {}, "indices names 'x9'"),
        ({"indices": ["x1"], "dim": 2}, {}, "dim is 2, but indices"),
        ({"prior": "flat"}, {}, "prior must be"),
        ({}, {"method": "vi"}, "method must be one of"),
        ({}, {"chains": 0}, "chains must be"),
        ({}, {"draws": 10**9}, "draws must be"),
        ({}, {"lam": -1}, "lam must be"),
        ({"family": "student"}, {"lam": 1}, "lam sets Gaussian noise"),
        ({}, {"rng": "seed"}, "rng must be"),
        ({}, {"n_jobs": 0}, "n_jobs must be"),
        ({}, {"checkpoint": "no/such/folder"}, "checkpoint must be"),
    ],
)
def test_bad_options_are_named(table, options, schedule, message):
    with pytest.raises((ValueError, TypeError), match=message):
        MultiIndex.from_formula("y ~ .", table, **options).fit(**schedule)


def test_one_seed_on_any_number_of_workers(table):
    model = MultiIndex.from_formula("y ~ .", table)
    one, *others = (quick_fit(model, chains=4, draws=20, warmup=20, n_jobs=n_jobs).trace for n_jobs in (1, 2, 4))
    for other in others:
        assert_frame_equal(other, one, check_exact=True)
    assert one.noise.groupby(level="chain").mean().nunique() == 4


def test_an_unseeded_fit_resumes_from_its_checkpoint(table, tmp_path):
    model, options = (
        MultiIndex.from_formula("y ~ .", table),
        {"draws": 20, "warmup": 20, "checkpoint": tmp_path / "run"},
    )
    assert_frame_equal(quick_fit(model, rng=None, **options).trace, quick_fit(model, rng=None, **options).trace)


@pytest.mark.parametrize(("times", "plus", "x_times"), [(1e6, 0, 1), (1e-6, 0, 1), (1, 1e6, 1), (1, 0, 1e3)])
def test_extreme_units(table, searched, times, plus, x_times):
    res = search("y ~ .", table.assign(y=times * table.y + plus, x1=x_times * table.x1))
    assert_series_equal(res.inclusion_probs, searched.inclusion_probs)
    assert_allclose((res.fittedvalues - plus) / times, searched.fittedvalues, atol=0.01)
    assert res.scale == pytest.approx(times**2 * searched.scale, rel=0.02)
    slopes = [each.get_margeff("x1").margeff for each in (res, searched)]
    assert_allclose(slopes[0], slopes[1] * times / x_times, rtol=0.02)


@pytest.mark.parametrize("method", ["map", "mcmc"])
@pytest.mark.parametrize("case", [1, 29, 30, 100, "binary", "noise-free"])
def test_hard_designs_give_finite_results(case, method):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, case)) if isinstance(case, int) else rng.uniform(-1, 1, (100, 6))
    X = X > 0 if case == "binary" else X
    y = np.sin(2.0 * X[:, 0] + X[:, -1]) + (case != "noise-free") * 0.1 * rng.normal(size=len(X))
    assert_finite(quick_fit(MultiIndex(y, X), method=method, chains=1, draws=40, warmup=20))


def test_a_constant_column_is_never_selected(table):
    with pytest.warns(UserWarning, match="'x3' is constant"):
        model = MultiIndex.from_formula("y ~ .", table.assign(x3=7.0))
    res = quick_fit(model)
    assert res.inclusion_probs["x3"] == 0
    assert_finite(res)


@pytest.mark.parametrize("gap", [0, 1e-7])
def test_twin_columns_share_their_probability(table, gap):
    twins = table.assign(twin=table.x1 + gap * table.x6)
    res = quick_fit(MultiIndex.from_formula("y ~ x1 + x2 + x3 + x4 + x5 + twin", twins), draws=500)
    assert res.inclusion_probs[["x1", "twin"]].between(0.15, 0.95).all()
    cluster = res.joint_inclusion().iloc[0]
    assert (cluster["columns"], cluster["any"]) == (["x1", "twin"], 1)
    assert "any of x1, twin" in str(res.summary())


def test_prediction_far_outside_the_data(sampled, table):
    new = table.head(3).assign(x1=[0, 5, 1e6])
    with pytest.warns(UserWarning, match="2 of 3 rows lie far outside the training range of 'x1'"):
        frame = sampled.get_prediction(new).summary_frame()
    assert np.isfinite(frame.to_numpy()).all()
    assert (frame["mean"].abs() < 2 * table.y.abs().max()).all()
    with warnings.catch_warnings(action="error"):
        sampled.predict(table)


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.astype(np.float32),
        lambda X: X.astype(int),
        lambda X: np.broadcast_to(X, X.shape),
        np.asfortranarray,
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        lambda X: pl.DataFrame(X, schema=NUMERIC),
    ],
)
def test_containers_give_the_result_of_a_float64_copy(table, convert):
    X, y = np.ascontiguousarray(np.round(table[NUMERIC].to_numpy() * 100)), table.y.to_numpy(copy=True)
    given = convert(X.copy())
    res = MultiIndex(y, given).fit("map", rng=0)
    assert_array_equal(res.predict(given), MultiIndex(y, X).fit("map", rng=0).predict(X))
    assert_array_equal(np.asarray(given), X)
    assert_array_equal(y, table.y)


def test_many_rows_are_predicted_in_bounded_memory():
    model = MultiIndex.from_formula("y ~ x1 + x2", base_table(20_000), family="gaussian", dim=1)
    res, new = quick_fit(model, chains=1, draws=200, warmup=0), base_table(100_000, seed=1)
    tracemalloc.start()
    predicted, interval = res.predict(new), res.get_prediction(new).conf_int()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.25 * 8 * 200 * len(new)
    assert np.mean((predicted - new.y) ** 2) == pytest.approx(0.01, rel=0.05)
    assert (interval[:, 0] < interval[:, 1]).all()
