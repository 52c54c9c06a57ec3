"""Responses of every kind, lme4's terms, weights, and rows under settings: without fitting."""

import io
import pickle
import unicodedata
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from base_data import base_table
from numpy.testing import assert_allclose, assert_array_equal

from pacmim import HermiteIndex, MultiIndex
from pacmim._data import Dataset, ReadyMatrix, from_arrays, from_formula, from_ready

ROW = np.arange(200)


@pytest.fixture
def table():
    table = base_table()
    return table.assign(
        time=np.exp(table.y), status=ROW % 3 > 0, school=ROW % 10, room=np.array(list("abc"))[ROW % 3], w=1 + ROW % 4
    )


@pytest.mark.parametrize(
    ("left", "code"),
    [
        ("Surv(time, s)", lambda dead: dead),
        ("Surv(time, s)", lambda dead: dead * 1),
        ("Surv(time, s)", lambda dead: dead + 1),
        ("Surv(time, s)", lambda dead: (dead + 1).astype("category")),
        ("Surv(event=s, time=time, type='right')", lambda dead: dead * 1.0),
        ("Surv(time, s == 'dead')", lambda dead: np.where(dead, "dead", "alive")),
        ("Surv(time, s == 2)", lambda dead: np.where(dead, 2, ROW % 2)),
    ],
)
def test_censored_times(table, left, code):
    data = from_formula(f"{left} ~ .", table[["time", "x1"]].assign(s=code(table.status)))
    assert (data.is_censored, data.columns, data.outcomes) == (True, ["x1"], ())
    assert_array_equal(data.y, table[["time", "status"]].astype(float))


def test_events_in_the_constructor(table):
    by_name = from_arrays(table.time, table[["x1", "status"]], event="status")
    by_value = from_arrays(table.time.to_numpy(), table.x1.to_numpy(), event=table.status.to_numpy() + 1)
    assert (by_name.response.name, by_name.columns) == ("Surv(time, status)", ["x1"])
    assert_array_equal(by_name.y, by_value.y)
    assert from_formula("Surv(time) ~ x1", table).y[:, 1].all()


def test_several_responses(table):
    data = from_formula("y + np.log(time + 1) ~ .", table[["y", "time", "x1"]])
    assert (data.outcomes, data.columns) == (("y", "np.log(time + 1)"), ["x1"])
    assert_allclose(data.y, np.c_[table.y, np.log1p(table.time)])
    both = table[["y", "time"]]
    for endog, names in [(both, ("y", "time")), (pl.from_pandas(both), ("y", "time")), (both.values, ("y1", "y2"))]:
        data = from_arrays(endog, table[["x1"]].set_axis(ROW) if endog is both else table[["x1"]].set_axis(-ROW))
        assert data.outcomes == names
        assert_array_equal(data.y, both)


def test_classes_keep_their_order_and_lose_unused_levels(table):
    order = ["lo", "never", "mid", "hi"]
    data = from_formula("g ~ x1", table.assign(g=pd.Categorical(table.g, order, ordered=True)))
    assert (data.outcomes, data.outcome().is_ordered) == (("lo", "mid", "hi"), True)
    assert_array_equal(data.y, table.g.map({"lo": 0, "mid": 1, "hi": 2}))
    assert from_arrays(pl.Series(table.g.tolist(), dtype=pl.Enum(order)), table.x1).outcome().is_ordered
    assert not from_formula("g ~ x1", table).outcome().is_ordered
    scores = from_formula("I(10 * w) ~ x1", table).with_classes()
    assert (scores.outcomes, scores.outcome().is_ordered) == ((10, 20, 30, 40), True)
    assert_array_equal(scores.y, table.w - 1)


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ("(1 | school)", [("school", 10, ("Intercept",))]),
        ("(x1 | school)", [("school", 10, ("Intercept", "x1"))]),
        ("(1 + g | school)", [("school", 10, ("Intercept", "g[T.lo]", "g[T.mid]"))]),
        ("(1|school/room)", [("school", 10, ("Intercept",)), ("school:room", 30, ("Intercept",))]),
        ("(1 | school) + (-1 + x2 | room)", [("school", 10, ("Intercept",)), ("room", 3, ("x2",))]),
        ("(1 + np.exp(x1) || school)", [("school", 10, ("Intercept",)), ("school", 10, ("np.exp(x1)",))]),
    ],
)
def test_terms_for_groups(table, terms, expected):
    table = table[["y", "x1", "x2", "g", "school", *(["room"] if "room" in terms else [])]]
    for data in (
        from_formula(f"y ~ {terms} + .", table),
        from_formula("y ~ .", table, groups=terms),
        from_arrays(table.y, table.drop(columns="y"), groups=terms),
    ):
        assert list(data.variables) == ["x1", "x2", "g"]
        for each in (data, Dataset.from_payload(data.to_payload())):
            assert [(own.name, len(own.labels), own.term_names) for own in each.groupings] == expected
            for new, fitted in zip(each.rows(table[::-1]).groupings, data.observations().groupings, strict=True):
                assert_array_equal(new.codes, fitted.codes[::-1])
                assert_array_equal(new.terms, fitted.terms[::-1])


def test_groups_of_new_rows(table):
    data = from_formula("y ~ x1 + (1 + x2 | school)", table)
    new = pd.DataFrame({"x1": 0.0, "x2": [1, 2, 3, 4], "school": [3, 77, None, 77]})
    assert_array_equal(data.rows(new).groupings[0].codes, [3, -2, -1, -2])
    assert_array_equal(data.rows(new.drop(columns="school")).groupings[0].terms, np.c_[[1] * 4, new.x2])
    with pytest.raises(ValueError, match="level 77 of 'school'"):
        data.rows(new, own_groups=True)
    with pytest.raises(ValueError, match="no column 'x2'"):
        data.rows(new[["x1"]])


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("Surv(y, status) ~ x1", {}, "'y' are negative"),
        ("Surv(time, w > 9) ~ x1", {}, "'w > 9' has no events"),
        ("Surv(time, w) ~ x1", {}, "'w' must be 0 and 1, or 1 and 2"),
        ("Surv(time, g) ~ x1", {}, "which is censoring"),
        ("Surv(time, time + 1, type='interval2') ~ x1", {}, "interval censoring"),
        ("Surv(time, status, type='left') ~ x1", {}, "left and interval"),
        ("Surv(time, status) + y ~ x1", {}, "whole left side"),
        ("Surv(time, status) ~ x1 + status", {}, "'status' is also among"),
        ("y + y ~ x1", {}, "'y' stands twice"),
        ("y + g ~ x1", {}, "'g' has 'hi'"),
        ("y + I(2 * y) ~ x1", {}, "is a combination"),
        ("y + I(0 * y) ~ x1", {}, r"'I\(0 \* y\)' is constant"),
        ("y ~ x1 + (1 | one)", {}, "only one level, in 'one'"),
        ("y ~ x1 + (size | school)", {}, "'size' is constant within every level of 'school'"),
        ("y ~ x1 + (1 | school)", {"groups": "school"}, "the same groups"),
        ("y ~ x1 + (0 + g | school)", {}, "needs an intercept"),
        ("y ~ (x1 + x2 + x3 + x4 | school)", {}, "the limit is 4"),
        ("y ~ x1 + (1 | np.exp(school))", {}, "columns of labels"),
        ("y ~ x1", {"groups": "x2 + (1 | school)"}, "groups must be|by itself"),
        ("y ~ x1 + empty", {}, "'empty' is empty"),
        ("y ~ x1 + empty", {"missing": "impute"}, "'empty' is empty"),
        ("y ~ x1", {"freq_weights": "w", "sample_weights": "time"}, "conflict"),
        ("y ~ x1", {"freq_weights": "w", "weights": "w"}, "conflict"),
        ("y ~ x1", {"freq_weights": "time"}, "whole numbers"),
        ("y ~ x1", {"sample_weights": "x2"}, r"sample_weights \(column 'x2'\) must be positive"),
        ("y ~ x1", {"sample_weights": np.r_[np.nan, np.ones(199)]}, "sample_weights must be finite"),
        ("y ~ x1", {"freq_weights": np.r_[np.inf, np.ones(199)]}, "'freq_weights' has infinite"),
        ("y ~ x1", {"offset": 1e200 * ROW}, "offset has values of size"),
        ("y ~ x1", {"keep": ["x2"]}, "keep names 'x2'"),
        ("y ~ x1:x2", {"keep": "x2"}, "no term of its own"),
        ("y ~ 1", {"dim": 1}, "no predictors"),
    ],
)
def test_bad_models(table, formula, options, message):
    with pytest.raises(ValueError, match=message):
        MultiIndex.from_formula(formula, table.assign(one="a", size=table.school**2, empty=np.nan), **options)


@pytest.mark.parametrize("formula", ["y + time ~ x1", "Surv(time, status) ~ x1", "y ~ x1 + (1 | school)", "y ~ 1"])
def test_hermite_refuses_what_it_would_ignore(table, formula):
    with pytest.raises(ValueError, match="take no"):
        HermiteIndex.from_formula(formula, table)


def test_kept_columns(table):
    model = MultiIndex.from_formula("y ~ x1 * g + x2 + I(x1**2)", table, linear="x2", keep=["g", "x1", "x2"])
    kept = [[model.exog_names[j] for j in columns] for columns in model._specification.keep]
    assert kept == [["g[T.lo]", "g[T.mid]"], ["x1", "I(x1 ** 2)"]]
    assert pickle.loads(pickle.dumps(model))._data.kept == ("g", "x1", "x2")


@pytest.mark.parametrize("what", ["weights", "freq_weights", "sample_weights"])
def test_rows_of_weight_zero_are_left_out(table, what):
    data = from_formula("y ~ x1", table.assign(w=table.w - 1), **{what: "w"})
    assert_array_equal(data.y, table.y[table.w > 1])
    assert_array_equal(getattr(data.observations(), what), table.w[table.w > 1] - 1)
    assert data.dropped_by == {"w": 50}


def test_a_table_of_four_frequencies():
    cells = pd.DataFrame({"y": [0, 1, 0, 1], "arm": list("aabb"), "n": [30, 10, 20, 20]})
    assert from_formula("y ~ .", cells, freq_weights="n").units == 80


@pytest.mark.parametrize("what", ["weights", "sample_weights", "offset"])
def test_an_argument_takes_a_column_only_if_it_is_that_column(table, what):
    table = table[["y", "x1", "time"]]
    assert from_formula("y ~ .", table, **{what: table.time}).columns == ["x1"]
    assert from_formula("y ~ .", table, **{what: 1 / table.time}).columns == ["x1", "time"]


def test_a_computed_linear_series_is_not_read_raw(table):
    data = from_formula("y ~ x1", table, linear=np.log(table.time))
    with pytest.raises(ValueError, match="linear="):
        data.rows(table)
    assert_allclose(data.rows(table, linear=np.log(table.time)).linear, data.linear.matrix)


def test_dropped_rows_are_accounted_for(table):
    table.loc[:29, "x1"] = table.loc[25:34, "x2"] = np.nan
    with pytest.warns(UserWarning, match="35 of 200 rows.*'x1' in 30, 'x2' in 10. missing='impute'"):
        assert from_formula("y ~ x2 + x1", table).dropped_by == {"x1": 30, "x2": 10}
    with warnings.catch_warnings(action="error"):
        assert from_formula("x1 ~ x3", table).dropped == 30


@pytest.mark.parametrize("is_new", [False, True])
def test_offsets_and_slopes_follow_a_setting(table, is_new):
    data = from_formula("y ~ time + g + (1 + time | school)", table, offset="np.log(time)", sample_weights="w")
    population = data.population(table if is_new else None)
    rows = population.under({"time": lambda time: time + time.mean(), "g": "lo"}, "a").rows(ROW[5:9])
    time = (table.time + table.time.mean())[5:9]
    assert_allclose(rows.X, np.c_[time, [1] * 4, [0] * 4])
    assert_allclose(rows.offset, np.log(time))
    assert_allclose(rows.groupings[0].terms[:, 1], time)
    assert population.column("school", "by").tolist() == table.school.tolist()
    assert_array_equal(population.average_weights(None, weights_are_trials=False), table.w)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.assign(room=["A", *t.room[1:]]), {"groups": "room"}, "'A' and 'a'"),
        (lambda t: t.assign(room=["n/a", *t.room[1:]]), {"groups": "(1 | room)"}, "may mean a missing"),
        (lambda t: pd.read_csv(io.StringIO(t[["y", "x1", "y"]].to_csv(index=False))), {}, r"'y\.1' is a copy"),
        (lambda t: t.assign(x1=[-1e9, *t.x1[1:]]), {}, r"'x1' has the value -1e\+09"),
        (lambda t: t.assign(y=t.y > 0), {"weights": 500 + ROW, "family": "binomial"}, "sample_weights"),
    ],
)
def test_doubtful_tables_warn(table, change, options, message):
    with pytest.warns(UserWarning, match=message):
        MultiIndex.from_formula("y ~ .", change(table[["y", "x1", "room"]]), **options)


def test_totals_among_other_summaries(table):
    table = table[["time", "w"]]
    for rows in ([table, table.agg(["sum", "mean", "std"])], [table.agg(["mean", "sum"]), table]):
        with pytest.raises(ValueError, match="holds totals"):
            from_formula("time ~ .", pd.concat(rows))


@pytest.mark.parametrize(
    "levels",
    [["<25", "25-29", "30-35", ">35"], ["<1l", "1-1.5l", ">2l"], ["0", "1\u20132", "3+"], ["<$10", "$10 to $20"]],
)
def test_bands_are_factors(table, levels):
    assert set(from_formula("y ~ g", table.assign(g=np.resize(levels, 200))).variables["g"].levels) == set(levels)


def test_two_unicode_forms_are_one_level(table):
    forms = [unicodedata.normalize(form, "Zürich") for form in ("NFC", "NFD")]
    data = from_formula("y ~ g", table.assign(g=np.resize([*forms, "Bern"], 200)))
    assert data.rows({"g": forms}).X.tolist() == [[1], [1]]


def test_code_sees_order_and_maps_labels_to_numbers(table):
    table["g"] = pd.Categorical(table.g, ["lo", "mid", "hi"], ordered=True)
    data = from_formula("y ~ I(g >= 'mid') + I(g.map({'lo': 1, 'mid': 2, 'hi': 5})) + exp10(x1)", table)
    assert_allclose(data.X, np.c_[table.g != "lo", np.array([1, 2, 5])[table.g.cat.codes], 10**table.x1])
    assert data.columns[1].startswith("I(g.map(")


@pytest.mark.parametrize(("ordered", "levels"), [(True, ("well", "ill")), (False, ("ill", "well"))])
def test_arrow_dictionaries(ordered, levels):
    column = pa.DictionaryArray.from_arrays(pa.array(ROW % 2), ["well", "ill"], ordered=ordered)
    arrow = pa.table({"y": column, "x": ROW**2})
    for data in (
        from_formula("y ~ x", arrow),
        from_formula("y ~ x", arrow.to_pandas(types_mapper=pd.ArrowDtype)),
        from_arrays(arrow["y"], ROW**2),
    ):
        assert data.response.levels == levels


def test_a_table_given_to_a_fit_without_names(table):
    data = from_arrays(table.y, table[["x1", "x2"]].to_numpy())
    with pytest.warns(UserWarning, match="'time', 'w' were taken by position"):
        data.rows(table[["time", "w"]])


def test_ready_matrices_take_every_option(table):
    table.loc[3, ["x1", "g"]] = None
    factor = table.g.astype("category")
    dummies = np.where(factor.isna().to_numpy()[:, None], np.nan, pd.get_dummies(factor, drop_first=True))
    exog = ReadyMatrix(
        np.c_[np.exp(table.x1), dummies], ["e", "glo", "gmid"], ["e", "g", "g"], {"g"}, {"e": table.x1, "g": factor}
    )
    offset = ReadyMatrix(np.log(table[["w"]].to_numpy()), ["log(w)"], ["log(w)"], values={"log(w)": table.w})
    options = {"groups": "(1 + x2 | school)", "missing": "impute", "sample_weights": 1.0 + ROW}
    ready = from_ready(table.time.values, exog, event=table.status.values, offset=offset, table=table, **options)
    native = from_formula("Surv(time, status) ~ {np.exp(x1)} + g", table, offset="np.log(w)", **options)
    seen = np.nanmin(exog.matrix, axis=0), np.nanmax(exog.matrix, axis=0)  # a ready term is known only there
    for read in (
        lambda data: data.y,
        lambda data: data.observations().completions.X.clip(*seen),
        lambda data: data.groupings[0].terms,
        lambda data: data.rows_at(ROW, {"w": 2}).offset,
    ):
        assert_allclose(read(ready), read(native))
