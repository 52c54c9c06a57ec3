"""From arrays, tables and formulas to the engine's arrays, without fitting."""

import io
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from base_data import base_table
from numpy.testing import assert_allclose, assert_array_equal

from pacmim._data import from_arrays, from_formula

NUMERIC = [f"x{j}" for j in range(1, 7)]


@pytest.fixture
def table():
    return base_table()


def assert_same(one, other):
    assert_allclose(one.X, other.X, rtol=1e-12)
    assert_allclose(one.y, other.y, rtol=1e-12)
    assert one.columns == other.columns


def test_a_factor_is_one_block(table):
    data = from_formula("y ~ .", table)
    assert data.columns == [*NUMERIC, "g[T.lo]", "g[T.mid]"]
    assert_array_equal(data.observations().blocks, [0, 1, 2, 3, 4, 5, 6, 6])
    assert_array_equal(data.X[:, 6], table.g == "lo")


@pytest.mark.parametrize(
    "right",
    [
        "x1 * g",
        "g:x1 + x2",
        "C(g, contr.sum) + poly(x1, 3)",
        "bs(x1, df=5) + np.exp(x2)",
        "C(g, Treatment('mid'))",
        "(x1 + x2 + g)**2",
        "x3:(x1 + x2)**3",
        "x1 %in% g",
        "g/x1 +- x2",
    ],
)
def test_terms_match_formulaic(table, right):
    from formulaic import model_matrix

    expected = model_matrix(right, table).iloc[:, 1:]
    data = from_formula(f"y ~ {right}", table)
    assert data.columns == list(expected.columns)
    assert_allclose(data.X, expected.to_numpy(float))
    assert_allclose(data.rows(table.iloc[[7]]).X, data.X[[7]])


def test_missing_rows_are_dropped_before_transforms_learn(table):
    holed = table.assign(unused=np.nan)
    holed.loc[3, "y"] = holed.loc[9, "x1"] = np.nan
    data = from_formula("y ~ scale(x1) + x2", holed)
    assert_same(data, from_formula("y ~ scale(x1) + x2", table.drop([3, 9])))
    assert data.dropped == 2
    assert data.labels.equals(table.index.drop([3, 9]))


def test_rows_where_a_transform_is_undefined_are_dropped_aloud(table):
    with pytest.warns(UserWarning, match=r"np.sqrt\(x1\).*undefined"):
        data = from_formula("y ~ np.sqrt(x1) + scale(x2) + g", table)
    assert_same(data, from_formula("y ~ np.sqrt(x1) + scale(x2) + g", table[table.x1 > 0]))


@pytest.mark.parametrize("column", ["y", "x3"])
@pytest.mark.parametrize(("value", "missing"), [(np.nan, "raise"), (np.inf, "raise"), (-np.inf, "drop")])
def test_missing_and_infinite_values_name_the_column(table, column, value, missing):
    table.loc[5, column] = value
    with pytest.raises(ValueError, match=f"'{column}'"):
        from_formula("y ~ .", table, missing=missing)
    with pytest.raises(ValueError, match=f"'{column}'"):
        from_arrays(table.y.to_numpy(), table[NUMERIC].to_numpy(), missing=missing)


def test_dot_leaves_out_columns_with_another_part(table):
    table = table.assign(w=1 + table.x1**2, site=np.arange(200) // 5)
    data = from_formula("scale(y) ~ . - x6", table, linear="g + np.exp(x5)", weights="w", offset="x4", groups="site")
    assert data.columns == ["x1", "x2", "x3"]
    assert data.linear.encoder.columns == ["g[T.lo]", "g[T.mid]", "np.exp(x5)"]
    assert_allclose(data.y, (table.y - table.y.mean()) / table.y.std())
    assert_array_equal(data.weights, table.w)
    assert_array_equal(data.groups, table.site)


@pytest.mark.parametrize("by_label", [False, True])
def test_subset_applies_to_arrays_too(table, by_label):
    chosen, weights = table.g != "hi", np.arange(1.0, 201)
    subset = table.index[chosen] if by_label else chosen
    data = from_formula("y ~ x1 + g", table, subset, weights=weights, linear=table[["x2"]].to_numpy())
    assert_same(data, from_formula("y ~ x1 + g", table[chosen]))
    assert_array_equal(data.weights, weights[chosen])
    assert_array_equal(data.linear.matrix[:, 0], table.x2[chosen])


def test_any_name_will_do(table):
    names = ["dose mg", "a.b", "class", "C", "größe", "1"]
    renamed = table.rename(columns=dict(zip(NUMERIC, names, strict=True))).assign(scale=table.x1**3)
    assert from_formula("y ~ . - g - scale", renamed).columns == names
    data = from_formula("y ~ scale(`dose mg`) + np.exp(a.b) + I(Q('class')) + C + C(g) + scale + `1`", renamed)
    assert data.columns[:4] == ["scale(dose mg)", "np.exp(a.b)", "I(class)", "C"]
    assert_allclose(data.X[:, [1, 3, 6, 7]], np.c_[np.exp(table.x2), table.x4, table.x1**3, table.x6])


def test_two_thousand_terms():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 2001))).add_prefix("v")
    data = from_formula("v0 ~ " + " + ".join(table.columns[1:]), table)
    assert_array_equal(data.X, table.iloc[:, 1:])


def test_formulas_see_the_callers_names(table):
    def cube(x):
        return x**3

    power = 2  # noqa: F841
    assert_allclose(from_formula("y ~ cube(x1) + I(x2**power)", table).X, np.c_[table.x1**3, table.x2**2])


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x11", "'x11'; did you mean 'x1'"),
        ("y ~ . - x11", "'x11'"),
        ("y ~ log(x11)", "'x11'"),
        ("y ~ s(x1)", r"calls s\(\), which is not defined"),
        ("y ~ x1 + offset(x2)", "offset="),
        ("y ~ I(x1 * 1e160)", r"x1 \* 1e\+160\)' has values of size"),
        ("y ~ I(x1 * 1e-160)", "change its units"),
        ("I(y * 1e160) ~ x1", "change its units"),
        ("x1 + x2", "response ~ predictors"),
        ("y - x1 ~ x2", "one column or one expression"),
        ("y ~ x1 * (1 | g)", "by itself in brackets"),
        ("y ~ x1 + x1**2", r"write I\(x1\*\*2\)"),
        ("y ~ np.exp(x1)^2", "is no power"),
        ("y ~ x1**1000000000", "is no power"),
        ("y ~ (x1 + x2)**0.5", "is no power"),
        ("y ~ " + " * ".join(["x1"] * 30), "the limit"),
        ("y ~ poly(x1, 200000)", "the limit is 256"),
        ("y ~ bs(x1, df=2 * 10**5)", "the limit is 256"),
        ("y ~ cr(x1, knots=np.linspace(0, 1, 999))", "the limit is 256"),
        ("y ~ I(x1 > x1.quantile(0.9))", "depends on the other rows"),
        ("y ~ np.minimum(x1, x1.quantile(0.99))", "depends on the other rows"),
        ("y ~ I(x1 / x2.max())", "depends on the other rows"),
        ("y ~ x1 | g", "groups="),
        ("y ~ x1 +", "cannot read"),
        ("y ~ y + x1", "'y' is also among"),
        ("y ~ I(x1 - x1.mean())", "depends on the other rows"),
        ("y ~ np.log(g)", r"np.log\(g\)"),
        ("y ~ I(x1 / 0)", r"I\(x1 / 0\).*infinite"),
        ("y ~ C(x1)", "'x1' has 200 levels"),
        ("y ~ C(g, levels=['lo', 'hi'])", "mid"),
    ],
)
def test_bad_formulas(table, formula, message):
    with pytest.raises(ValueError, match=message):
        from_formula(formula, table)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": np.zeros(200)}, "weights must be positive"),
        ({"weights": np.ones(199)}, "weights has 199 rows"),
        ({"weights": "w"}, "weights names a column.*'w'"),
        ({"weights": "g"}, "'g' must hold numbers"),
        ({"offset": pd.Series(np.ones(200), index=np.arange(200)[::-1])}, "row labels of offset"),
        ({"groups": np.arange(200)}, "groups has 200 distinct"),
        ({"linear": np.ones(200)}, "'linear1' is constant"),
        ({"linear": "x2 + x3 + I(x2 - x3)"}, r"I\(x2 - x3\)' is a combination"),
        ({"missing": "none"}, "missing must be"),
        ({"subset": [1, 999]}, "no row 999"),
        ({"subset": [0, 1] * 100}, "subset repeats"),
        ({"subset": [1, 2]}, "at least 5"),
    ],
)
def test_bad_arguments(table, options, message):
    with pytest.raises(ValueError, match=message):
        from_formula("y ~ x1", table, **options)


def test_constants(table):
    with pytest.raises(ValueError, match="'y' is constant"):
        from_formula("y ~ .", table.assign(y=2.0))
    with pytest.warns(UserWarning, match=r"'x2', 'g\[T.a\]' is constant") as caught:
        from_formula("y ~ .", table.assign(x2=1, g="a"))
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.astype(np.float32),
        lambda X: X.astype(int),
        lambda X: X.astype(object),
        lambda X: np.broadcast_to(X, X.shape),
        np.asfortranarray,
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        lambda X: X.tolist(),
        lambda X: pl.DataFrame(X, schema=NUMERIC),
        lambda X: pd.DataFrame(X, columns=NUMERIC).convert_dtypes(),
        lambda X: pd.DataFrame(X, columns=NUMERIC).astype(str),
    ],
)
def test_containers(table, convert):
    X = np.round(table[NUMERIC].to_numpy() * 100)
    data = from_arrays(table.y.tolist(), convert(X))
    assert_array_equal(data.X, X)
    assert data.X.dtype == np.float64
    assert_array_equal(data.rows(convert(X)).X, X)


def test_polars_with_factors_and_nulls(table):
    table.loc[4, ["x1", "g"]] = None
    assert_same(from_formula("y ~ .", pl.from_pandas(table)), from_formula("y ~ .", table))


def test_a_large_matrix_is_copied_once_unless_it_is_mapped_read_only(tmp_path):
    X = np.lib.format.open_memmap(tmp_path / "X.npy", "w+", shape=(40_000, 50))
    X[:] = np.random.default_rng(0).normal(size=X.shape)
    y, mapped = X[:, 0] ** 2, np.load(tmp_path / "X.npy", mmap_mode="r")
    for given, copies in ((X, 1), (pd.DataFrame(X, copy=False), 1), (mapped, 0)):
        tracemalloc.start()
        data = from_arrays(y, given)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert np.shares_memory(data.observations().X, given) == (not copies)
        assert peak < (copies + 0.15) * X.nbytes


def test_sizes_past_the_limits_are_refused_before_allocating():
    with pytest.raises(ValueError, match="200,000 columns; the limit is 100,000"):
        from_arrays(np.arange(10), np.broadcast_to(np.float32(0), (10, 200_000)))
    with pytest.raises(ValueError, match="cells; the limit"):
        from_arrays(np.arange(10), np.broadcast_to(np.float32(0), (10**6, 10**4)))
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(100, size=(900, 4)), columns=list("yabc"))
    with pytest.raises(ValueError, match="columns; the limit"):
        from_formula("y ~ C(a):C(b):C(c)", table)


def saved(table, edit=lambda text: text, **options):
    return pd.read_csv(io.StringIO(edit(table.to_csv(**{"index": False} | options))))


@pytest.mark.filterwarnings("ignore:column .* is empty")
@pytest.mark.parametrize(
    "change",
    [
        lambda table: saved(table, lambda text: text.replace(",lo", ", lo ", 9)),
        lambda table: saved(table, lambda text: text.replace("\n", ",,\n")),
        lambda table: saved(table, lambda text: text + ",,,,,,,\n" * 3),
        lambda table: table.astype(object),
        lambda table: table.astype({"g": pd.CategoricalDtype(["hi", "lo", "mid", "never"])}),
        lambda table: pd.concat([table.convert_dtypes(), pd.DataFrame({"y": [pd.NA], "g": ["lo"]})]),
    ],
)
def test_untidy_tables_give_the_same_arrays(table, change):
    assert_same(from_formula("y ~ .", change(table)), from_formula("y ~ .", table))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: saved(t, sep=";"), "no column 'y'.*sep=';'"),
        (lambda t: saved(t, lambda text: "Results,,,,,,,\n" + text), "no column 'y'.*skiprows="),
        (lambda t: t.rename(columns=str.upper), "no column 'y'; did you mean 'Y'"),
        (lambda t: saved(t, decimal=","), "'y' looks numeric"),
        (lambda t: t.assign(x2=[f"{x * 1e5:,.0f}" for x in t.x2]), "'x2' looks numeric"),
        (lambda t: t.assign(x2=[f"{x:.0f}%" for x in t.x2]), "'x2' looks numeric"),
        (lambda t: t.assign(x2=[f"{x:.0f} kg" for x in t.x2]), "'x2' looks numeric"),
        (lambda t: t.assign(x2=["n/a", *map(str, t.x2[1:])]), "'x2' looks numeric.*'n/a'"),
        (lambda t: t.assign(g=["LO", *t.g[1:]]), "'g' has levels 'LO' and 'lo'"),
        (lambda t: t.assign(g=["?", *t.g[1:]]), "'g' has the level '\\?'"),
        (lambda t: saved(t, index=True), "'Unnamed: 0' has no name"),
        (lambda t: t.assign(patient_id=np.arange(200) * 7), "'patient_id'.*identifier"),
        (lambda t: t.assign(who=[f"p{i}" for i in range(200)]), "'who'.*identifier"),
        (lambda t: pd.concat([t, t.sum(numeric_only=True).to_frame().T.assign(g="Total")]), "row 201.*'y'"),
        (lambda t: t.assign(day=pd.to_timedelta(np.arange(200), "D")), "'day' holds dates"),
        (lambda t: t.assign(day=["5/1/2020", "4/3/2021"] * 100), "'day' holds dates"),
        (lambda t: t.assign(x2=t.x2 * 1j), "'x2' must hold real numbers"),
        (lambda t: t.rename(columns={"x2": "x1"}), "more than one column named 'x1'"),
    ],
)
def test_doubtful_tables_name_the_column(table, change, message):
    with pytest.raises(ValueError, match=message):
        from_formula("y ~ .", change(table))


@pytest.mark.parametrize("levels", [["18-24", "25-34", "65+"], ["1st", "2nd", "3rd"], ["+", "-"], ["May", "March"]])
def test_labels_with_digits_are_factors(table, levels):
    data = from_formula("y ~ g", table.assign(g=np.resize(levels, 200)))
    assert data.variables["g"].levels == tuple(sorted(levels))


def test_booleans_and_two_classes_are_one_column(table):
    high = table.y > 0
    assert_array_equal(from_formula("y ~ x1", table.assign(y=high)).y, high)
    assert_array_equal(from_formula("I(y > 0) ~ x1", table).y, high)
    assert_array_equal(from_arrays(np.where(high, "yes", "no"), table.x1).y, high)


@pytest.mark.parametrize("right", ["x1 + g", "x1 + C(g)", "x1 * g"])
def test_new_rows(table, right):
    data = from_formula(f"y ~ {right}", table)
    only = table[table.g == "mid"]
    assert_array_equal(data.rows(only[["g", "x1"]]).X, data.X[table.g == "mid"])
    assert_array_equal(data.rows(table.astype({"g": pd.CategoricalDtype(["mid", "lo", "hi"])})).X, data.X)
    assert_array_equal(data.rows(table.iloc[3]).X, data.X[[3]])
    assert_array_equal(data.rows({"x1": table.x1[3], "g": table.g[3]}).X, data.X[[3]])
    assert data.rows(table.iloc[:0]).X.shape == (0, len(data.columns))
    with pytest.warns(UserWarning, match="'g' has the level 'top'"):
        data.rows(table.assign(g="top"))
    with pytest.raises(ValueError, match="no column 'x1'"):
        data.rows(table.drop(columns="x1"))
    with pytest.raises(ValueError, match="'x1' has infinite"):
        data.rows(table.assign(x1=np.inf))


def test_a_computed_level_first_met_at_prediction(table):
    data = from_formula("y ~ C(np.floor(x1))", table)
    with pytest.raises(ValueError, match=r"C\(np.floor\(x1\)\) has the level .*7"):
        data.rows(table.assign(x1=7.5))


def test_new_rows_need_their_offset_and_linear_covariates(table):
    data = from_arrays(table.y, table[NUMERIC[:2]].to_numpy(), linear=table.x3.to_numpy(), offset=table.x4)
    with pytest.raises(ValueError, match="linear="):
        data.rows(np.zeros((3, 2)), offset=0)
    with pytest.raises(ValueError, match="offset="):
        data.rows(np.zeros((3, 2)), linear=np.zeros(3))
    rows = data.rows(np.zeros((3, 2)), linear=[1, np.nan, 3], offset=2)
    assert_array_equal(rows.spread(rows.linear[:, 0] + rows.offset), [3, np.nan, 5])
